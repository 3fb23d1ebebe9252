#pragma once

#include "core/ir/model.h"

namespace cs {

/// What every view shows as selected: operators of one graph, a tensor, or both.
struct Selection {
  int32_t graph = 0;
  /// The last is the one that the inspector shows.
  std::vector<NodeId> nodes{};
  /// An edge, an operand, an input or an output.
  TensorId tensor = kNoTensor;

  static Selection of(NodeRef node) { return {node.graph, {node.node}}; }
  static Selection of(TensorRef tensor) { return {tensor.graph, {}, tensor.tensor}; }

  bool isEmpty() const { return nodes.empty() && tensor == kNoTensor; }
  /// kNoNode if there is none.
  NodeRef node() const { return {graph, nodes.empty() ? kNoNode : nodes.back()}; }
  /// The selected tensor, else the operator's first output, else kNoTensor.
  TensorRef shownTensor(const Model& model) const;
  /// With these operators added, or without them if it has them all.
  Selection toggled(const std::vector<NodeId>& others) const;

  bool operator==(const Selection&) const = default;
};

}  // namespace cs
