#pragma once

#include "core/analysis/model_facts.h"
#include "core/passes/edit_log.h"

// Which subgraphs and operators of one model are which of another. Nothing is run.

namespace cs {

struct GraphCounterparts {
  int32_t before;
  int32_t after;
  /// By operator before: the one after, or kNoNode.
  std::vector<NodeId> nodes;
};

/// By weights, names and neighbours, as docs/passes.md tells.
std::vector<GraphCounterparts> findCounterparts(const ModelFacts& before, const ModelFacts& after,
                                                const std::stop_token& stop = {});
/// For two versions of a model, between which these logs lead.
std::vector<GraphCounterparts> counterpartsIn(const std::vector<EditLog>& logs);

}  // namespace cs
