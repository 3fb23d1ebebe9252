#pragma once

#include "core/compute/real_reader.h"
#include "core/ir/model.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"

namespace cs {

/// What comparing needs to know about one subgraph of a model, which must outlive it.
class DataFlow {
 public:
  DataFlow(const Model& model, int32_t index);

  const Model& model() const { return model_; }
  int32_t index() const { return index_; }
  const Graph& graph() const { return model_.graphs[index_]; }
  const Topology& topology() const { return topology_; }
  const TensorType& typeOf(TensorId tensor) const { return graph().tensors[tensor].type; }
  /// Null for inputs and constants.
  const Node* producer(TensorId tensor) const;
  /// False for constants and all that is computed from them alone.
  bool varies(TensorId tensor) const { return graph().hasTensor(tensor) && varies_[tensor]; }
  /// The operands that vary.
  std::vector<TensorId> dataInputs(const Node& node) const;
  /// The results that vary, with producers before readers.
  const std::vector<TensorId>& computed() const { return computed_; }
  /// The tensor before any adapters that lead to this one.
  TensorId source(TensorId tensor) const { return sources_[tensor]; }
  /// The tensor before any changes of type or scale that lead to this one, constants included.
  TensorId beforeEncoding(TensorId tensor) const;

  /// The results after this one that another model may have fused into its producer: a bias, a
  /// scale, an activation.
  std::vector<TensorId> fusableTail(TensorId tensor) const;
  /// The operators that lead to this tensor's producer from the nearest known tensors. Ascending.
  std::vector<NodeId> stretchBefore(TensorId tensor, const std::vector<bool>& isKnown) const;

 private:
  const Model& model_;
  int32_t index_;
  Topology topology_;
  std::vector<bool> varies_;
  std::vector<TensorId> computed_;
  std::vector<TensorId> sources_;
};

}  // namespace cs
