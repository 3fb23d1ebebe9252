#pragma once

#include <set>

#include "core/diagnose/check/model_check.h"
#include "core/run/observer.h"

namespace cs {

/// Finds the findings that only a run shows. Each kind is reported once for an operator.
class RunCheck : public Observer {
 public:
  /// Runs start in subgraph `entry`. On made-up inputs, nothing that a run shows is a fault.
  RunCheck(const ModelFacts& facts, int32_t entry, bool hasRealInputs,
           std::vector<Finding>& findings);

  /// Names the record in what is reported from now on.
  void setRecord(std::string name) { record_ = std::move(name); }
  void afterOperator(const OperatorEvent& event) override;
  void runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) override;
  /// `node` is where the run stopped.
  void runFailed(NodeRef node, const std::string& message);
  /// After the last run.
  void finish(bool inputsVaried);

  /// How many operators first ran before this one. Those that never ran come last.
  int64_t positionOf(NodeRef node) const;

 private:
  void checkFloats(const OperatorEvent& event, const Value& result);
  void checkSaturation(const OperatorEvent& event, const Value& result);
  void report(Finding::Kind kind, bool isFault, NodeRef node, const std::string& text);
  void reportOutput(size_t index, std::string_view text);

  const ModelFacts& facts_;
  int32_t entry_;
  bool hasRealInputs_;
  std::vector<Finding>& findings_;
  std::string record_;
  std::set<std::pair<Finding::Kind, NodeRef>> reported_;
  std::set<Finding::Kind> kindsSeen_;
  std::map<NodeRef, int64_t> positions_;
  /// The first run's outputs. One is emptied once another run gives something else.
  std::vector<Value> unchanged_;
};

}  // namespace cs
