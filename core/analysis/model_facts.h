#pragma once

#include <optional>
#include <stop_token>

#include "core/analysis/finding.h"
#include "core/ops/static_types.h"

namespace cs {

struct Cost {
  /// Elements of constant operands, but for integers that steer, such as axes and shapes.
  int64_t parameters = 0;
  int64_t macs = 0;
  /// Of constants as stored, and of results.
  int64_t bytes = 0;

  Cost& operator+=(const Cost& other);
};

/// The name of an operator of the original file; empty if it has none.
std::string_view nameOfOrigin(const Model& model, uint32_t origin);

/// A model with all that can be said about it without running it. Immutable.
class ModelFacts {
 public:
  explicit ModelFacts(ModelPtr model, const std::stop_token& stop = {});

  const Model& model() const { return *model_; }
  const ModelPtr& sharedModel() const { return model_; }
  const Graph& graph(int32_t index) const { return model_->graphs[index]; }
  const Node& node(NodeRef node) const { return graph(node.graph).nodes[node.node]; }
  const Topology& topology(int32_t graph) const { return topologies_[graph]; }
  const StaticTypes& types(int32_t graph) const { return types_[graph]; }

  /// The type to show: -1 for unknown dimensions, and inferred where the file has no shape.
  TensorType shownType(TensorRef tensor) const;
  /// Neither an input, a variable nor computed.
  bool isConstant(TensorRef tensor) const;

  /// Whether it is no parameter: an index to all that read it, or a plain wide integer, as in the
  /// arithmetic on shapes.
  bool steers(TensorRef tensor) const;

  /// What makes the model invalid, and oddities that a run gets past.
  const std::vector<Finding>& problems() const { return problems_; }
  const std::vector<Finding>& warnings() const { return warnings_; }

  Cost cost(NodeRef node) const;
  /// Over all subgraphs, with data that several operators or signatures share counted once.
  Cost totalCost() const;
  /// By operator name, over all subgraphs.
  std::map<std::string, int64_t> operatorCounts() const;

 private:
  void noteInvalid(std::string reason, std::optional<NodeRef> node = {});
  void warn(std::string reason, std::optional<NodeRef> node = {},
            Finding::Kind kind = Finding::Kind::Oddity);
  void checkGraph(int32_t index);
  void checkSignatures();
  void checkRecursion();
  Cost constantCost(TensorRef tensor) const;
  Cost workCost(NodeRef node) const;

  ModelPtr model_;
  std::vector<Topology> topologies_;
  std::vector<StaticTypes> types_;
  /// By graph and tensor.
  std::vector<std::vector<bool>> holdsNumbers_;
  std::vector<Finding> problems_;
  std::vector<Finding> warnings_;
};

using FactsPtr = std::shared_ptr<const ModelFacts>;

}  // namespace cs
