// The order of operators in which the fewest bytes are alive at once.
//
// What is alive depends only on the set of operators that have run, so the search goes over such
// sets, one operator more at a time, and keeps for each the way to it with the lowest peak. That is
// exact until there are more than kMostSets of one size; then those with the lowest peaks go on.
// A long graph is ordered in stretches of the order that it has, so that the time stays linear.

#include <algorithm>
#include <bitset>
#include <unordered_map>

#include "core/base/sort_unique.h"
#include "core/ops/registry.h"
#include "core/passes/rewriter.h"
#include "core/passes/rules/micro_passes.h"

namespace cs::passes {
namespace {

constexpr size_t kLongestStretch = 256;
constexpr size_t kMostSets = 128;

/// Operators, by their position in a stretch.
using Set = std::bitset<kLongestStretch>;
using Order = std::vector<NodeId>;

/// The bytes of each tensor, and for how long an order keeps them.
class Lifetimes {
 public:
  Lifetimes(const Rewriter& graph, const Order& order)
      : graph_(graph), lastUse_(graph.graph().tensors.size(), -1) {
    for (int64_t step = 0; step < std::ssize(order); ++step) {
      for (const TensorId id : tensorsOf(order[step])) lastUse_[id] = step;
    }
    for (const TensorId id : graph.graph().outputs) lastUse_[id] = INT64_MAX;

    int64_t live = 0;
    for (const TensorId id : graph.graph().inputs) live += lastUse_[id] < 0 ? 0 : bytes(id);
    for (int64_t step = 0; step < std::ssize(order); ++step) {
      before_.push_back(live);
      live += resultBytes(order[step]);
      during_.push_back(live);
      for (const TensorId id : tensorsOf(order[step])) live -= lastUse_[id] == step ? bytes(id) : 0;
    }
  }

  /// Its operands and results that take memory for a while, each once.
  std::vector<TensorId> tensorsOf(NodeId id) const {
    std::vector<TensorId> ids = graph_.node(id)->inputs;
    std::ranges::copy(graph_.node(id)->outputs, std::back_inserter(ids));
    std::erase_if(ids, [&](TensorId tensor) {
      return tensor == kNoTensor || graph_.isConstant(tensor) ||
             graph_.graph().tensors[tensor].isVariable;
    });
    sortUnique(ids);
    return ids;
  }
  int64_t bytes(TensorId id) const {
    return id == kNoTensor ? 0 : storedSize(graph_.type(id).dtype, graph_.type(id).count());
  }
  int64_t resultBytes(NodeId id) const {
    int64_t sum = 0;
    for (const TensorId output : graph_.node(id)->outputs) sum += bytes(output);
    return sum;
  }
  int64_t lastUse(TensorId id) const { return lastUse_[id]; }
  int64_t liveBefore(size_t step) const { return before_[step]; }
  int64_t peak(size_t begin, size_t end) const {
    return std::ranges::max(std::span(during_).subspan(begin, end - begin));
  }

