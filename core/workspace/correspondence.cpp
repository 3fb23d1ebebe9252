#include "core/workspace/correspondence.h"

#include <algorithm>
#include <unordered_set>

#include "core/analysis/model_facts.h"

namespace cs {
namespace {

/// A name that `to` repeats leads nowhere.
std::vector<TensorId> tensorsByName(const Graph& from, const Graph& to) {
  std::unordered_map<std::string_view, TensorId> named;
  for (TensorId id = 0; id < std::ssize(to.tensors); ++id) {
    const auto [entry, isFirst] = named.emplace(to.tensors[id].name, id);
    if (!isFirst) entry->second = kNoTensor;
  }
  std::vector<TensorId> map;
  map.reserve(from.tensors.size());
  for (const Tensor& tensor : from.tensors) {
    const auto found = named.find(tensor.name);
    map.push_back(tensor.name.empty() || found == named.end() ? kNoTensor : found->second);
  }
  return map;
}

std::vector<NodeId> undoneNodes(const EditLog& log, const Graph& after) {
  std::vector<NodeId> map(after.nodes.size(), kNoNode);
  for (NodeId id = 0; id < std::ssize(log.nodeMap); ++id) {
    if (log.nodeMap[id] != kNoNode) map[log.nodeMap[id]] = id;
  }
  return map;
}

/// Of tensors that the edit merged, the one whose name was kept.
std::vector<TensorId> undoneTensors(const EditLog& log, const Graph& before, const Graph& after) {
  std::vector<TensorId> map(after.tensors.size(), kNoTensor);
  for (TensorId id = 0; id < std::ssize(log.tensorMap); ++id) {
    const TensorId became = log.tensorMap[id];
    if (became == kNoTensor) continue;
    if (map[became] == kNoTensor || before.tensors[id].name == after.tensors[became].name)
      map[became] = id;
  }
  return map;
}

}  // namespace

const Correspondence::Index& Correspondence::indexOf(int32_t graphIndex) {
  const auto [entry, isNew] = indexes_.try_emplace(graphIndex);
  Index& index = entry->second;
  if (!isNew) return index;
  const Graph& from = from_.graphs[graphIndex];
  const Graph& to = to_.graphs[graphIndex];
  if (!hasLog(graphIndex)) {
    index.tensors = tensorsByName(from, to);
  } else if (direction_ == Direction::Do) {
    index.nodes = logs_[graphIndex].nodeMap;
    index.tensors = logs_[graphIndex].tensorMap;
  } else {
    index.nodes = undoneNodes(logs_[graphIndex], from);
    index.tensors = undoneTensors(logs_[graphIndex], to, from);
  }
  index.producers.resize(to.tensors.size(), kNoNode);
  for (NodeId id = 0; id < std::ssize(to.nodes); ++id) {
    for (const TensorId output : to.nodes[id].outputs) {
      if (to.hasTensor(output)) index.producers[output] = id;
    }
    for (const uint32_t origin : to.nodes[id].origins) index.nodesByOrigin[origin] = id;
  }
  return index;
}

NodeId Correspondence::producerOfResult(NodeRef node) {
  const Index& index = indexOf(node.graph);
  const Graph& graph = from_.graphs[node.graph];
  const TensorId result = graph.nodes[node.node].output();
  if (!graph.hasTensor(result) || index.tensors[result] == kNoTensor) return kNoNode;
  return index.producers[index.tensors[result]];
}

NodeId Correspondence::heirOf(NodeRef node) {
  const Index& index = indexOf(node.graph);
  for (const uint32_t origin : from_.graphs[node.graph].nodes[node.node].origins) {
    const auto heir = index.nodesByOrigin.find(origin);
    if (heir != index.nodesByOrigin.end() &&
        (hasLog(node.graph) || nameOfOrigin(from_, origin) == nameOfOrigin(to_, origin)))
      return heir->second;
  }
  return kNoNode;
}

std::optional<NodeRef> Correspondence::follow(NodeRef node) {
  if (!to_.hasGraph(node.graph)) return std::nullopt;
  NodeId found = producerOfResult(node);
  if (hasLog(node.graph)) {
    const std::vector<NodeId>& nodes = indexOf(node.graph).nodes;
    const std::vector<NodeId>& added = logs_[node.graph].added;
    if (nodes[node.node] != kNoNode) return NodeRef{node.graph, nodes[node.node]};
    // An operator that was only dropped has not become the one that fed it.
    if (direction_ == Direction::Do && !std::ranges::binary_search(added, found)) found = kNoNode;
  }
  if (found == kNoNode) found = heirOf(node);
  return found == kNoNode ? std::nullopt : std::optional(NodeRef{node.graph, found});
}

std::optional<TensorRef> Correspondence::followResult(TensorRef tensor) {
  if (!to_.hasGraph(tensor.graph)) return std::nullopt;
  const Index& index = indexOf(tensor.graph);
  const TensorId same = index.tensors[tensor.tensor];
  if (same == kNoTensor || index.producers[same] == kNoNode) return std::nullopt;
  return TensorRef{tensor.graph, same};
}

std::optional<TensorRef> Correspondence::follow(TensorRef tensor) {
  if (!to_.hasGraph(tensor.graph) || !from_.graphs[tensor.graph].hasTensor(tensor.tensor))
    return std::nullopt;
  if (const TensorId same = indexOf(tensor.graph).tensors[tensor.tensor]; same != kNoTensor)
    return TensorRef{tensor.graph, same};
  const Graph& before = from_.graphs[tensor.graph];
  const Graph& after = to_.graphs[tensor.graph];
  if (!hasLog(tensor.graph) && before.tensors.size() == after.tensors.size()) return tensor;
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
