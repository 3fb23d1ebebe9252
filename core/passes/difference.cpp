#include "core/passes/difference.h"

#include <algorithm>

#include "core/base/text.h"

namespace cs {
namespace {

Difference::Size sizeOf(const ModelFacts& facts) {
  const Cost cost = facts.totalCost();
  Difference::Size size{.macs = cost.macs, .bytes = cost.bytes};
  for (const Graph& graph : facts.model().graphs) size.operators += std::ssize(graph.nodes);
  return size;
}

bool areAlike(const ModelFacts& before, NodeRef was, const ModelFacts& after, NodeRef is) {
  const Graph& oldGraph = before.graph(was.graph);
  const Graph& newGraph = after.graph(is.graph);
  const auto sameTensor = [&](TensorId a, TensorId b) {
    if (!oldGraph.hasTensor(a) || !newGraph.hasTensor(b)) return a == b;
    const TensorType oldType = before.shownType({was.graph, a});
    const TensorType newType = after.shownType({is.graph, b});
    return oldGraph.tensors[a].name == newGraph.tensors[b].name &&
           oldGraph.tensors[a].data == newGraph.tensors[b].data && oldType.shape == newType.shape &&
           sameEncoding(oldType, newType);
  };
  const auto sameOperand = [&](TensorId a, TensorId b) {
    const bool areComputed = oldGraph.hasTensor(a) && newGraph.hasTensor(b) &&
                             !oldGraph.tensors[a].data && !newGraph.tensors[b].data;
    return areComputed || sameTensor(a, b);
  };
  const Node& a = before.node(was);
  const Node& b = after.node(is);
  return a.options == b.options && std::ranges::equal(a.outputs, b.outputs, sameTensor) &&
         std::ranges::equal(a.inputs, b.inputs, sameOperand);
}

}  // namespace

std::string Difference::text() const {
  std::vector<std::string> parts;
  if (before.operators != after.operators)
    parts.push_back(fmt::format("{} → {}", before.operators, plural(after.operators, "operator")));
  if (before.macs != after.macs)
    parts.push_back(fmt::format("{} → {} MACs", formatCount(before.macs), formatCount(after.macs)));
  if (before.bytes != after.bytes)
    parts.push_back(fmt::format("{} → {}", formatBytes(before.bytes), formatBytes(after.bytes)));
  return parts.empty() ? "the same operators, MACs and bytes in number" : join(parts);
}

Difference differenceBetween(const ModelFacts& before, const ModelFacts& after,
                             const std::vector<EditLog>& logs) {
  Difference difference{{}, {}, {}, sizeOf(before), sizeOf(after)};
  for (int32_t graph = 0; graph < std::ssize(logs); ++graph) {
    for (const NodeId id : logs[graph].added) difference.added.push_back({graph, id});
    for (NodeId id = 0; id < std::ssize(logs[graph].nodeMap); ++id) {
      const NodeRef was{graph, id};
      const NodeRef is{graph, logs[graph].nodeMap[id]};
      if (is.node == kNoNode) {
        difference.removed.push_back(was);
      } else if (!areAlike(before, was, after, is)) {
        difference.changed.emplace_back(was, is);
      }
    }
  }
  return difference;
}

}  // namespace cs
