#pragma once

#include <set>

#include "core/run/timeline.h"

namespace cs {

class Generation;

/// Where a run should stop next, if no breakpoint comes first.
struct Goal {
  enum class Kind : uint8_t {
    End,
    StepInto,
    StepOver,
    StepOut,
    StepBack,
    Operator,
    Position,
    Token
  };

  Kind kind = Kind::End;
  /// For Operator: it stops before it.
  NodeRef node{};
  /// For Position, which may lie behind and passes breakpoints. For Token likewise, but it is
  /// that of a token, and the run stops before the turn that takes it.
  int64_t position = 0;
};

/// Why a run is not running.
struct Stop {
  enum class Reason : uint8_t { Goal, Breakpoint, Hook, Error };

  Reason reason = Reason::Goal;
  std::string message{};
  /// The operator that it is about; for Goal, the one that ran last. May be kNoNode.
  NodeRef node{};
};

struct CallStackEntry {
  /// The operator that this subgraph is at.
  NodeRef node;
  /// "body"; empty for the entry graph.
  std::string role;
  /// Whether it is the condition or the body of a WHILE, and so has an iteration.
  bool isInLoop;
  int64_t iteration;
  /// Of a subgraph or a turn: the operators that have run in this call of it.
  std::vector<NodeId> done{};
};

/// A run as the user sees it.
struct RunStatus {
  enum class Phase : uint8_t { Idle, Running, Paused, Finished };

  Phase phase = Phase::Idle;
  /// The number of steps that lie behind. After going back, the timeline is longer.
  int64_t position = 0;
  Timeline timeline{};
  /// The part of the timeline that is the current turn's, or all of it.
  int64_t firstStep = 0;
  int64_t endStep = 0;
  /// The entry graph's operators that this part has not reached.
  int64_t stepsAhead = 0;
  /// Outermost first; empty unless running or paused.
  std::vector<CallStackEntry> stack{};
  Stop stop{};
  /// One for each edit, in their order.
  std::vector<TensorRef> edited{};
  /// The operators that dequantized, computed in float and quantized again.
  std::set<NodeRef> throughFloat{};
  int64_t historyBytes = 0;
  /// Null unless the run is one: as it stands here, and at the timeline's end.
  std::shared_ptr<const Generation> generation{};
  std::shared_ptr<const Generation> furthest{};

  /// The operator that runs next; kNoNode if there is none.
  NodeRef current() const { return stack.empty() ? NodeRef() : stack.back().node; }
};

}  // namespace cs
