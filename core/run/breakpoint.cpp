#include "core/run/breakpoint.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/bad_values.h"

namespace cs {
namespace {

using Condition = Breakpoint::Condition;

bool containsPattern(std::string_view name, std::string_view pattern) {
  std::string glob = "*";
  for (const char c : pattern) {
    if (c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return fnmatch((glob + "*").c_str(), std::string(name).c_str(), 0) == 0;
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
  std::string text = describeCondition(breakpoint) + " ";
  if (breakpoint.node) {
    text += nodeLabel(model, *breakpoint.node);
  } else {
    text += "any " +
            (breakpoint.operatorType.empty() ? "operator" : printable(breakpoint.operatorType));
  }
  if (!breakpoint.namePattern.empty()) text += " named " + printable(breakpoint.namePattern);
  if (breakpoint.firstHit > 1) text += fmt::format(", from hit {}", breakpoint.firstHit);
  return text;
}

bool ArmedBreakpoint::stopsBefore(const Model& model, NodeRef node, int64_t step) {
  return breakpoint_.condition == Condition::Before && appliesTo(model, node) && countHit(step);
}

std::optional<std::string> ArmedBreakpoint::stopsAfter(const OperatorEvent& event,
                                                       const Schedule& schedule, int64_t step) {
  if (breakpoint_.condition == Condition::Before || !appliesTo(event.model, event.node)) return {};
  const std::optional<std::string> reason = whyItHolds(event, schedule);
  return reason && countHit(step) ? reason : std::nullopt;
}

void ArmedBreakpoint::forgetHitsFrom(int64_t step) {
  hits_.erase(std::ranges::lower_bound(hits_, step), hits_.end());
}

bool ArmedBreakpoint::appliesTo(const Model& model, NodeRef ref) const {
  if (!breakpoint_.isEnabled || ref.node == kNoNode) return false;
  if (breakpoint_.node && breakpoint_.node != ref) return false;
  const Graph& graph = model.graphs[ref.graph];
  const Node& node = graph.nodes[ref.node];
  if (!breakpoint_.operatorType.empty() && breakpoint_.operatorType != operatorName(node))
    return false;
  return breakpoint_.namePattern.empty() ||
         containsPattern(nodeName(graph, node), breakpoint_.namePattern);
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
