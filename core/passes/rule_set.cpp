#include "core/passes/rule_set.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/ops/op_view.h"
#include "core/passes/match.h"

namespace cs {
namespace {

/// A Match, with the checks that our own rules can do without.
class CheckedMatch final : public Draft {
 public:
  explicit CheckedMatch(Match& match) : match_(match) {}

  const Rewriter& graph() const override { return match_.graph(); }

  const RewriterNode& node(NodeId id) const override {
    const RewriterNode& original = *graph().node(id);
    const RewriterNode* successor = match_.draftedWriter(original.output());
    return successor ? *successor : original;
  }

  TensorId constant(const Value& value, const std::string& name) override {
    return match_.constant(value, name.empty() ? "constant" : name);
  }

  std::vector<TensorId> add(RewriterNode node, std::vector<Tensor> results) override {
    fitOptions(node, results);
    node.id = kNoNode;
    return match_.addWithResults(std::move(node), std::move(results));
  }

  void replace(NodeId id, RewriterNode fresh) override {
    const RewriterNode& old = *graph().node(id);
    for (const TensorId input : fresh.inputs) {
      for (const TensorId output : old.outputs) requireIndependent(input, output);
    }
    fitOptions(fresh, resultsOf(old));
    fresh.id = operatorName(fresh) == operatorName(old) ? id : kNoNode;
    try {
      match_.replace(old, std::move(fresh));
    } catch (const UnknownUntilRun&) {
      fail("the shape of its result would depend on a run");
    }
  }

  void forward(TensorId old, TensorId value) override {
    require(old < match_.firstNewTensor(), "nothing reads a new tensor yet");
    require(!isForwarded(old), "'{}' has been forwarded already", labelOf(old));
    requireIndependent(value, old);
    match_.forward(old, value);
  }

  void remove(NodeId id) override {
    for (const TensorId output : graph().node(id)->outputs) {
      require(graph().uses(output) == 0 || isForwarded(output),
              "its result '{}' is still in use; forward that to another tensor first",
              labelOf(output));
    }
    match_.remove(*graph().node(id));
  }

 private:
  std::string labelOf(TensorId id) const { return tensorLabel(graph().graph(), id); }

  bool isForwarded(TensorId id) const {
    return std::ranges::count(match_.forwards(), id, &std::pair<TensorId, TensorId>::first) > 0;
  }

  /// Within the draft. A cycle through other operators is found when the passes have ended.
  void requireIndependent(TensorId value, TensorId old) const {
    std::unordered_set<TensorId> seen;
    for (std::vector<TensorId> pending{value}; !pending.empty();) {
      const TensorId id = pending.back();
      pending.pop_back();
      require(id != old, "'{}' would be computed from itself; add a copy of its operator instead",
              labelOf(old));
      if (id == kNoTensor || !seen.insert(id).second) continue;
      if (const RewriterNode* writer = match_.draftedWriter(id))
        pending.insert(pending.end(), writer->inputs.begin(), writer->inputs.end());
      for (const auto& [from, to] : match_.forwards()) {
        if (from == id) pending.push_back(to);
      }
    }
  }

  Match& match_;
};

Outcome runScript(Match& match) {
  CheckedMatch draft(match);
  // An Error declines with a text of its own.
  if (const std::optional<std::string> reason = match.pass().script->draft(match, draft))
    fail("{}", *reason);
  if (match.changesAnything()) return applied();
  if (match.added().empty()) return decline("the function has changed nothing");
  failRule(match.pass(), "it adds operators, but neither returns their result nor forwards to it");
}

void checkRule(const PassDef& pass, const std::vector<PassDef>& earlier) try {
  require(std::ranges::count(allPasses(), pass.name, &PassDef::name) == 0 &&
              std::ranges::count(earlier, pass.name, &PassDef::name) == 0,
          "another pass has that name");
  const Term pattern = parsePattern(pass.pattern, true);
  require(pattern.kind == Term::Kind::Operator || pattern.kind == Term::Kind::Choice,
          "its pattern must be an operator, such as ADD(x, y)");
} catch (const Error& error) {
  failRule(pass, error.what());
}

}  // namespace

RuleSet::RuleSet(std::string path, std::vector<RuleScript> scripts)
    : path_(std::move(path)), scripts_(std::move(scripts)) {
  for (const RuleScript& script : scripts_) {
    const PassDef pass{.name = script.name,
                       .summary = script.summary,
                       .pattern = script.pattern,
                       .after = {},
                       .rewrite = runScript,
                       .stage = script.runsOnce ? Stage::Interface : Stage::Early,
                       .changesValues = script.changesValues,
                       .family = "Your rules",
                       .script = &script};
    checkRule(pass, passes_);
    passes_.push_back(pass);
  }
}

Passes RuleSet::passes() const {
  Passes all;
  for (const PassDef& pass : passes_) all.push_back(&pass);
  return all;
}

const PassDef& RuleSet::find(std::string_view name) const {
  std::vector<std::string> names;
  for (const PassDef& pass : passes_) {
    if (pass.name == name) return pass;
    names.emplace_back(pass.name);
  }
  fail("{} has no rule '{}', but {}", path_, name, join(names));
}

void failRule(const PassDef& pass, std::string_view reason) {
  throw RuleFailure(
      fmt::format("the rule {} failed:\n  {}\n{}", pass.name, pass.script->place, reason));
}

}  // namespace cs
