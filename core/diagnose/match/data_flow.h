#pragma once

#include "core/ir/model.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"

namespace cs {

/// How much rounding noise is ordinary, from least to most.
enum class Precision : uint8_t { Float32, Float16, Quantized };
Precision precisionOf(const TensorType& type);
/// The SQNR below which a difference is no longer rounding noise.
double noiseLimitDb(Precision precision);

/// What comparing needs to know about one subgraph of a model, which must outlive it.
class DataFlow {
 public:
  DataFlow(const Model& model, int32_t index);

  const Model& model() const { return model_; }
  int32_t index() const { return index_; }
  const Graph& graph() const { return model_.graphs[index_]; }
  const Topology& topology() const { return topology_; }
  /// Null for inputs and constants.
  const Node* producer(TensorId tensor) const;
  /// False for constants and all that is computed from them alone.
  bool varies(TensorId tensor) const { return graph().hasTensor(tensor) && varies_[tensor]; }
  /// The operands that vary.
  std::vector<TensorId> dataInputs(const Node& node) const;
  /// The results that vary, with producers before readers.
  const std::vector<TensorId>& computed() const { return computed_; }
  /// The coarsest that the tensor or anything before it is stored in.
  Precision precision(TensorId tensor) const { return precisions_[tensor]; }
  /// The tensor before any adapters that lead to this one.
  TensorId source(TensorId tensor) const { return sources_[tensor]; }

 private:
  const Model& model_;
  int32_t index_;
  Topology topology_;
  std::vector<bool> varies_;
  std::vector<TensorId> computed_;
  std::vector<Precision> precisions_;
  std::vector<TensorId> sources_;
};

}  // namespace cs
