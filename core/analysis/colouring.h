#pragma once

#include <functional>

#include "core/analysis/model_facts.h"
#include "core/run/timeline.h"

namespace cs {

enum class Target : uint8_t;

/// A choice under "Colour by": a kind or a number for each operator. Immutable.
struct Colouring {
  std::string name;
  /// The names of the kinds. Where there are none, the values are numbers on a scale.
  std::vector<std::string> kinds{};
  /// Kinds are those of `Category`, which have colours of their own.
  bool isByCategory = false;
  /// By graph and node: the index of a kind, or a number; NaN for none.
  std::vector<std::vector<double>> values{};
  /// The numbers with the calmest and the hottest colour.
  double least = 0;
  double most = 0;
  /// Where the numbers are amounts, which start at 0 and add up.
  std::optional<double> total{};
  std::function<std::string(double)> format{};

  bool isScale() const { return kinds.empty(); }
  double valueOf(NodeRef node) const { return values[node.graph][node.node]; }
  /// From 0 to 1.
  double shareOf(double value) const;
};

using ColouringPtr = std::shared_ptr<const Colouring>;

/// A scale of any numbers. This is how a feature plugs into "Colour by".
Colouring colourByNumber(const ModelFacts& facts, std::string name,
                         const std::map<NodeRef, double>& numbers);

Colouring colourByCategory(const ModelFacts& facts);
/// Of the first output.
Colouring colourByElementType(const ModelFacts& facts);
/// Int8, 16x8, dynamic range and so on.
Colouring colourByPrecision(const ModelFacts& facts);
Colouring colourByParameters(const ModelFacts& facts);
Colouring colourByMacs(const ModelFacts& facts);
Colouring colourByBytes(const ModelFacts& facts);
/// Whether the target runs each operator.
Colouring colourByTarget(const ModelFacts& facts, Target target);
std::string colouringNameOf(Target target);
/// Summed over an operator's steps.
Colouring colourByTime(const ModelFacts& facts, const Timeline& timeline);

}  // namespace cs
