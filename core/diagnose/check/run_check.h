#pragma once

#include <set>

#include "core/diagnose/check/value_paths.h"
#include "core/run/observer.h"

namespace cs {

/// Finds what only a run shows, on one record. Each kind is reported once for an operator.
class RunCheck : public Observer {
 public:
  /// The run starts in subgraph `entry`. `paths` has one for each subgraph.
  RunCheck(const ModelFacts& facts, const std::vector<ValuePaths>& paths, int32_t entry)
      : facts_(facts), paths_(paths), entry_(entry) {}

  void afterOperator(const OperatorEvent& event) override;
  void runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) override;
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
  void report(Finding finding);
  void reportOutput(size_t index, std::string_view text);

  const ModelFacts& facts_;
  const std::vector<ValuePaths>& paths_;
  int32_t entry_;
  /// Whether a NaN has got past all that could have left it out.
  bool isNanUsed_ = false;
  std::vector<Finding> findings_;
  std::set<std::pair<Finding::Kind, NodeRef>> reported_;
  std::set<Finding::Kind> kindsSeen_;
  std::set<NodeRef> hasRun_;
  std::vector<NodeRef> order_;
};

}  // namespace cs
