#pragma once

#include <optional>

#include "core/ops/evaluation.h"
#include "core/ops/run_options.h"
#include "core/run/schedule.h"

namespace cs {

struct NodePlan;

/// What all runs of a model share: the order of execution, decoded constants and prepared kernels.
/// Everything is made on first use. It belongs to one thread.
class Program {
 public:
  explicit Program(ModelPtr model, RunOptions options = {});

  const Model& model() const { return *model_; }
  const ModelPtr& sharedModel() const { return model_; }
  const RunOptions& options() const { return options_; }

  /// Throws if the graph has a cycle.
  const Schedule& schedule(int32_t graph);
  /// The stored data of a tensor that no operator writes, or zeros for a state without any.
  /// Weights that only products and lookups read stay as stored.
  Value initialValue(TensorRef tensor);
  /// Throws unless the node's tensor ids are in range and fit its operator.
  NodePlan& planOf(NodeRef node);
  /// The kernel for these operands.
  const PreparedNode& prepared(NodePlan& plan, const std::vector<Value>& inputs);
  /// Throws unless a node that calls subgraphs fits them.
  void checkCalls(NodeRef node, const std::vector<Value>& inputs) const;

 private:
  struct GraphCache {
    std::optional<Schedule> schedule;
    std::vector<Value> initialValues;
    std::vector<bool> staysStored;
    std::vector<std::shared_ptr<NodePlan>> plans;
  };

  GraphCache& cacheOf(int32_t graph);
  std::shared_ptr<NodePlan> makePlan(NodeRef node) const;
  OpView viewOf(NodeRef node, const std::vector<Value>& inputs, OpView::ValueSource values) const;

  ModelPtr model_;
  RunOptions options_;
  std::vector<GraphCache> graphs_;
};

}  // namespace cs
