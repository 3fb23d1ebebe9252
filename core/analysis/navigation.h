#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

enum class Reach : uint8_t { Upstream, Downstream };

/// These operators and all that they depend on, or all that depend on them; ascending.
std::vector<NodeRef> reachableFrom(const ModelFacts& facts, int32_t graph,
                                   std::vector<NodeId> nodes, Reach reach);

/// The operators from the entry graph down that call a subgraph, outermost first.
std::vector<NodeRef> callersOf(const Model& model, int32_t graph);

/// The subgraph to enter from an operator: a WHILE's body, an IF's first branch.
std::optional<int32_t> mainSubgraphOf(const Model& model, NodeRef node);

/// The operator that computes the first computed operand, or the first reader of a result. At the
/// ends of the graph it is an input or output tensor, and past them nothing.
struct Neighbour {
  NodeId node = kNoNode;
  TensorId tensor = kNoTensor;
};
Neighbour neighbourOf(const ModelFacts& facts, NodeRef node, Reach reach);
Neighbour neighbourOf(const ModelFacts& facts, TensorRef tensor, Reach reach);

/// The next or previous of the operators that share a producer or a reader with this one.
NodeId siblingOf(const ModelFacts& facts, NodeRef node, int step);

}  // namespace cs
