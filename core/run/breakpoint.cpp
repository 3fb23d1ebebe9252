#include "core/run/breakpoint.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/bad_values.h"
#include "core/run/generation/generation.h"
#include "core/run/interpreter.h"

namespace cs {
namespace {

using Condition = Breakpoint::Condition;

bool isForWholeTurn(const Breakpoint& breakpoint) {
  return breakpoint.token && breakpoint.condition == Condition::Before && !breakpoint.node &&
         breakpoint.operatorType.empty() && breakpoint.namePattern.empty();
}

std::string describeCondition(const Breakpoint& breakpoint) {
  const std::string first = breakpoint.node ? "" : "First ";
  switch (breakpoint.condition) {
    case Condition::Before: return "Before";
    case Condition::After: return "After";
    case Condition::Nan: return first + "NaN in";
    case Condition::Infinity: return breakpoint.node ? "Infinity in" : "First infinity in";
    case Condition::BeyondFloat16: return "Beyond float16 in";
    case Condition::Saturated: return fmt::format("{:g}% saturated in", 100 * breakpoint.share);
    case Condition::Python: return printable(breakpoint.expression) + " after";
  }
  return {};
}

}  // namespace

std::string describe(const Breakpoint& breakpoint, const Model& model) {
  if (isForWholeTurn(breakpoint)) return fmt::format("Before token {}", *breakpoint.token);
  std::string text = describeCondition(breakpoint) + " ";
  if (breakpoint.node) {
    text += nodeLabel(model, *breakpoint.node);
  } else {
    text += "any " +
            (breakpoint.operatorType.empty() ? "operator" : printable(breakpoint.operatorType));
  }
  if (!breakpoint.namePattern.empty()) text += " named " + printable(breakpoint.namePattern);
  if (breakpoint.token) text += fmt::format(" at token {}", *breakpoint.token);
  if (breakpoint.firstHit > 1) text += fmt::format(", from hit {}", breakpoint.firstHit);
  return text;
}

bool ArmedBreakpoint::stopsBefore(const Model& model, const Interpreter& interpreter,
                                  int64_t step) {
  const bool beginsTurn = interpreter.frames().size() == 1 && interpreter.frames()[0].position == 0;
  return breakpoint_.condition == Condition::Before &&
         (beginsTurn || !isForWholeTurn(breakpoint_)) &&
         appliesTo(model, interpreter.current(), interpreter.generation().get()) && countHit(step);
}

std::optional<std::string> ArmedBreakpoint::stopsAfter(const OperatorEvent& event,
                                                       const Schedule& schedule, int64_t step) {
  if (breakpoint_.condition == Condition::Before ||
      !appliesTo(event.model, event.node, event.generation))
    return {};
  const std::optional<std::string> reason = whyItHolds(event, schedule);
  return reason && countHit(step) ? reason : std::nullopt;
}

void ArmedBreakpoint::forgetHitsFrom(int64_t step) {
  hits_.erase(std::ranges::lower_bound(hits_, step), hits_.end());
}

bool ArmedBreakpoint::appliesTo(const Model& model, NodeRef ref,
                                const Generation* generation) const {
  if (!breakpoint_.isEnabled || ref.node == kNoNode) return false;
  if (breakpoint_.node && breakpoint_.node != ref) return false;
  if (breakpoint_.token && !(generation && generation->turn().takes(*breakpoint_.token)))
    return false;
  const Graph& graph = model.graphs[ref.graph];
  const Node& node = graph.nodes[ref.node];
  const std::string& type = breakpoint_.operatorType;
  if (!type.empty() && type != operatorName(node) && type != shownName(node)) return false;
  return breakpoint_.namePattern.empty() ||
         matchesWildcards(nodeName(graph, node), "*" + breakpoint_.namePattern + "*");
}

std::optional<std::string> ArmedBreakpoint::whyItHolds(const OperatorEvent& event,
                                                       const Schedule& schedule) const {
  const Condition condition = breakpoint_.condition;
  const auto describedIf = [&](bool holds) {
    return holds ? std::optional(describe(breakpoint_, event.model)) : std::nullopt;
  };
  if (condition == Condition::After) return describedIf(true);
  if (condition == Condition::Python) return describedIf(predicate_(event));
  const BadValue kind = condition == Condition::Nan        ? BadValue::Nan
                        : condition == Condition::Infinity ? BadValue::Infinity
                                                           : BadValue::BeyondFloat16;
  const auto isComputed = [&](TensorId id) -> bool { return schedule.isComputed[id]; };
  for (const Value& result : event.outputs) {
    if (condition == Condition::Saturated) {
      const double share = saturatedShare(result);
      if (share > 0 && share >= breakpoint_.share) return describedIf(true);
    } else if (breakpoint_.node) {
      if (holdsBadValue(result, kind)) return describedIf(true);
    } else if (const int64_t start = findStart(kind, event, result, isComputed, !hits_.empty());
               start >= 0) {
      return describeElement(event, result, start);
    }
  }
  return {};
}

bool ArmedBreakpoint::countHit(int64_t step) {
  const bool isNew = hits_.empty() || hits_.back() < step;
  if (isNew && std::ssize(hits_) < breakpoint_.firstHit) hits_.push_back(step);
  return std::ssize(hits_) >= breakpoint_.firstHit && step >= hits_.back();
}

}  // namespace cs
