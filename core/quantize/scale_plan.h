#pragma once

#include "core/ir/topology.h"
#include "core/quantize/disjoint_sets.h"
#include "core/quantize/recipe.h"

namespace cs {

/// The positions of the float operands that an integer kernel takes as it takes activations.
std::vector<size_t> dataOperandsOf(const Graph& graph, const Node& node);

/// Whether the operator could have an integer kernel, and every tensor of it has a range.
bool canQuantize(const Graph& graph, const Node& node, const std::vector<Range>& ranges);

/// Gives the tensors of one graph their encodings, as the operators' kernels demand. A tensor has
/// one for each integer type that it is computed or read in.
class ScalePlan {
 public:
  /// The arguments must outlive it. `precisions` are by node.
  ScalePlan(const Graph& graph, const std::vector<Recipe::Hold>& precisions,
            const std::vector<Range>& ranges);

  /// As scalar types, which are float32 for an operator that computes in float.
  TensorType resultOf(NodeId node, TensorId result) const;
  TensorType operandOf(NodeId node, size_t position) const;
  TensorType encodingOf(TensorId tensor, DType dtype) const;
  /// Equal for tensors that share their encoding in that type.
  size_t groupOf(TensorId tensor, DType dtype) const {
    return groups_.rootOf(slotOf(tensor, dtype));
  }

 private:
  static size_t slotOf(TensorId tensor, DType dtype);
  DType typeOf(NodeId node) const { return activationTypeOf(precisions_[node].precision); }
  void share(NodeId id, const Topology& topology);

  const Graph& graph_;
  const std::vector<Recipe::Hold>& precisions_;
  const std::vector<Range>& ranges_;
  DisjointSets groups_;
  /// By the root of a group.
  std::vector<Range> spans_;
  std::map<size_t, TensorType> fixed_;
};

}  // namespace cs
