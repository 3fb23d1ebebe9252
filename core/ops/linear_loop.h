#pragma once

#include "core/ops/linear.h"

namespace cs {

/// Cuts the plan's products into tasks that suit the caches and can be shared among threads. The
/// weights are packed on first use, and again when others arrive.
Kernel linearLoop(LinearPlan plan, LinearPath path);

}  // namespace cs
