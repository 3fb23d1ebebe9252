#pragma once

#include <optional>

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

class Generation;

/// What an observer may ask for, beyond watching.
struct Intervention {
  /// One for each of the operator's outputs, or none. Before the operator, they stand in for its
  /// kernel. After it, those that are not empty replace its results.
  std::vector<Value> outputs;
  /// Why the debugger should pause here. A run with nobody stepping goes on.
  std::optional<std::string> pause;
};

/// Applies what was asked for after an operator.
inline void replaceOutputs(std::vector<Value>& outputs, const Intervention& intervention) {
  for (size_t i = 0; i < std::min(outputs.size(), intervention.outputs.size()); ++i) {
    if (intervention.outputs[i]) outputs[i] = intervention.outputs[i];
  }
}

struct OperatorEvent {
  const Model& model;
  NodeRef node;
  /// Empty Values stand for absent operands.
  std::span<const Value> inputs;
  /// None before the operator has run.
  std::span<const Value> outputs;
  Intervention& intervention;
  /// For keeping the model beyond the event.
  const ModelPtr& sharedModel;
  /// Null unless the run is a turn of one.
  const Generation* generation = nullptr;
};

/// Watches a run. An operator with subgraphs has theirs between its two events. If a method
/// throws, the step fails and can be taken again.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void runStarted(const Model& /*model*/, int32_t /*graph*/,
                          std::span<const Value> /*inputs*/) {}
  virtual void beforeOperator(const OperatorEvent& /*event*/) {}
  virtual void afterOperator(const OperatorEvent& /*event*/) {}
  virtual void runFinished(const Model& /*model*/, int32_t /*graph*/,
                           std::span<const Value> /*outputs*/) {}
};

/// A number that a script gives an operator.
struct Published {
  std::string name;
  NodeRef node;
  double number;
};

/// A user's script that watches runs.
class Hooks : public Observer {
 public:
  /// After the last run.
  virtual void endAnalysis() = 0;
  /// Makes a hook that is running now raise an exception. Any thread may call it.
  virtual void interrupt() = 0;
  /// Since the last call.
  virtual std::vector<Published> takePublished() { return {}; }
};

}  // namespace cs
