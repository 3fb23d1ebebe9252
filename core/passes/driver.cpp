#include "core/passes/driver.h"

#include <algorithm>
#include <ranges>

#include "core/base/cancel.h"
#include "core/base/sort_unique.h"
#include "core/passes/match.h"
#include "core/passes/rule_set.h"
#include "core/passes/target_guard.h"

namespace cs {
namespace {

constexpr size_t kMostNotices = 20;

/// A user's rules in their order, and then the table's in its own, with the passes that they bring.
Passes completed(std::span<const PassDef* const> chosen, const PassSettings& settings) {
  Passes all(chosen.begin(), chosen.end());
  for (const PassDef* pass : chosen) {
    for (const std::string_view prefix : pass->brings) {
      for (const PassDef& other : allPasses()) {
        if (!settings.only && other.name.starts_with(prefix)) all.push_back(&other);
      }
    }
  }
  sortUnique(all);
  std::ranges::stable_partition(all, &PassDef::script);
  return all;
}

/// Thrown when a pass for the whole graph has made a change that the guard does not allow.
struct HeldBack {
  const PassDef* pass;
  std::string reason;
};

/// Rewrites one graph, in sweeps from its inputs to its outputs. What a rewrite makes is looked at
/// at once, and what follows it later in the same sweep, so that few sweeps are needed.
class Driver {
 public:
  Driver(PassResult& result, int32_t graph, const PassSettings& settings, std::stop_token stop)
      : result_(result),
        settings_(settings),
        stop_(std::move(stop)),
        rewriter_(result.model, graph),
        guard_(rewriter_, settings),
        mostRewrites_(result.rewrites + 1000 + int64_t{100} * rewriter_.nodeCount()) {}

  EditLog run(const Passes& passes) && {
    std::vector<Rule> repeated;
    for (const Stage stage : {Stage::Interface, Stage::Early, Stage::Layout, Stage::Main,
                              Stage::Late, Stage::Storage}) {
      const bool repeats = stage == Stage::Early || stage == Stage::Main || stage == Stage::Late;
      std::vector<Rule> once;
      const size_t known = repeated.size();
      for (const PassDef* pass : passes) {
        if (pass->stage == stage && pass->rewrite) (repeats ? repeated : once).emplace_back(*pass);
      }
      if (!once.empty()) sweep(once, false);
      if (repeats && (repeated.size() > known || result_.rewrites > settled_)) settle(repeated);
      for (const PassDef* pass : passes) {
        if (pass->stage == stage && pass->rewriteGraph) rewriteGraph(*pass);
      }
    }
    for (const auto& [pass, notice] : guard_.heldBack()) note(notice);
    noteCustomOperatorsLeft(repeated);
    return std::move(rewriter_).commit();
  }

 private:
  bool isAtLimit() const { return result_.rewrites >= settings_.rewriteLimit; }

  void note(std::string notice) {
    if (result_.notices.size() < kMostNotices && std::ranges::count(result_.notices, notice) == 0)
      result_.notices.push_back(std::move(notice));
  }

  void rewriteGraph(const PassDef& pass) {
    if (settings_.only || isAtLimit()) return;
    std::string reason = guard_.objectionTo([&] {
      if (withContext(pass.name, [&] { return pass.rewriteGraph(rewriter_, settings_); }) > 0)
        count(pass, {});
    });
    if (!reason.empty()) throw HeldBack{&pass, std::move(reason)};
  }

  void count(const PassDef& pass, std::string name) {
    result_.lastPass = pass.name;
    result_.lastOperator = std::move(name);
    addFirings(result_.fired, pass.name, 1);
    if (pass.script) lastScripted_ = &pass;
    if (++result_.rewrites < mostRewrites_) return;
    if (!lastScripted_) fail("{} keeps matching what the passes produce", pass.name);
    failRule(*lastScripted_,
             "it keeps matching what the passes produce; decline once its work is done, or mark it "
             "with once=True");
  }

  void settle(std::vector<Rule>& rules) {
    do {
      settled_ = result_.rewrites;
      sweep(rules, true);
    } while (result_.rewrites > settled_);
  }

