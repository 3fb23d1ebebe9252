#pragma once

#include "core/analysis/model_facts.h"
#include "core/quantize/sensitivity.h"

// Which operators to compute more precisely than the rest.

namespace cs {

/// Shares of a graph's multiply-adds, and of the elements that it computes.
struct Work {
  double macs = 0;
  double elements = 0;

  bool fitsIn(Work budget) const { return macs <= budget.macs && elements <= budget.elements; }
};

/// By operator.
std::vector<Work> workOf(const ModelFacts& facts, int32_t graph);

/// Sets of operators to raise, one after the other. Each gains most for its work, were the noises
/// of the sites to add up, and all together fit the budget. `rest` is the noise that no site makes.
std::vector<std::vector<NodeId>> planRaising(const std::vector<RoundingSite>& sites,
                                             const Noises& rest, const std::vector<Work>& work,
                                             Work budget);

/// The operators that join the parts of outputs, with the reshaping after them.
std::vector<NodeId> outputJoins(const Graph& graph);
/// The operators that shift and scale inputs by constants.
std::vector<NodeId> inputNormalizers(const Graph& graph);

}  // namespace cs
