#include "core/diagnose/report/memory_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"

namespace cs {
namespace {

/// The plan must have stored blocks.
int64_t storedArenaBytes(const MemoryPlan& plan) {
  return std::ranges::max(plan.storedBlocks, {}, &MemoryPlan::Block::end).end();
}

Json blocksAsJson(const Graph& graph, const MemoryPlan& plan) {
  std::map<TensorId, Json> storedOffsets;
  for (const MemoryPlan::Block& block : plan.storedBlocks)
    storedOffsets[block.tensor] = block.offset;
  Json blocks = Json::array();
  for (const MemoryPlan::Block& block : plan.blocks) {
    blocks.push_back({{"tensor", block.tensor},
                      {"name", graph.tensors[block.tensor].name},
                      {"bytes", block.bytes},
                      {"first_step", block.first},
                      {"last_step", block.last},
                      {"offset", block.offset},
                      {"stored_offset", storedOffsets[block.tensor]}});
  }
  return blocks;
}

}  // namespace

std::string memoryAsJson(const Model& model, int32_t graph, const MemoryPlan& plan) {
  Json steps = Json::array();
  for (size_t step = 0; step < plan.order.size(); ++step)
    steps.push_back({{"operator", plan.order[step]}, {"live_bytes", plan.liveBytes[step]}});
  return formatJson(
      {{"subgraph", graph},
       {"peak_bytes", plan.order.empty() ? 0 : plan.liveBytes[plan.peakStep]},
       {"peak_operator", plan.order.empty() ? Json() : Json(plan.order[plan.peakStep])},
       {"arena_bytes", plan.arenaBytes},
       {"stored_arena_bytes", plan.storedBlocks.empty() ? Json() : Json(storedArenaBytes(plan))},
       {"is_estimate", plan.isEstimate},
       {"steps", std::move(steps)},
       {"blocks", blocksAsJson(model.graphs[graph], plan)}});
}

std::vector<std::string> memoryAsLines(const Model& model, int32_t graph, const MemoryPlan& plan) {
  constexpr size_t kMostListed = 8;
  if (plan.order.empty()) return {"The graph has no operators."};
  std::vector<std::string> lines{fmt::format("Peak: {} at {}",
                                             formatBytes(plan.liveBytes[plan.peakStep]),
                                             nodeLabel(model, {graph, plan.order[plan.peakStep]}))};
  const std::vector<MemoryPlan::Block> live = plan.liveAt(plan.peakStep);
  for (size_t i = 0; i < std::min(live.size(), kMostListed); ++i) {
    lines.push_back(fmt::format("  {}: {}", tensorLabel(model.graphs[graph], live[i].tensor),
                                formatBytes(live[i].bytes)));
  }
  if (live.size() > kMostListed)
    lines.push_back(fmt::format("  and {} more", live.size() - kMostListed));
  lines.push_back("Greedy arena: " + formatBytes(plan.arenaBytes));
  if (!plan.storedBlocks.empty())
    lines.push_back("Stored plan: " + formatBytes(storedArenaBytes(plan)));
  if (plan.isEstimate) lines.emplace_back("Unknown sizes count as the file declares them.");
  return lines;
}

}  // namespace cs
