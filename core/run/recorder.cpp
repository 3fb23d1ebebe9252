#include "core/run/recorder.h"

#include <algorithm>

namespace cs {

Recorder::Recorder(const Model& model) {
  for (const Graph& graph : model.graphs) values_.emplace_back(graph.tensors.size());
}

void Recorder::runStarted(const Model& model, int32_t graph, std::span<const Value> inputs) {
  for (std::vector<Value>& values : values_) std::ranges::fill(values, Value());
  for (size_t i = 0; i < inputs.size(); ++i)
    values_[graph][model.graphs[graph].inputs[i]] = inputs[i];
}

void Recorder::beforeOperator(const OperatorEvent& event) {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const TensorId id = node.inputs[i];
    if (id != kNoTensor && (!graph.tensors[id].data || graph.tensors[id].isVariable))
      values_[event.node.graph][id] = event.inputs[i];
  }
}

void Recorder::afterOperator(const OperatorEvent& event) {
  const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
  for (size_t i = 0; i < event.outputs.size(); ++i) {
    if (node.outputs[i] != kNoTensor) values_[event.node.graph][node.outputs[i]] = event.outputs[i];
  }
}

}  // namespace cs