  void sweep(std::vector<Rule>& rules, bool visitsNewNodes) {
    for (Rule& rule : rules) rule.startSweep();
    std::map<std::pair<Op, std::string>, std::vector<Rule*>> byRoot;
    std::vector<NodeId> pending = rewriter_.order();
    std::ranges::reverse(pending);
    while (!pending.empty() && !isAtLimit()) {
      throwIfCancelled(stop_);
      const RewriterNode* node = rewriter_.node(pending.back());
      pending.pop_back();
      if (!node || !inferIfNowKnown(*node)) continue;
      const auto [candidates, isNew] = byRoot.try_emplace({node->code, node->customCode});
      for (size_t i = 0; isNew && i < rules.size(); ++i) {
        if (rules[i].canEndIn(*node)) candidates->second.push_back(&rules[i]);
      }
      const NodeId firstNew = rewriter_.nodeCount();
      for (Rule* rule : candidates->second) {
        if (!rewriter_.node(node->id) || isAtLimit()) break;
        rule->attempt(
            rewriter_, *node, settings_, guard_,
            [&](Match& match, const Edit::Effect& effect) { apply(rule->pass(), match, effect); });
      }
      for (NodeId id = rewriter_.nodeCount(); visitsNewNodes && id > firstNew;)
        pending.push_back(--id);
    }
  }

  /// False if the node has turned out to be invalid.
  bool inferIfNowKnown(const RewriterNode& node) {
    try {
      rewriter_.inferIfNowKnown(node.id);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void apply(const PassDef& pass, Match& match, const Edit::Effect& effect) {
    if (settings_.only && !settings_.only->contains({rewriter_.graphIndex(), match.root().id}))
      return;
    if (!pass.circleOnly.empty() && settings_.target == Format::Tflite) {
      note(fmt::format("{} was left out: it brings in {}, which a .tflite file cannot hold",
                       pass.name, pass.circleOnly));
      return;
    }
    if (!pass.circleOnly.empty() && !settings_.target && result_.model.format == Format::Tflite) {
      note(fmt::format("{} brought in {}, so the model can now be saved only as .circle", pass.name,
                       pass.circleOnly));
    }
    for (const TensorId output : effect.mergedOutputs) {
      note(
          fmt::format("after {}, the output '{}' is one tensor with an input or another output, "
                      "and has that one's name",
                      pass.name, tensorLabel(rewriter_.graph(), output)));
    }
    count(pass, std::string(nodeName(rewriter_.graph(), match.root())));
    match.apply(effect);
  }

  /// Whoever asks to resolve a custom operator counts on its being gone.
  void noteCustomOperatorsLeft(std::vector<Rule>& rules) {
    if (settings_.only || settings_.neverWorsens) return;
    for (Rule& rule : rules) {
      if (!rule.pass().name.starts_with("resolve_")) continue;
      for (NodeId id = 0; id < rewriter_.nodeCount(); ++id) {
        const RewriterNode* node = rewriter_.node(id);
        std::string reason;
        const auto ignore = [](Match&, const Edit::Effect&) {};
        if (node && rule.canEndIn(*node) &&
            !rule.attempt(rewriter_, *node, settings_, guard_, ignore, &reason)) {
          note(fmt::format("{} left {} '{}': {}", rule.pass().name, operatorName(*node),
                           nodeName(rewriter_.graph(), *node), reason));
        }
      }
    }
  }

  PassResult& result_;
  const PassSettings& settings_;
  std::stop_token stop_;
  Rewriter rewriter_;
  TargetGuard guard_;
  int64_t mostRewrites_;
  const PassDef* lastScripted_ = nullptr;
  /// The number of rewrites when the repeated rules last found nothing to do.
  int64_t settled_ = INT64_MAX;
};

PassResult drive(const Model& model, Passes passes, const std::stop_token& stop,
                 const PassSettings& settings) try {
  PassResult result{model};
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
    const int64_t earlier = result.rewrites;
    result.logs.push_back(Driver(result, index, settings, stop).run(passes));
    if (result.rewrites == earlier) result.model.graphs[index] = model.graphs[index];
  }
  return result;
} catch (const HeldBack& held) {
  std::erase(passes, held.pass);
  PassResult result = drive(model, std::move(passes), stop, settings);
  result.notices.push_back(fmt::format("{} was held back: {}", held.pass->name, held.reason));
  return result;
}

/// Each step of a script is checked as it is drafted, but together they can still break the graph.
void requireScriptsKeptItValid(const Model& model, const PassResult& result, const Passes& passes) {
  for (const auto& [name, count] : result.fired | std::views::reverse) {
    const auto pass = std::ranges::find(passes, name, &PassDef::name);
    if (!(*pass)->script) continue;
    try {
      return requireStillValid(model, result.model);
    } catch (const Error& error) {
      failRule(**pass, error.what());
    }
  }
}

}  // namespace

PassResult applyPasses(const Model& model, std::span<const PassDef* const> passes,
                       const std::stop_token& stop, const PassSettings& settings) {
  const Passes all = completed(passes, settings);
  for (const PassDef* pass : all) settings.check(*pass);
  PassResult result = drive(model, all, stop, settings);
  requireScriptsKeptItValid(model, result, all);
  if (result.rewrites > 0) refreshMetadata(model, result);
  return result;
}

}  // namespace cs
