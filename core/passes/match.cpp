#include "core/passes/match.h"

#include <algorithm>
#include <mutex>

#include "core/ops/op_view.h"
#include "core/passes/rule_set.h"
#include "core/passes/target_guard.h"

namespace cs {
namespace {

/// Each graph of each run of the passes needs every pattern.
const Term& parsedOnce(std::string_view pattern) {
  static std::mutex mutex;
  static std::map<std::string, std::optional<Term>, std::less<>> parsed;
  const std::scoped_lock lock(mutex);
  auto known = parsed.find(pattern);
  if (known == parsed.end()) known = parsed.emplace(pattern, std::nullopt).first;
  auto& [text, term] = *known;
  return term ? *term : term.emplace(parsePattern(text));
}

Outcome weigh(const Edit::Effect& effect, const PassSettings& settings) {
  if (settings.keepsOutputNames && !effect.mergedOutputs.empty())
    return decline("an output would lose its name");
  const bool grows = effect.operators > 0 || effect.transposes > 0 ||
                     effect.constantBytes > kConstantSlack * std::ssize(effect.removed);
  return settings.neverWorsens && grows ? decline("it would make the model bigger") : applied();
}

bool isAllFloat(const Rewriter& graph, const RewriterNode& root, const Bindings& bindings) {
  const auto isFloat32 = [&](TensorId id) { return graph.type(id).dtype == DType::Float32; };
  // Integer constants are axes and shapes.
  return isFloat32(root.output()) && std::ranges::all_of(bindings, [&](const auto& binding) {
           const TensorType& type = graph.type(binding.second);
           return isFloat32(binding.second) || (graph.isConstant(binding.second) &&
                                                isInteger(type.dtype) && !type.isQuantized());
         });
}

}  // namespace

TensorId Match::operator[](std::string_view name) const {
  const auto bound = std::ranges::find(bindings_, name, &Bindings::value_type::first);
  return bound == bindings_.end() ? kNoTensor : bound->second;
}

Outcome Match::become(RewriterNode node) {
  replace(root(), std::move(node));
  return applied();
}

Outcome Match::become(TensorId value) {
  forward(result(), value);
  return applied();
}

Rule::Rule(const PassDef& pass) : pass_(&pass), pattern_(parsedOnce(pass.pattern)) {}

bool Rule::attempt(Rewriter& rewriter, const RewriterNode& root, const PassSettings& settings,
                   TargetGuard& guard, Action action, std::string* reason) {
  bool hasMatched = false;
  const auto declined = [&](const char* why) {
    if (reason && !hasMatched) *reason = why;
    hasMatched = true;
    return false;
  };
  Matcher matcher(rewriter, root);
  const bool isDrafted = matcher.search(pattern_, [&](const Bindings& bindings) {
    if (pass_->isFloatOnly && !isAllFloat(rewriter, root, bindings))
      return declined("the pass is for float32 only");
    if (pass_->isFloatOnlyInPresets && settings.implied.contains(pass_) &&
        !isAllFloat(rewriter, root, bindings))
      return declined("beyond float32 it changes the values, and so must be asked for by name");
    Match match(rewriter, root, *pass_, bindings, settings, memory_);
    try {
      if (const Outcome outcome = pass_->rewrite(match); outcome.declined)
        return declined(outcome.declined);
    } catch (const RuleFailure&) {
      throw;
    } catch (const Error& error) {
      return declined(error.what());
    } catch (const UnknownUntilRun&) {
      return declined("it depends on a shape that only a run can tell");
    }
    const Edit::Effect& effect = match.effect();
    if (const Outcome outcome = weigh(effect, settings); outcome.declined)
      return declined(outcome.declined);
    if (const std::string why = guard.objectionTo(*pass_, match, effect); !why.empty()) {
      // It says more than why an earlier choice of the pattern was declined.
      hasMatched = false;
      return declined(why.c_str());
    }
    action(match, effect);
    return true;
  });
  if (!isDrafted && !hasMatched && reason) *reason = matcher.mismatch();
  return isDrafted;
}

}  // namespace cs
