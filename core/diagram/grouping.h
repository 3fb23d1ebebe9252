#pragma once

#include <string>
#include <vector>

#include "core/analysis/model_facts.h"

namespace cs {

/// Operators that are consecutive in a topological order, so that folding them makes no cycle.
struct Group {
  std::string name;
  /// With the names of the groups around it. It stays the same when the model is edited.
  std::string path;
  int32_t first = 0;
  int32_t end = 0;
  int32_t parent = -1;
  int32_t depth = 0;

  int32_t size() const { return end - first; }
};

struct Grouping {
  std::vector<NodeId> order;
  /// Ranges of `order`, each before those inside it. Parents and depths are not set.
  std::vector<Group> groups;
};

/// Both take the operators in a topological order.
/// Groups by names such as block3/attn/q, reordering to keep each group together.
Grouping groupByName(const ModelFacts& facts, int32_t graph, const std::vector<NodeId>& order);
/// Groups sequences of operators that repeat back to back, as the layers of a transformer do.
Grouping groupByRepetition(const ModelFacts& facts, int32_t graph,
                           const std::vector<NodeId>& order);

}  // namespace cs
