#pragma once

#include "core/ops/linear/linear.h"

// How a product is cut up to suit the caches. Any thread may take any task, in any order.

namespace cs {

/// Up to kBlockRows rows of one RowGroup.
struct RowBlock {
  size_t group;
  int64_t firstRow;
  int64_t rows;
};

/// A band of blocks times some columns.
struct LinearTask {
  size_t product;
  std::vector<RowBlock> blocks;
  int64_t firstColumn = 0;
  int64_t endColumn = 0;
  /// The columns that are summed at once, if more than a panel.
  int64_t leastWidth = 0;
  /// What the following task will read first: weights if true, and otherwise the input.
  bool fetchesWeights = false;
  /// Counted from the start of those.
  Lookahead lookahead{};
};

/// For product `index`, whose `weights` are null if it is depthwise. `input` is in its lanes.
std::vector<LinearTask> tasksFor(const LinearPlan& plan, size_t index, const PackedWeights* weights,
                                 const Value& input, int64_t threads);

}  // namespace cs
