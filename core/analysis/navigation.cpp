#include "core/analysis/navigation.h"

#include <algorithm>
#include <set>

namespace cs {
namespace {

std::vector<NodeId> adjacentTo(const ModelFacts& facts, NodeRef ref, Reach reach) {
  const Topology& topology = facts.topology(ref.graph);
  std::vector<NodeId> nodes;
  if (reach == Reach::Upstream) {
    for (const TensorId input : facts.node(ref).inputs) nodes.push_back(topology.producer(input));
    std::erase(nodes, kNoNode);
  } else {
    for (const TensorId output : facts.node(ref).outputs)
      nodes.insert(nodes.end(), topology.readers(output).begin(), topology.readers(output).end());
  }
  return nodes;
}

}  // namespace

std::vector<NodeRef> reachableFrom(const ModelFacts& facts, int32_t graph,
                                   std::vector<NodeId> nodes, Reach reach) {
  std::vector<bool> isReached(facts.graph(graph).nodes.size());
  while (!nodes.empty()) {
    const NodeId node = nodes.back();
    nodes.pop_back();
    if (isReached[node]) continue;
    isReached[node] = true;
    for (const NodeId next : adjacentTo(facts, {graph, node}, reach)) nodes.push_back(next);
  }
  std::vector<NodeRef> reached;
  for (NodeId node = 0; node < std::ssize(isReached); ++node) {
    if (isReached[node]) reached.push_back({graph, node});
  }
  return reached;
}

std::vector<NodeRef> callersOf(const Model& model, int32_t graph) {
  std::map<int64_t, NodeRef> callerOf;
  for (int32_t index = 0; graph != 0 && index < std::ssize(model.graphs); ++index) {
    for (NodeId node = 0; node < std::ssize(model.graphs[index].nodes); ++node) {
      for (const SubgraphCall& call : subgraphsOf(model.graphs[index].nodes[node]))
        callerOf.emplace(call.graph, NodeRef{index, node});
    }
  }
  std::vector<NodeRef> callers;
  // Each is used once, in case the calls form a cycle.
  while (const auto caller =
             graph == 0 ? decltype(callerOf)::node_type() : callerOf.extract(graph)) {
    callers.insert(callers.begin(), caller.mapped());
    graph = caller.mapped().graph;
  }
  return callers;
}

std::optional<int32_t> mainSubgraphOf(const Model& model, NodeRef ref) {
  const Node& node = model.graphs[ref.graph].nodes[ref.node];
  const std::vector<SubgraphCall> calls = subgraphsOf(node);
  if (calls.empty()) return std::nullopt;
  const int64_t graph = (node.code == Op::While ? calls.back() : calls.front()).graph;
  return model.hasGraph(graph) ? std::optional(static_cast<int32_t>(graph)) : std::nullopt;
}

Neighbour neighbourOf(const ModelFacts& facts, NodeRef ref, Reach reach) {
  const Topology& topology = facts.topology(ref.graph);
  const Node& node = facts.node(ref);
  for (const TensorId tensor : reach == Reach::Upstream ? node.inputs : node.outputs) {
    const Neighbour next = neighbourOf(facts, TensorRef{ref.graph, tensor}, reach);
    if (next.node != kNoNode) return next;
    if (reach == Reach::Upstream ? topology.isInput(tensor) : topology.isOutput(tensor))
      return {.tensor = tensor};
  }
  return {};
}

Neighbour neighbourOf(const ModelFacts& facts, TensorRef tensor, Reach reach) {
  const Topology& topology = facts.topology(tensor.graph);
  if (reach == Reach::Upstream) return {topology.producer(tensor.tensor)};
  const std::span<const NodeId> readers = topology.readers(tensor.tensor);
  return {readers.empty() ? kNoNode : readers[0]};
}

NodeId siblingOf(const ModelFacts& facts, NodeRef ref, int step) {
  const Topology& topology = facts.topology(ref.graph);
  std::set<NodeId> siblings{ref.node};
  for (const TensorId input : facts.node(ref).inputs) {
    if (topology.isInput(input))
      siblings.insert(topology.readers(input).begin(), topology.readers(input).end());
  }
  for (const auto& [out, back] : {std::pair(Reach::Upstream, Reach::Downstream),
                                  std::pair(Reach::Downstream, Reach::Upstream)}) {
    const std::vector<NodeId> adjacent = adjacentTo(facts, ref, out);
    if (siblings.size() > 1 || adjacent.empty()) continue;
    for (const NodeId sibling : adjacentTo(facts, {ref.graph, adjacent[0]}, back))
      siblings.insert(sibling);
  }
  const std::vector<NodeId> ordered(siblings.begin(), siblings.end());
  const int64_t place = std::ranges::find(ordered, ref.node) - ordered.begin();
  return ordered[(place + step + std::ssize(ordered)) % std::ssize(ordered)];
}

}  // namespace cs
