#include "core/workspace/correspondence.h"

#include <algorithm>
#include <unordered_set>

#include "core/analysis/model_facts.h"

namespace cs {

const Correspondence::Index& Correspondence::indexOf(int32_t graphIndex) {
  const auto [entry, isNew] = indexes_.try_emplace(graphIndex);
  Index& index = entry->second;
  if (!isNew) return index;
  const Graph& graph = to_.graphs[graphIndex];
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const auto [named, isFirst] = index.tensorsByName.emplace(graph.tensors[id].name, id);
    if (!isFirst) named->second = kNoTensor;
  }
  index.producers.resize(graph.tensors.size(), kNoNode);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId output : graph.nodes[id].outputs) {
      if (graph.hasTensor(output)) index.producers[output] = id;
    }
    for (const uint32_t origin : graph.nodes[id].origins) index.nodesByOrigin[origin] = id;
  }
  return index;
}

TensorId Correspondence::findByName(TensorRef tensor) {
  const Graph& graph = from_.graphs[tensor.graph];
  if (!graph.hasTensor(tensor.tensor) || graph.tensors[tensor.tensor].name.empty())
    return kNoTensor;
  const auto& names = indexOf(tensor.graph).tensorsByName;
  const auto named = names.find(graph.tensors[tensor.tensor].name);
  return named == names.end() ? kNoTensor : named->second;
}

std::optional<NodeRef> Correspondence::follow(NodeRef ref) {
  if (!to_.hasGraph(ref.graph)) return std::nullopt;
  const Index& index = indexOf(ref.graph);
  const Node& node = from_.graphs[ref.graph].nodes[ref.node];
  if (const TensorId named = findByName({ref.graph, node.output()});
      named != kNoTensor && index.producers[named] != kNoNode) {
    return NodeRef{ref.graph, index.producers[named]};
  }
  for (const uint32_t origin : node.origins) {
    const auto heir = index.nodesByOrigin.find(origin);
    if (heir != index.nodesByOrigin.end() &&
        nameOfOrigin(from_, origin) == nameOfOrigin(to_, origin))
      return NodeRef{ref.graph, heir->second};
  }
  return std::nullopt;
}

std::optional<TensorRef> Correspondence::follow(TensorRef tensor) {
  if (!to_.hasGraph(tensor.graph)) return std::nullopt;
  if (const TensorId named = findByName(tensor); named != kNoTensor)
    return TensorRef{tensor.graph, named};
  const Graph& before = from_.graphs[tensor.graph];
  const Graph& after = to_.graphs[tensor.graph];
  if (before.tensors.size() == after.tensors.size()) return tensor;
  for (NodeId id = 0; id < std::ssize(before.nodes); ++id) {
    const std::vector<TensorId>& outputs = before.nodes[id].outputs;
    const auto output = std::ranges::find(outputs, tensor.tensor);
    if (output == outputs.end()) continue;
    const std::optional<NodeRef> heir = follow(NodeRef{tensor.graph, id});
    const TensorId found =
        heir ? after.nodes[heir->node].output(output - outputs.begin()) : kNoTensor;
    if (after.hasTensor(found)) return TensorRef{tensor.graph, found};
  }
  return std::nullopt;
}

Selection Correspondence::follow(const Selection& selection) {
  if (!to_.hasGraph(selection.graph)) return {};
  Selection followed{.graph = selection.graph};
  std::unordered_set<NodeId> seen;
  for (const NodeId node : selection.nodes) {
    const std::optional<NodeRef> heir = follow(NodeRef{selection.graph, node});
    if (heir && seen.insert(heir->node).second) followed.nodes.push_back(heir->node);
  }
  if (selection.tensor != kNoTensor)
    followed.tensor =
        follow(TensorRef{selection.graph, selection.tensor}).value_or(TensorRef()).tensor;
  return followed;
}

}  // namespace cs
