#pragma once

#include "core/ops/linear/linear.h"

// One row of bytes uses each weight once. Packed for 16-bit products, the weights would take twice
// the cache, so this reads them where they lie.

namespace cs {

/// For a plan on the narrow path.
bool suitsRowLoop(const LinearPlan& plan, const TensorType& weights);
Kernel rowLoop(LinearPlan plan);

}  // namespace cs
