#include "core/run/runner.h"

#include <algorithm>

#include "core/base/cancel.h"

namespace cs {

Runner::Runner(ModelPtr model, int32_t graph, const TrialSetup& setup)
    : program_(std::make_shared<Program>(std::move(model), setup.options)),
      graph_(graph),
      hooks_(setup.hooks),
      keepsState_(setup.carriesState()),
      stop_(setup.stop),
      interpreter_(*program_) {}

void Runner::start(const std::vector<Value>& inputs, std::vector<Observer*> observers) {
  throwIfCancelled(stop_);
  if (!keepsState_) interpreter_ = Interpreter(*program_);
  if (hooks_ && std::ranges::count(observers, hooks_) == 0)
    observers.insert(observers.begin(), hooks_);
  interpreter_.setObservers(std::move(observers));
  interpreter_.start(graph_, inputs);
}

std::vector<Value> Runner::run(const std::vector<Value>& inputs, std::vector<Observer*> observers) {
  for (start(inputs, std::move(observers)); !interpreter_.isFinished(); interpreter_.step())
    throwIfCancelled(stop_);
  return interpreter_.outputs();
}

bool Runner::runUntil(const std::vector<Value>& inputs,
                      FunctionRef<bool(const Interpreter&)> isDone) {
  for (start(inputs, {}); !isDone(interpreter_); interpreter_.step()) {
    if (interpreter_.isFinished()) return false;
    throwIfCancelled(stop_);
  }
  return true;
}

NodeRef Runner::stoppedAt() const {
  return interpreter_.isFinished() ? NodeRef{graph_, kNoNode} : interpreter_.current();
}

Runner Runner::stateless() const {
  Runner copy = *this;
  copy.keepsState_ = false;
  return copy;
}

Runner Runner::stateful() const {
  Runner copy = *this;
  copy.keepsState_ = true;
  return copy;
}

void MissingKernels::beforeOperator(const OperatorEvent& event) {
  const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
  if (!operatorOf(node).canRun()) hooks_.beforeOperator(event);
}

}  // namespace cs
