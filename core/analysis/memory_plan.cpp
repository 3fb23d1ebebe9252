#include "core/analysis/memory_plan.h"

#include <algorithm>
#include <numeric>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/format/one_tables.h"
#include "core/run/schedule.h"
#include "core/targets/lifetimes.h"

namespace cs {
namespace {

using Block = MemoryPlan::Block;

void findLifetimes(const ModelFacts& facts, int32_t index, MemoryPlan& plan) {
  const Graph& graph = facts.graph(index);
  const Topology& topology = facts.topology(index);
  std::vector<int32_t> stepOf(graph.nodes.size());
  for (int32_t step = 0; step < std::ssize(plan.order); ++step) stepOf[plan.order[step]] = step;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const TensorType& type = facts.types(index).type(id);
    if (facts.isConstant({index, id}) || !isSaneShape(type.shape)) continue;
    const int32_t first = topology.producer(id) == kNoNode ? 0 : stepOf[topology.producer(id)];
    Block block{id, first, first, storedSize(type.dtype, type.count())};
    for (const NodeId reader : topology.readers(id))
      block.last = std::max(block.last, stepOf[reader]);
    if (topology.isOutput(id) || graph.tensors[id].isVariable)
      block.last = static_cast<int32_t>(plan.order.size()) - 1;
    plan.isEstimate = plan.isEstimate || !facts.types(index).isCertain(id);
    if (block.bytes > 0) plan.blocks.push_back(block);
  }
}

void placeGreedily(MemoryPlan& plan, const std::stop_token& stop) {
  std::ranges::stable_sort(plan.blocks, std::greater(), &Block::bytes);
  Lifetimes<Block> placed(0, static_cast<int32_t>(plan.order.size()));
  for (Block& block : plan.blocks) {
    throwIfCancelled(stop);
    block.offset = placed.lowestGapFor(block);
    placed.add(block);
    plan.arenaBytes = std::max(plan.arenaBytes, block.end());
  }
}

void checkStoredPlan(const ModelFacts& facts, MemoryPlan& plan) {
  constexpr size_t kMostOverlaps = 100;
  std::map<NodeId, PlanEntry> stored;
  try {
    stored = readExecutionPlan(facts.model());
  } catch (const Error&) {
    return;  // ModelFacts has the warning.
  }
  const Graph& graph = facts.graph(0);
  for (Block block : plan.blocks) {
    const auto entry = stored.find(facts.topology(0).producer(block.tensor));
    // The table's offset for an operator with several outputs does not say whose it is.
    if (entry == stored.end() || entry->second.offsets.empty() ||
        graph.nodes[entry->first].outputs.size() != 1)
      continue;
    block.offset = entry->second.offsets[0];
    plan.storedBlocks.push_back(block);
  }
  std::ranges::stable_sort(plan.storedBlocks, {}, &Block::first);
  Lifetimes<Block> earlier(0, static_cast<int32_t>(plan.order.size()));
  for (const Block& block : plan.storedBlocks) {
    for (const Block* other : earlier.meeting(block)) {
      if (block.end() <= other->offset || other->end() <= block.offset ||
          plan.overlaps.size() == kMostOverlaps)
        continue;
      const int64_t offset = std::max(block.offset, other->offset);
      plan.overlaps.push_back(
          {Finding::Kind::PlanOverlap,
           Finding::Severity::Fault,
           NodeRef{0, plan.order[block.first]},
           fmt::format(
               "in the stored plan, its output overwrites '{}' at offset {}, which is still live",
               tensorLabel(graph, other->tensor), offset),
           other->tensor,
           {{"offset", static_cast<double>(offset)}}});
    }
    earlier.add(block);
  }
}

}  // namespace

std::vector<Block> MemoryPlan::liveAt(int32_t step) const {
  std::vector<Block> live;
  std::ranges::copy_if(blocks, std::back_inserter(live),
                       [&](const Block& block) { return block.isLiveAt(step); });
  return live;
}

MemoryPlan planMemory(const ModelFacts& facts, int32_t graph, Order order,
                      const std::stop_token& stop) {
  MemoryPlan plan;
  plan.order = scheduleOf(facts.model(), graph, order).order;
  if (plan.order.empty()) return plan;
  findLifetimes(facts, graph, plan);
  plan.liveBytes.resize(plan.order.size() + 1);
  for (const Block& block : plan.blocks) {
    plan.liveBytes[block.first] += block.bytes;
    plan.liveBytes[block.last + 1] -= block.bytes;
  }
  plan.liveBytes.pop_back();
  std::partial_sum(plan.liveBytes.begin(), plan.liveBytes.end(), plan.liveBytes.begin());
  plan.peakStep =
      static_cast<int32_t>(std::ranges::max_element(plan.liveBytes) - plan.liveBytes.begin());
  placeGreedily(plan, stop);
  if (graph == 0 && order == Order::Stored) checkStoredPlan(facts, plan);
  return plan;
}

std::vector<Finding> overlapsInStoredPlan(const ModelFacts& facts, const std::stop_token& stop) {
  const bool hasCycle = facts.topology(0).order().size() != facts.graph(0).nodes.size();
  if (hasCycle || !facts.model().findMetadata(kExecutionPlanTable)) return {};
  return planMemory(facts, 0, Order::Stored, stop).overlaps;
}

}  // namespace cs
