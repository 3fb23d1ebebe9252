#pragma once

#include <stop_token>

#include "core/run/interpreter.h"

namespace cs {

/// Runs a graph that nobody watches, with the interpreter's kernels in the interpreter's order.
/// Each operator's operands stay bound from run to run. A small result is written over that of the
/// run before if nothing else holds it, and a large one goes with its last reader.
class PlannedRun {
 public:
  /// Whether the graph is one straight line: no branches or loops, each tensor written once, and
  /// all state in variables. The program must have run it.
  static bool suits(Program& program, int32_t graph);
  /// The program must outlive it.
  PlannedRun(Program& program, int32_t graph);
  PlannedRun(const PlannedRun&) = delete;
  PlannedRun& operator=(const PlannedRun&) = delete;

  /// Whether every input is given, and every CALL_ONCE has had its turn.
  bool canStart(const std::vector<Value>& inputs, const RunState& state) const;
  /// An error names the operator.
  std::vector<Value> run(const std::vector<Value>& inputs, RunState& state,
                         const std::stop_token& stop);
  /// Where the last run failed; kNoNode if it did not.
  NodeRef stoppedAt() const { return current_; }

 private:
  /// A graph input or a result, and the operands that are to have it.
  struct Wire {
    std::vector<Value*> readers{};
    /// Whether its writer and its readers hold it until the next run.
    bool isKept = false;

    void carry(const Value& value) const;
    bool isOnlyHolderOf(const Value& value) const;
  };
  struct Operands {
    std::vector<Value> values;
    /// Variables and large constants, which are looked up each time.
    std::vector<std::pair<Value*, TensorId>> fetched;
    /// Those, and the ones whose wires are not kept.
    std::vector<Value*> dropped;
  };
  struct Step {
    NodePlan& plan;
    Operands operands{};
    std::vector<Value> results{};
    std::vector<Wire*> wires{};
  };

  void addStep(NodePlan& plan);
  void bind(Operands& operands, size_t index, TensorId id, bool stays);
  void fetch(const Operands& operands, const RunState& state) const;
  void execute(Step& step, RunState& state);

  Program& program_;
  const Graph& graph_;
  NodeRef current_;
  /// By tensor, and one more for the results that go nowhere.
  std::vector<std::optional<Wire>> wires_;
  std::vector<Step> steps_;
  Operands outputs_;
  std::vector<int64_t> initializers_;
  int64_t keptBytes_ = 0;
};

}  // namespace cs
