#include "core/run/breakpoint.h"

#include <fnmatch.h>

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Condition = Breakpoint::Condition;

int64_t countNumbers(const Value& value, const auto& matches) {
  std::array<double, 1024> buffer{};
  int64_t count = 0;
  for (int64_t first = 0, size = value.count(); first < size; first += buffer.size()) {
    const std::span numbers(buffer.data(), std::min<size_t>(buffer.size(), size - first));
    readNumbers(value, first, numbers);
    count += std::ranges::count_if(numbers, matches);
  }
  return count;
}

bool hasFloat(const Value& value, Condition condition) {
  constexpr double kLargestFloat16 = 65504;
  if (!value || !isFloat(value.dtype())) return false;
  return countNumbers(value, [&](double x) {
           if (condition == Condition::Nan) return std::isnan(x);
           if (condition == Condition::Infinity) return std::isinf(x);
           return std::isfinite(x) && std::abs(x) > kLargestFloat16;
         }) > 0;
}

bool isSaturated(const Value& value, double share) {
  if (!value || !value.type().isQuantized() || value.count() == 0) return false;
  const IntegerRange range = rangeOf(value.dtype());
  // After a RELU the lowest value stands for zero, and nothing was clipped to it.
  const bool lowestIsZero = value.type().zeroPoint() == range.lowest;
  const int64_t count = countNumbers(value, [&](double x) {
    return x >= static_cast<double>(range.highest) ||
           (!lowestIsZero && x <= static_cast<double>(range.lowest));
  });
  return count > 0 && static_cast<double>(count) >= share * static_cast<double>(value.count());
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
    text += "any " + (breakpoint.operatorType.empty() ? "operator" : breakpoint.operatorType);
  }
  if (!breakpoint.namePattern.empty()) text += " named " + printable(breakpoint.namePattern);
  if (breakpoint.firstHit > 1) text += fmt::format(", from hit {}", breakpoint.firstHit);
  return text;
}

bool ArmedBreakpoint::stopsBefore(const Model& model, NodeRef node, int64_t step) {
  return breakpoint_.condition == Condition::Before && appliesTo(model, node) && countHit(step);
}

bool ArmedBreakpoint::stopsAfter(const OperatorEvent& event, const Schedule& schedule,
                                 int64_t step) {
  return breakpoint_.condition != Condition::Before && appliesTo(event.model, event.node) &&
         holdsFor(event, schedule) && countHit(step);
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
         fnmatch(("*" + breakpoint_.namePattern + "*").c_str(),
                 std::string(nodeName(graph, node)).c_str(), 0) == 0;
}

bool ArmedBreakpoint::holdsFor(const OperatorEvent& event, const Schedule& schedule) const {
  const Condition condition = breakpoint_.condition;
  if (condition == Condition::After) return true;
  if (condition == Condition::Python) return predicate_(event);
  const auto isFound = [&](const Value& value) {
    return condition == Condition::Saturated ? isSaturated(value, breakpoint_.share)
                                             : hasFloat(value, condition);
  };
  if (std::ranges::none_of(event.outputs, isFound)) return false;
  if (breakpoint_.node || condition == Condition::Saturated) return true;
  const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    if (event.inputs[i] && schedule.isComputed[node.inputs[i]] && isFound(event.inputs[i]))
      return false;
  }
  return true;
}

bool ArmedBreakpoint::countHit(int64_t step) {
  const bool isNew = hits_.empty() || hits_.back() < step;
  if (isNew && std::ssize(hits_) < breakpoint_.firstHit) hits_.push_back(step);
  return std::ssize(hits_) >= breakpoint_.firstHit && step >= hits_.back();
}

}  // namespace cs
