#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// A matched tensor answers for all operators since the matched ones before it. This is the one of
/// them to name.
struct Blame {
  /// An index into Comparison::tensors.
  size_t row;
  NodeId culprit;
  /// The others, ascending.
  std::vector<NodeId> suspects{};
  /// What is wrong, with the differences that matter.
  std::string reason{};
  /// Whether they are several, and reach from the inputs to an output.
  bool spansModel = false;
};

/// For a row that has a fault.
Blame placeBlame(const DataFlow& flow, const Reference& reference, const Comparison& comparison,
                 size_t row);
/// For an operator whose encoding is at fault: the nearest row that shows it.
Blame placeEncodingBlame(const DataFlow& flow, const Comparison& comparison, NodeId node);

/// The part of a name that tells a layer: converters prefix its scopes, and append the names of all
/// that they have fused.
std::string shortName(std::string_view name);
/// "operator 3 (CONV_2D) 'block1/conv'", with the name of the layer that it was converted from.
std::string layerLabel(const Model& model, NodeRef node);

}  // namespace cs
