#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

struct OperatorEvent {
  const Model& model;
  NodeRef node;
  /// Empty Values stand for absent operands.
  std::span<const Value> inputs;
  /// None before the operator has run.
  std::span<const Value> outputs;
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

/// A user's script that watches runs.
class Hooks : public Observer {
 public:
  /// After the last run.
  virtual void endAnalysis() = 0;
  /// Makes a hook that is running now raise an exception. Any thread may call it.
  virtual void interrupt() = 0;
};

}  // namespace cs
