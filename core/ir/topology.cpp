#include "core/ir/topology.h"

#include <numeric>
#include <queue>

namespace cs {

Topology::Topology(const Graph& graph)
    : producers_(graph.tensors.size(), kNoNode),
      isInput_(graph.tensors.size()),
      isOutput_(graph.tensors.size()) {
  for (const TensorId tensor : graph.inputs) {
    if (has(tensor)) isInput_[tensor] = true;
  }
  for (const TensorId tensor : graph.outputs) {
    if (has(tensor)) isOutput_[tensor] = true;
  }
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId tensor : graph.nodes[id].outputs) {
      if (has(tensor) && producers_[tensor] == kNoNode) producers_[tensor] = id;
    }
  }
  indexReaders(graph);
  sort(graph);
}

std::span<const NodeId> Topology::readers(TensorId tensor) const {
  if (!has(tensor)) return {};
  return {readers_.begin() + firstReader_[tensor], readers_.begin() + firstReader_[tensor + 1]};
}

void Topology::indexReaders(const Graph& graph) {
  firstReader_.assign(graph.tensors.size() + 1, 0);
  for (const Node& node : graph.nodes) {
    for (const TensorId tensor : node.inputs) {
      if (has(tensor)) ++firstReader_[tensor + 1];
    }
  }
  std::partial_sum(firstReader_.begin(), firstReader_.end(), firstReader_.begin());
  readers_.resize(firstReader_.back());
  std::vector<int32_t> next = firstReader_;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId tensor : graph.nodes[id].inputs) {
      if (has(tensor)) readers_[next[tensor]++] = id;
    }
  }
}

void Topology::sort(const Graph& graph) {
  std::vector<int32_t> waitingFor(graph.nodes.size());
  std::priority_queue<NodeId, std::vector<NodeId>, std::greater<>> ready;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId tensor : graph.nodes[id].inputs) {
      if (producer(tensor) != kNoNode) ++waitingFor[id];
    }
    if (waitingFor[id] == 0) ready.push(id);
  }
  std::vector<bool> released(graph.tensors.size());
  while (!ready.empty()) {
    const NodeId id = ready.top();
    ready.pop();
    order_.push_back(id);
    for (const TensorId tensor : graph.nodes[id].outputs) {
      if (producer(tensor) != id || released[tensor]) continue;
      released[tensor] = true;
      for (const NodeId reader : readers(tensor)) {
        if (--waitingFor[reader] == 0) ready.push(reader);
      }
    }
  }
}

}  // namespace cs
