#include "core/passes/driver.h"

#include <numeric>

#include "core/base/cancel.h"
#include "core/format/one_tables.h"
#include "core/ops/static_types.h"

namespace cs {
namespace {

constexpr size_t kMostNotices = 20;

bool isRootOf(const PassDef& pass, const Node& node) {
  return node.code == pass.root && (node.code != Op::Custom || node.customCode == pass.customCode);
}

void rewriteGraph(const Model& original, int32_t index, std::span<const PassDef* const> passes,
                  PassResult& result, const std::stop_token& stop) {
  const Graph& graph = original.graphs[index];
  const StaticTypes types(original, graph, Topology(graph));
  Rewriter rewriter(result.model, index);
  std::deque<NodeId> worklist(graph.nodes.size());
  std::iota(worklist.begin(), worklist.end(), 0);
  int64_t rewritesLeft = 1000 + 100 * rewriter.nodeCount();
  for (; !worklist.empty(); worklist.pop_front()) {
    throwIfCancelled(stop);
    const NodeId id = worklist.front();
    const bool isOriginal = id < std::ssize(graph.nodes);
    for (const PassDef* pass : passes) {
      const Node* node = rewriter.node(id);
      if (!node || !isRootOf(*pass, *node)) continue;
      rewriter.setRoot(id);
      const Outcome outcome =
          isOriginal && !types.facts(id).problem.empty()
              ? decline("it is invalid: " + types.facts(id).problem)
              : withContext(pass->name, [&] { return pass->rewrite(rewriter, *node); });
      if (outcome.declined.empty()) {
        ++result.rewrites;
        require(--rewritesLeft > 0, "{} keeps matching what the passes produce", pass->name);
      } else if (isOriginal && result.notices.size() < kMostNotices) {
        result.notices.push_back(fmt::format("{} left {}: {}", pass->name,
                                             nodeLabel(original, {index, id}), outcome.declined));
      }
    }
    for (const NodeId affected : rewriter.takeAffected()) worklist.push_back(affected);
  }
  result.logs.push_back(std::move(rewriter).commit());
}

/// Some metadata goes by the index or order of tensors and operators.
void refreshMetadata(PassResult& result) {
  require(
      !result.model.findMetadata("COMPRESSION_METADATA"),
      "a model with compressed weights cannot be edited, since their table goes by tensor index");
  std::erase_if(result.model.metadata, [&](const Metadata& entry) {
    const bool isStale =
        entry.name == kExecutionPlanTable || entry.name == "OfflineMemoryAllocation";
    if (isStale)
      result.notices.push_back(
          fmt::format("dropped the metadata {}, which no longer fits the graph", entry.name));
    return isStale;
  });
  writeOrigins(result.model);
}

}  // namespace

PassResult applyPasses(const Model& model, std::span<const PassDef* const> passes,
                       const std::stop_token& stop) {
  PassResult result{model};
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index)
    rewriteGraph(model, index, passes, result, stop);
  if (result.rewrites > 0) refreshMetadata(result);
  return result;
}

}  // namespace cs
