#include "core/run/schedule.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/format/one_tables.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

/// What must run before each operator.
class Dependencies {
 public:
  Dependencies(const Graph& graph, const Topology& topology)
      : graph_(graph), topology_(topology), previousEffect_(graph.nodes.size(), kNoNode) {
    std::vector<bool> isOrdered(graph.nodes.size());
    std::vector<bool> mayChange(graph.tensors.size());
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      if (operatorOf(graph.nodes[id]).hasEffects()) isOrdered[id] = true;
      if (!operatorOf(graph.nodes[id]).has(Trait::HasState)) continue;
      for (const TensorId operand : graph.nodes[id].inputs) {
        if (!graph.hasTensor(operand) || mayChange[operand]) continue;
        mayChange[operand] = true;
        for (const NodeId reader : topology.readers(operand)) isOrdered[reader] = true;
      }
    }
    NodeId previous = kNoNode;
    for (const NodeId id : topology.order()) {
      if (isOrdered[id]) previousEffect_[id] = std::exchange(previous, id);
    }
  }

  size_t count(NodeId node) const { return graph_.nodes[node].inputs.size() + 1; }
  /// May be kNoNode.
  NodeId at(NodeId node, size_t index) const {
    return index == 0 ? previousEffect_[node]
                      : topology_.producer(graph_.nodes[node].inputs[index - 1]);
  }

 private:
  const Graph& graph_;
  const Topology& topology_;
  std::vector<NodeId> previousEffect_;
};

std::vector<NodeId> depthFirstOrder(const Graph& graph, const Topology& topology,
                                    bool includesDead) {
  const Dependencies dependencies(graph, topology);
  std::vector<NodeId> order;
  std::vector<bool> isSeen(graph.nodes.size());
  std::vector<std::pair<NodeId, size_t>> stack;
  const auto push = [&](NodeId node) {
    if (node == kNoNode || isSeen[node]) return;
    isSeen[node] = true;
    stack.emplace_back(node, 0);
  };
  const auto walk = [&](NodeId root) {
    for (push(root); !stack.empty();) {
      auto& [node, next] = stack.back();
      if (next < dependencies.count(node)) {
        push(dependencies.at(node, next++));
      } else {
        order.push_back(node);
        stack.pop_back();
      }
    }
  };
  for (const TensorId output : graph.outputs) walk(topology.producer(output));
  for (const NodeId node : topology.order()) {
    if (includesDead || operatorOf(graph.nodes[node]).hasEffects()) walk(node);
  }
  return order;
}

/// Empty if the model has no plan that can be followed.
std::vector<NodeId> plannedOrder(const Model& model, const Topology& topology) {
  const Graph& graph = model.graphs[0];
  std::map<NodeId, PlanEntry> plan;
  try {
    plan = readExecutionPlan(model);
  } catch (const Error&) {
    return {};
  }
  if (plan.size() != graph.nodes.size()) return {};
  std::vector<NodeId> order = topology.order();
  std::ranges::stable_sort(order, {}, [&](NodeId node) { return plan[node].order; });
  const Dependencies dependencies(graph, topology);
  std::vector<bool> hasRun(order.size());
  for (const NodeId node : order) {
    for (size_t i = 0; i < dependencies.count(node); ++i) {
      const NodeId needed = dependencies.at(node, i);
      if (needed != kNoNode && !hasRun[needed]) return {};
    }
    hasRun[node] = true;
  }
  return order;
}

}  // namespace

Schedule scheduleOf(const Model& model, int32_t index, Order order) {
  const Graph& graph = model.graphs[index];
  const Topology topology(graph);
  require(topology.order().size() == graph.nodes.size(), "its operators form a cycle");
  Schedule schedule;
  if (index == 0 && order == Order::Stored) schedule.order = plannedOrder(model, topology);
  if (schedule.order.empty())
    schedule.order = order == Order::Stored
                         ? topology.order()
                         : depthFirstOrder(graph, topology, order == Order::DepthFirst);

  schedule.lastUse.resize(graph.tensors.size());
  const auto use = [&](const std::vector<TensorId>& tensors, int32_t position) {
    for (const TensorId id : tensors) {
      if (graph.hasTensor(id)) schedule.lastUse[id] = position;
    }
  };
  const auto end = static_cast<int32_t>(schedule.order.size());
  for (int32_t position = 0; position < end; ++position) {
    use(graph.nodes[schedule.order[position]].inputs, position);
    use(graph.nodes[schedule.order[position]].outputs, position);
  }
  use(graph.inputs, end);
  use(graph.outputs, end);
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id)
    schedule.isComputed.push_back(topology.producer(id) != kNoNode);
  return schedule;
}

}  // namespace cs
