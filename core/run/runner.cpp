#include "core/run/runner.h"

#include <algorithm>
#include <utility>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/run/planned_run.h"

namespace cs {

bool hasState(const Model& model) {
  return std::ranges::any_of(model.graphs, [](const Graph& graph) {
    return std::ranges::any_of(
        graph.nodes, [](const Node& node) { return operatorOf(node).has(Trait::HasState); });
  });
}

Runner::Runner(ModelPtr model, int32_t graph, const TrialSetup& setup)
    : program_(std::make_shared<Program>(std::move(model), setup.options)),
      graph_(graph),
      hooks_(setup.hooks),
      keepsState_(setup.carriesState()),
      stop_(setup.stop),
      fresh_(*program_),
      interpreter_(*program_) {
  if (!setup.record || !setup.records || !setup.records->isSequence()) return;
  runForState(fresh_, program_->model(), graph_, *setup.records, 0, *setup.record, hooks_, stop_);
  interpreter_ = fresh_;
}

void Runner::start(const std::vector<Value>& inputs, std::vector<Observer*> observers) {
  throwIfCancelled(stop_);
  ranByPlan_ = false;
  if (!keepsState_) interpreter_ = fresh_;
  if (hooks_ && std::ranges::count(observers, hooks_) == 0)
    observers.insert(observers.begin(), hooks_);
  interpreter_.setObservers(std::move(observers));
  interpreter_.start(graph_, inputs);
}

bool Runner::followsPlan(const std::vector<Value>& inputs) {
  if (hasRun_ && !std::exchange(hasPlanned_, true) && PlannedRun::suits(*program_, graph_))
    plan_ = std::make_shared<PlannedRun>(*program_, graph_);
  return plan_ && plan_->canStart(inputs, (keepsState_ ? interpreter_ : fresh_).state());
}

std::vector<Value> Runner::run(const std::vector<Value>& inputs, std::vector<Observer*> observers) {
  if (observers.empty() && !hooks_ && followsPlan(inputs)) {
    ranByPlan_ = true;
    if (!keepsState_) interpreter_.state() = fresh_.state();
    return plan_->run(inputs, interpreter_.state(), stop_);
  }
  for (start(inputs, std::move(observers)); !interpreter_.isFinished(); interpreter_.step())
    throwIfCancelled(stop_);
  hasRun_ = true;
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
  if (ranByPlan_) return plan_->stoppedAt();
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

void runForState(Interpreter& interpreter, const Model& model, int32_t graph,
                 const Records& records, int64_t first, int64_t last, Observer* hooks,
                 const std::stop_token& stop) {
  if (!hasState(model)) return;
  std::optional<MissingKernels> kernels;
  interpreter.setObservers(hooks ? std::vector<Observer*>{&kernels.emplace(*hooks)}
                                 : std::vector<Observer*>());
  const Graph& entry = model.graphs[graph];
  for (int64_t index = first; index < std::min(last, records.size()); ++index) {
    // The records may have been fitted to another model.
    const InputRecord record = records.read(index);
    std::vector<Value> inputs = record.values;
    for (size_t i = 0; i < std::min(inputs.size(), entry.inputs.size()); ++i) {
      const TensorType& type = entry.tensors[entry.inputs[i]].type;
      if (!sameEncoding(inputs[i].type(), type))
        inputs[i] = encodedAs(record.given.empty() ? inputs[i] : record.given[i], type);
    }
    withContext(printable(record.name), [&] {
      for (interpreter.start(graph, inputs); !interpreter.isFinished(); interpreter.step())
        throwIfCancelled(stop);
    });
  }
  interpreter.setObservers({});
}

void MissingKernels::beforeOperator(const OperatorEvent& event) {
  const Node& node = event.model.graphs[event.node.graph].nodes[event.node.node];
  if (!operatorOf(node).canRun()) hooks_.beforeOperator(event);
}

}  // namespace cs
