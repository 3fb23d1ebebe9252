#pragma once

#include "core/ir/topology.h"
#include "core/ops/op_view.h"

namespace cs {

/// What the shape rules say about a graph before it runs.
class StaticTypes {
 public:
  struct NodeFacts {
    /// Why the node cannot be valid; empty if nothing speaks against it.
    std::string problem;
    std::vector<std::string> warnings;
    /// Whether one of them is that a result comes out otherwise than it is declared.
    bool isMisdeclared = false;
    int64_t macs = 0;
  };

  StaticTypes(const Model& model, const Graph& graph, const Topology& topology);

  /// As inferred where a rule could, and else as declared.
  const TensorType& type(TensorId tensor) const { return types_[tensor]; }
  /// False if the shape depends on an unknown dimension or rank, or on values that only a run has.
  bool isCertain(TensorId tensor) const { return isCertain_[tensor]; }
  const NodeFacts& facts(NodeId node) const { return nodes_[node]; }

 private:
  void checkSources(const Node& node, const Topology& topology);
  void infer(const Node& node, const Topology& topology, NodeFacts& facts);

  const Model& model_;
  const Graph& graph_;
  Types types_;
  std::vector<bool> isCertain_;
  std::vector<NodeFacts> nodes_;
};

}  // namespace cs
