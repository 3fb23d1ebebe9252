#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// How a model is quantized, in the words that converters use.
struct QuantizationScheme {
  /// "float", "float16", "dynamic_range", "weight_only", "int8", "uint8", "16x8", "int16", "mixed",
  /// or "none" for a model that computes with no real numbers.
  std::string_view name;
  /// How many operators are of each of those, for the ones that decide.
  std::map<std::string_view, int64_t> operators;
  /// "dynamic range (hybrid)", or "mixed; operators: 2 float, 12 int8".
  std::string text;
};

/// Operators that only convert or move data decide nothing, unless there are no others. Float
/// operators without weights go with any scheme that leaves the activations in float.
QuantizationScheme quantizationScheme(const ModelFacts& facts);

/// The names of all the schemes that an operator can have.
std::vector<std::string> operatorSchemes();
/// By operator of one graph: an index into those, or nothing if it computes with no real numbers.
std::vector<std::optional<size_t>> schemesIn(const ModelFacts& facts, int32_t graph);

}  // namespace cs
