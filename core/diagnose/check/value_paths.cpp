#include "core/diagnose/check/value_paths.h"

#include <algorithm>
#include <numeric>

#include "core/ops/registry.h"

namespace cs {
namespace {

/// Whether the elements of its first result are those of its data operands.
bool copiesNumbers(const Node& node) {
  const OpEntry& entry = operatorOf(node);
  return entry.has(Trait::MovesData) || entry.has(Trait::Reencodes) ||
         node.code == Op::Concatenation || node.code == Op::TopkV2;
}

bool mayLeaveOut(const Node& node) {
  const OpEntry& entry = operatorOf(node);
  if (node.code == Op::Slice || node.code == Op::StridedSlice) return true;
  // The others of this category read only a shape.
  if (entry.category == Category::Shape) return !copiesNumbers(node);
  return entry.has(Trait::MovesData) &&
         (entry.category == Category::Logic || entry.category == Category::Indexing);
}

std::vector<TensorId> numberOperands(const Graph& graph, const Node& node) {
  std::vector<TensorId> operands;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const TensorId id = node.inputs[i];
    if (graph.hasTensor(id) && operatorOf(node).kindOf(i) != OperandKind::Index &&
        graph.tensors[id].type.dtype != DType::Bool)
      operands.push_back(id);
  }
  return operands;
}

}  // namespace

ValuePaths::ValuePaths(const ModelFacts& facts, int32_t index) : topology_(facts.topology(index)) {
  traceToOutputs(facts.graph(index));
  traceSources(facts.graph(index));
}

void ValuePaths::traceToOutputs(const Graph& graph) {
  const std::vector<NodeId>& order = topology_.order();
  isShown_.resize(graph.tensors.size());
  for (const TensorId id : graph.outputs) {
    if (graph.hasTensor(id)) isShown_[id] = true;
  }
  isAlwaysUsed_ = isShown_;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Node& node = graph.nodes[*id];
    const auto anyResult = [&](const std::vector<bool>& flags) {
      return std::ranges::any_of(
          node.outputs, [&](TensorId each) { return graph.hasTensor(each) && flags[each]; });
    };
    const bool uses =
        operatorOf(node).hasEffects() || (anyResult(isAlwaysUsed_) && !mayLeaveOut(node));
    const bool shows = copiesNumbers(node) && anyResult(isShown_);
    for (const TensorId operand : node.inputs) {
      if (uses && graph.hasTensor(operand)) isAlwaysUsed_[operand] = true;
    }
    for (const TensorId operand : numberOperands(graph, node)) {
      if (shows) isShown_[operand] = true;
    }
  }
}

void ValuePaths::traceSources(const Graph& graph) {
  sources_.resize(graph.tensors.size());
  std::iota(sources_.begin(), sources_.end(), 0);
  firstQuantized_ = sources_;
  for (const NodeId id : topology_.order()) {
    const Node& node = graph.nodes[id];
    if (!copiesNumbers(node) && node.code != Op::Cast) continue;
    const std::vector<TensorId> operands = numberOperands(graph, node);
    if (operands.size() != 1) continue;
    for (const TensorId result : node.outputs) {
      if (!graph.hasTensor(result)) continue;
      sources_[result] = sources_[operands[0]];
      const TensorId first = firstQuantized_[operands[0]];
      if (graph.tensors[first].type.isQuantized()) firstQuantized_[result] = first;
      if (node.code == Op::TopkV2) break;
    }
  }
}

std::vector<ValuePaths> valuePathsOf(const ModelFacts& facts) {
  std::vector<ValuePaths> paths;
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph)
    paths.emplace_back(facts, graph);
  return paths;
}

}  // namespace cs
