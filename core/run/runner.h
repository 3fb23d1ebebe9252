#pragma once

#include "core/base/function_ref.h"
#include "core/run/interpreter.h"
#include "core/run/trial_setup.h"

namespace cs {

class PlannedRun;

/// Whether anything lasts from one run to the next.
bool hasState(const Model& model);

/// Runs one subgraph of a model, record after record, with a setup's options, hooks, state and stop
/// token. For one record of a sequence, its fresh state is what the records before that leave.
/// A copy has a state of its own but shares the prepared kernels, so one thread at a time
/// may use either.
class Runner {
 public:
  Runner(ModelPtr model, int32_t graph, const TrialSetup& setup);

  /// Returns the outputs. The observers come after the hooks, unless the hooks are among them.
  std::vector<Value> run(const std::vector<Value>& inputs, std::vector<Observer*> observers = {});
  /// Asks `isDone` before each step and at the end. False if it never holds.
  bool runUntil(const std::vector<Value>& inputs, FunctionRef<bool(const Interpreter&)> isDone);
  /// Where the last run failed; kNoNode if not at an operator.
  NodeRef stoppedAt() const;

  /// A copy that begins every run with a fresh state.
  Runner stateless() const;
  /// A copy that goes on from this one's state, and keeps it from run to run.
  Runner stateful() const;
  void detachHooks() { hooks_ = nullptr; }

 private:
  /// Whether this run can go by the plan, which it makes once there has been a run without.
  bool followsPlan(const std::vector<Value>& inputs);
  void start(const std::vector<Value>& inputs, std::vector<Observer*> observers);

  std::shared_ptr<Program> program_;
  int32_t graph_;
  Observer* hooks_;
  bool keepsState_;
  std::stop_token stop_;
  Interpreter fresh_;
  Interpreter interpreter_;
  /// Null if the graph does not suit one.
  std::shared_ptr<PlannedRun> plan_;
  bool hasRun_ = false;
  bool hasPlanned_ = false;
  bool ranByPlan_ = false;
};

/// Runs the records of a sequence from `first` up to `last`, for the state that they leave. Of the
/// hooks, which may be null, only kernels take part.
void runForState(Interpreter& interpreter, const Model& model, int32_t graph,
                 const Records& records, int64_t first, int64_t last, Observer* hooks,
                 const std::stop_token& stop);

/// Passes on to a model's hooks only the operators that have no kernel of ours. With it, a
/// reference can run, and yet stays clear of whatever else the hooks do to the model.
class MissingKernels : public Observer {
 public:
  explicit MissingKernels(Observer& hooks) : hooks_(hooks) {}
  void beforeOperator(const OperatorEvent& event) override;

 private:
  Observer& hooks_;
};

}  // namespace cs