 private:
  const Rewriter& graph_;
  std::vector<int64_t> lastUse_;
  std::vector<int64_t> before_;
  std::vector<int64_t> during_;
};

/// An operator of a stretch.
struct Task {
  Set needs{};
  int64_t resultBytes = 0;
  /// The bytes of each of its tensors that end within the stretch, and all who use that tensor.
  std::vector<std::pair<int64_t, Set>> tensors{};
};

std::vector<Task> tasksOf(const Rewriter& graph, const Lifetimes& lifetimes,
                          std::span<const NodeId> stretch, int64_t end) {
  std::unordered_map<TensorId, Set> users;
  std::unordered_map<TensorId, size_t> writers;
  std::vector<Task> tasks(stretch.size());
  Set withEffects;
  for (size_t i = 0; i < stretch.size(); ++i) {
    const Node& node = *graph.node(stretch[i]);
    for (const TensorId id : lifetimes.tensorsOf(stretch[i])) {
      users[id].set(i);
      if (writers.contains(id)) tasks[i].needs.set(writers[id]);
    }
    for (const TensorId id : node.outputs) writers[id] = i;
    if (isPure(graph.graph(), node)) continue;
    tasks[i].needs |= withEffects;
    withEffects.set(i);
  }
  for (size_t i = 0; i < stretch.size(); ++i) {
    tasks[i].resultBytes = lifetimes.resultBytes(stretch[i]);
    for (const TensorId id : lifetimes.tensorsOf(stretch[i])) {
      if (lifetimes.lastUse(id) < end)
        tasks[i].tensors.emplace_back(lifetimes.bytes(id), users[id]);
    }
  }
  return tasks;
}

/// A way to run some of the tasks.
struct Way {
  Set done{};
  int64_t peak = 0;
  int64_t live = 0;
  /// The last task, and the index of the way before it.
  size_t task = 0;
  size_t from = 0;
};

/// The best ways that are one task longer, the very best first.
std::vector<Way> extended(const std::vector<Way>& ways, const std::vector<Task>& tasks) {
  std::vector<Way> longer;
  std::unordered_map<Set, size_t> known;
  for (size_t from = 0; from < ways.size(); ++from) {
    const Set waiting = ~ways[from].done;
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (!waiting[i] || (tasks[i].needs & waiting).any()) continue;
      const int64_t during = ways[from].live + tasks[i].resultBytes;
      Way way{Set(ways[from].done).set(i), std::max(ways[from].peak, during), during, i, from};
      for (const auto& [bytes, users] : tasks[i].tensors)
        way.live -= (users & ~way.done).none() ? bytes : 0;
      const auto [entry, isNew] = known.try_emplace(way.done, longer.size());
      if (isNew) longer.push_back(way);
      if (way.peak < longer[entry->second].peak) longer[entry->second] = way;
    }
  }
  std::ranges::stable_sort(longer, {},
                           [](const Way& way) { return std::pair(way.peak, way.live); });
  longer.resize(std::min(longer.size(), kMostSets));
  longer.shrink_to_fit();
  return longer;
}

/// Reorders the stretch if that brings its peak down from `peak`.
void improve(std::span<NodeId> stretch, const std::vector<Task>& tasks, const Way& start,
             int64_t peak) {
  std::vector<std::vector<Way>> byLength{{start}};
  while (byLength.size() <= tasks.size()) {
    byLength.push_back(extended(byLength.back(), tasks));
    if (byLength.back().front().peak >= peak) return;
  }
  const Order old(stretch.begin(), stretch.end());
  for (size_t length = tasks.size(), index = 0; length > 0; --length) {
    stretch[length - 1] = old[byLength[length][index].task];
    index = byLength[length][index].from;
  }
}

/// A stretch ends where little is alive, which is likely between two blocks of the network.
size_t endOfStretch(const Lifetimes& lifetimes, size_t begin, size_t count) {
  if (count - begin <= kLongestStretch) return count;
  size_t end = begin + kLongestStretch;
  for (size_t step = end; step > begin + kLongestStretch / 2; --step) {
    if (lifetimes.liveBefore(step) < lifetimes.liveBefore(end)) end = step;
  }
  return end;
}

Order bestOrder(const Rewriter& graph, const Order& given) {
  const Lifetimes lifetimes(graph, given);
  // No order gets below the tensors of one operator, so lower peaks all count as this.
  int64_t least = 0;
  for (const NodeId id : given) {
    int64_t own = 0;
    for (const TensorId tensor : lifetimes.tensorsOf(id)) own += lifetimes.bytes(tensor);
    least = std::max(least, own);
  }
  Order order = given;
  for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    end = endOfStretch(lifetimes, begin, order.size());
    const std::span stretch = std::span(order).subspan(begin, end - begin);
    improve(stretch, tasksOf(graph, lifetimes, stretch, static_cast<int64_t>(end)),
            {.peak = least, .live = lifetimes.liveBefore(begin)}, lifetimes.peak(begin, end));
  }
  const bool isLower =
      Lifetimes(graph, order).peak(0, order.size()) < lifetimes.peak(0, order.size());
  return isLower ? order : given;
}

}  // namespace

int64_t orderForLeastPeak(Rewriter& rewriter, const PassSettings&) {
  const Order given = rewriter.order();
  const auto isValid = [&](NodeId id) { return rewriter.problem(id).empty(); };
  if (given.empty() || !std::ranges::all_of(given, isValid)) return 0;
  const Order order = bestOrder(rewriter, given);
  if (order == given && std::ranges::is_sorted(order)) return 0;

  std::vector<RewriterNode> nodes;
  for (const NodeId id : order) {
    nodes.push_back(*rewriter.node(id));
    rewriter.remove(id);
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::vector<uint32_t> origins = std::move(rewriter.origins(order[i]));
    rewriter.origins(rewriter.insert(std::move(nodes[i]), kNoNode)) = std::move(origins);
  }
  return 1;
}

}  // namespace cs::passes
