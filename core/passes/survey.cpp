#include "core/passes/survey.h"

#include <algorithm>

#include "core/base/cancel.h"
#include "core/passes/match.h"
#include "core/passes/pattern_writer.h"
#include "core/passes/target_guard.h"

namespace cs {
namespace {

/// Also says, in `reason`, why there is no match that ends in `asked`.
void sweep(Rewriter& rewriter, const std::vector<NodeId>& order, Rule rule,
           const PassSettings& settings, TargetGuard& guard, std::vector<MatchSite>& matches,
           const std::stop_token& stop, NodeId asked = kNoNode, std::string* reason = nullptr) {
  for (const NodeId id : order) {
    throwIfCancelled(stop);
    const RewriterNode& node = *rewriter.node(id);
    if (id != asked && !rule.canEndIn(node)) continue;
    const auto record = [&](Match& match, const Edit::Effect& effect) {
      std::vector<NodeId> nodes = effect.removed;
      if (std::ranges::count(nodes, id) == 0) nodes.push_back(id);
      std::ranges::sort(nodes);
      matches.push_back({{rewriter.graphIndex(), id}, std::move(nodes)});
      if (rule.pass().script) matches.back().sketch = sketchOf(match);
    };
    rule.attempt(rewriter, node, settings, guard, record, id == asked ? reason : nullptr);
  }
}

/// The node itself if a match can end in it, or else the first such operator shortly after it.
NodeId likeliestRoot(const Rewriter& graph, const Rule& rule, const RewriterNode& node) {
  constexpr size_t kMostLookedAt = 3;
  std::vector<const RewriterNode*> near{&node};
  for (size_t i = 0; i < near.size() && i < kMostLookedAt; ++i) {
    if (rule.canEndIn(*near[i])) return near[i]->id;
    if (near[i]->output() != kNoTensor)
      std::ranges::copy(graph.readers(near[i]->output()), std::back_inserter(near));
  }
  return node.id;
}

}  // namespace

std::vector<std::vector<MatchSite>> findMatches(const Model& model,
                                                std::span<const PassDef* const> passes,
                                                const PassSettings& settings,
                                                const std::stop_token& stop) {
  for (const PassDef* pass : passes) settings.check(*pass);
  Model scratch = model;
  std::vector<std::vector<MatchSite>> matches(passes.size());
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph) {
    Rewriter rewriter(scratch, graph);
    const std::vector<NodeId> order = rewriter.order();
    TargetGuard guard(rewriter, settings);
    for (size_t i = 0; i < passes.size(); ++i) {
      if (passes[i]->rewrite)
        sweep(rewriter, order, Rule(*passes[i]), settings, guard, matches[i], stop);
    }
  }
  return matches;
}

std::string whyDeclined(const Model& model, const PassDef& pass, NodeRef node,
                        const PassSettings& settings, const std::stop_token& stop) {
  if (!pass.rewrite) return "the pass concerns the model as a whole";
  settings.check(pass);
  Model scratch = model;
  Rewriter rewriter(scratch, node.graph);
  const Rule rule(pass);
  const NodeId root = likeliestRoot(rewriter, rule, *rewriter.node(node.node));
  std::vector<MatchSite> matches;
  std::string reason = "a match ends there, which does not need this operator";
  TargetGuard guard(rewriter, settings);
  sweep(rewriter, rewriter.order(), rule, settings, guard, matches, stop, root, &reason);
  const auto holdsNode = [&](const MatchSite& match) {
    return std::ranges::binary_search(match.nodes, node.node);
  };
  if (std::ranges::any_of(matches, holdsNode)) return {};
  return root == node.node
             ? reason
             : fmt::format("at {} after it, {}", nodeLabel(model, {node.graph, root}), reason);
}

}  // namespace cs
