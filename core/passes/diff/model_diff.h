#pragma once

#include "core/passes/diff/change.h"
#include "core/passes/diff/counterparts.h"

namespace cs {

/// All that differs between two models, as far as their files tell.
struct ModelDiff {
  std::vector<GraphCounterparts> counterparts;
  /// Of the model as a whole first, and then subgraph by subgraph, in the order of the operators.
  std::vector<Change> changes;

  int64_t operatorsThatAre(Change::Kind kind) const;
  /// "2 operators removed, 1 added, 3 changed; 1 other change", or that there is no difference.
  std::string summary() const;
};

ModelDiff diffModels(const ModelFacts& before, const ModelFacts& after,
                     std::vector<GraphCounterparts> counterparts, const std::stop_token& stop = {});
inline ModelDiff diffModels(const ModelFacts& before, const ModelFacts& after,
                            const std::stop_token& stop = {}) {
  return diffModels(before, after, findCounterparts(before, after, stop), stop);
}

}  // namespace cs
