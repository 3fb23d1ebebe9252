#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// Where the values of a graph's tensors come from, and how they get to its outputs. The facts must
/// outlive it.
class ValuePaths {
 public:
  ValuePaths(const ModelFacts& facts, int32_t graph);

  /// Whether it has a way to an output, or into state, on which no operator may leave elements out,
  /// as a SELECT, a GATHER or a slice does.
  bool isAlwaysUsed(TensorId tensor) const { return isAlwaysUsed_[tensor]; }
  /// Whether its numbers appear in an output, at most moved or stored anew.
  bool isShown(TensorId tensor) const { return isShown_[tensor]; }
  /// The earliest tensor that has the same numbers, before they were moved, cast or stored anew.
  TensorId source(TensorId tensor) const { return sources_[tensor]; }

  /// The earliest quantized tensor on the way from there, or else the tensor itself.
  TensorId firstQuantized(TensorId tensor) const { return firstQuantized_[tensor]; }
  bool comesFromInput(TensorId tensor) const {
    return tensor != kNoTensor && topology_.isInput(source(tensor));
  }

 private:
  void traceToOutputs(const Graph& graph);
  void traceSources(const Graph& graph);

  const Topology& topology_;
  std::vector<bool> isAlwaysUsed_;
  std::vector<bool> isShown_;
  std::vector<TensorId> sources_;
  std::vector<TensorId> firstQuantized_;
};

/// One for each subgraph.
std::vector<ValuePaths> valuePathsOf(const ModelFacts& facts);

}  // namespace cs
