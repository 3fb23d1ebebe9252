#pragma once

#include <set>

#include "core/diagnose/check/model_check.h"
#include "core/run/observer.h"

namespace cs {

/// Finds what only a run shows, on one record. Each kind is reported once for an operator.
class RunCheck : public Observer {
 public:
  /// The run starts in subgraph `entry`. On made-up inputs, nothing that it shows is a fault.
  RunCheck(const ModelFacts& facts, int32_t entry, bool hasRealInputs, std::string record = {})
      : facts_(facts), entry_(entry), hasRealInputs_(hasRealInputs), record_(std::move(record)) {}

  void afterOperator(const OperatorEvent& event) override;
  /// `node` is where the run stopped.
  void runFailed(NodeRef node, const std::string& message);
  /// `unchanged` has the outputs that were the same for every record, and empty values for the
  /// rest.
  void checkOutputs(const std::vector<Value>& unchanged, bool inputsVaried);

  const std::vector<Finding>& findings() const { return findings_; }
  /// The operators that ran, in the order in which each first did.
  const std::vector<NodeRef>& order() const { return order_; }

 private:
  void checkFloats(const OperatorEvent& event, const Value& result);
  void checkSaturation(const OperatorEvent& event, const Value& result);
  void report(Finding::Kind kind, bool isFault, NodeRef node, const std::string& text);
  void reportOutput(size_t index, std::string_view text);

  const ModelFacts& facts_;
  int32_t entry_;
  bool hasRealInputs_;
  std::string record_;
  std::vector<Finding> findings_;
  std::set<std::pair<Finding::Kind, NodeRef>> reported_;
  std::set<Finding::Kind> kindsSeen_;
  std::set<NodeRef> hasRun_;
  std::vector<NodeRef> order_;
};

}  // namespace cs
