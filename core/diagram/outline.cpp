#include "core/diagram/outline.h"

#include <algorithm>

#include "core/ops/decoded_weights.h"

namespace cs {
namespace {

/// With the operators of a cycle at the end.
std::vector<NodeId> completeOrder(const Graph& graph, const Topology& topology) {
  std::vector<NodeId> order = topology.order();
  std::vector<bool> isListed(graph.nodes.size());
  for (const NodeId node : order) isListed[node] = true;
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    if (!isListed[node]) order.push_back(node);
  }
  return order;
}

int64_t groupedCount(const Grouping& grouping) {
  int64_t count = 0;
  int32_t end = 0;
  for (const Group& group : grouping.groups) {
    if (group.first < end) continue;
    count += group.size();
    end = group.end;
  }
  return count;
}

Grouping bestGrouping(const ModelFacts& facts, int32_t graph, const std::vector<NodeId>& order) {
  // Up to here a graph is taken in at a glance, and frames are only clutter.
  constexpr size_t kMostWithoutGroups = 24;
  if (order.size() <= kMostWithoutGroups) return {order, {}};
  Grouping named = groupByName(facts, graph, order);
  if (2 * groupedCount(named) >= std::ssize(order)) return named;
  Grouping repeated = groupByRepetition(facts, graph, order);
  return groupedCount(repeated) > groupedCount(named) ? std::move(repeated) : std::move(named);
}

}  // namespace

Outline::Outline(FactsPtr facts, int32_t graph) : facts_(std::move(facts)), graph_(graph) {
  const Graph& shown = facts_->graph(graph);
  const Topology& topology = facts_->topology(graph);
  const std::vector<NodeId> everyNode = completeOrder(shown, topology);
  findInlinedOperators(topology.order());
  std::vector<NodeId> order = everyNode;
  std::erase_if(order, [&](NodeId node) { return isInlined_[node]; });
  Grouping grouping = bestGrouping(*facts_, graph, order);

  for (const TensorId input : shown.inputs) {
    if (shown.hasTensor(input) && cardOfInput_.emplace(input, cards_.size()).second)
      cards_.push_back({Card::Kind::Input, input});
  }
  const auto firstOperator = static_cast<int32_t>(cards_.size());
  cardOfNode_.resize(shown.nodes.size());
  for (const NodeId node : grouping.order) {
    cardOfNode_[node] = static_cast<int32_t>(cards_.size());
    cards_.push_back({Card::Kind::Operator, node});
  }
  for (auto node = everyNode.rbegin(); node != everyNode.rend(); ++node) {
    if (isInlined_[*node])
      cardOfNode_[*node] = cardOfNode_[topology.readers(shown.nodes[*node].output())[0]];
  }
  for (const TensorId output : shown.outputs) {
    if (shown.hasTensor(output)) cards_.push_back({Card::Kind::Output, output});
  }
  addGroups(std::move(grouping.groups), firstOperator);
}

void Outline::findInlinedOperators(const std::vector<NodeId>& order) {
  const Topology& topology = facts_->topology(graph_);
  isInlined_.resize(facts_->graph(graph_).nodes.size());
  for (const NodeId id : order) {
    const Node& node = facts_->node({graph_, id});
    const bool decodesWeight =
        storedWeightsOf(facts_->graph(graph_), topology, node.output()) != kNoTensor &&
        (facts_->isConstant({graph_, node.input(0)}) ||
         isInlined(topology.producer(node.input(0))));
    const bool namesVariable = node.code == Op::VarHandle && node.inputs.empty();
    isInlined_[id] = (decodesWeight || namesVariable) &&
                     facts_->types(graph_).facts(id).problem.empty() &&
                     !topology.readers(node.output()).empty() && !topology.isOutput(node.output());
  }
}

void Outline::addGroups(std::vector<Group> groups, int32_t firstOperator) {
  groups_ = {{.name = {}, .path = {}, .end = static_cast<int32_t>(cards_.size())}};
  for (Group& group : groups) {
    group.first += firstOperator;
    group.end += firstOperator;
    group.parent = cards_[group.first].group;
    group.depth = groups_[group.parent].depth + 1;
    for (int32_t card = group.first; card < group.end; ++card)
      cards_[card].group = static_cast<int32_t>(groups_.size());
    groups_.push_back(std::move(group));
  }
}

int32_t Outline::sourceOf(TensorId tensor) const {
  const Topology& topology = facts_->topology(graph_);
  if (const NodeId producer = topology.producer(tensor); producer != kNoNode)
    return isInlined_[producer] ? -1 : cardOfNode_[producer];
  return topology.isInput(tensor) ? cardOfInput_.at(tensor) : -1;
}

int32_t Outline::cardShowing(TensorId tensor) const {
  if (const int32_t source = sourceOf(tensor); source >= 0) return source;
  const std::span<const NodeId> readers = facts_->topology(graph_).readers(tensor);
  return readers.empty() ? -1 : cardOfNode_[readers[0]];
}

Folding Folding::initial(const Outline& outline) {
  constexpr int64_t kMostUnfolded = 200;
  constexpr int64_t kFewestBoxes = 8;
  const std::vector<Group>& groups = outline.groups();
  if (groups[0].size() <= kMostUnfolded) return all(false);
  const int32_t deepest = std::ranges::max(groups, {}, &Group::depth).depth;
  for (int32_t depth = 1; depth < deepest; ++depth) {
    int64_t boxes = std::ranges::count(outline.cards(), Card::Kind::Operator, &Card::kind);
    for (const Group& group : groups) boxes -= group.depth == depth ? group.size() - 1 : 0;
    if (boxes >= kFewestBoxes) return Folding(depth);
  }
  return Folding(std::max(deepest, 1));
}

bool Folding::isFolded(const Group& group) const {
  if (group.depth == 0) return false;
  const auto exception = exceptions_.find(group.path);
  // Opening a group shows its operators, and not another level of boxes, unless it is large.
  constexpr int32_t kLargeGroup = 60;
  return exception != exceptions_.end() ? exception->second
                                        : group.depth == fromDepth_ || (group.depth > fromDepth_ &&
                                                                        group.size() > kLargeGroup);
}

bool Folding::uncover(const Outline& outline, int32_t card) {
  bool wasCovered = false;
  for (int32_t index = outline.cards()[card].group; index > 0;
       index = outline.groups()[index].parent) {
    if (!isFolded(outline.groups()[index])) continue;
    set(outline.groups()[index], false);
    wasCovered = true;
  }
  return wasCovered;
}

}  // namespace cs
