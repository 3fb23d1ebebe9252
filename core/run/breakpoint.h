#pragma once

#include <functional>

#include "core/run/observer.h"
#include "core/run/schedule.h"

namespace cs {

class Interpreter;

/// It stops at operators that meet all that is set.
struct Breakpoint {
  enum class Condition : uint8_t { Before, After, Nan, Infinity, BeyondFloat16, Saturated, Python };

  std::optional<NodeRef> node{};
  /// "CONV_2D" or "CUSTOM:MatMul".
  std::string operatorType{};
  /// A part of the operator's name, in which * and ? are wildcards.
  std::string namePattern{};
  /// Without a node, the three conditions on floats stop only where such values first appear.
  Condition condition = Condition::Before;
  /// For Saturated: the share of a quantized result that lies at an end of its range.
  double share = 0.1;
  /// For Python.
  std::string expression{};
  /// Earlier hits pass.
  int64_t firstHit = 1;
  bool isEnabled = true;
  /// Of a generation: a token's position. If nothing else is set, it stops before its turn.
  std::optional<int64_t> token{};

  bool operator==(const Breakpoint&) const = default;
};

/// "After CONV_2D, from hit 3".
std::string describe(const Breakpoint& breakpoint, const Model& model);

/// A compiled Python condition, asked after an operator.
using Predicate = std::function<bool(const OperatorEvent&)>;

/// A breakpoint during one run.
class ArmedBreakpoint {
 public:
  ArmedBreakpoint(Breakpoint breakpoint, Predicate predicate)
      : breakpoint_(std::move(breakpoint)), predicate_(std::move(predicate)) {}

  const Breakpoint& breakpoint() const { return breakpoint_; }

  bool stopsBefore(const Model& model, const Interpreter& interpreter, int64_t step);
  /// Why it stops, if it does.
  std::optional<std::string> stopsAfter(const OperatorEvent& event, const Schedule& schedule,
                                        int64_t step);
  void forgetHitsFrom(int64_t step);

 private:
  bool appliesTo(const Model& model, NodeRef node, const Generation* generation) const;
  std::optional<std::string> whyItHolds(const OperatorEvent& event, const Schedule& schedule) const;
  bool countHit(int64_t step);

  Breakpoint breakpoint_;
  Predicate predicate_;
  /// The steps of the first hits, so that going back and forth does not count one twice.
  std::vector<int64_t> hits_;
};

}  // namespace cs
