#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// Lists how matched operators differ, and tries on the worst record whether undoing each
/// difference brings the result closer to the reference's. One that does is a fault, even where
/// coarse rounding would hide it.
void weighDifferences(const DataFlow& ours, const DataFlow& theirs,
                      const std::vector<TensorPair>& inputMatches, Comparison& comparison);

}  // namespace cs
