#pragma once

#include "core/ops/linear/linear.h"

namespace cs {

/// Runs the plan on the call's threads. The weights are packed on first use, and again when others
/// arrive, or at each call if there is no room to keep them.
Kernel linearLoop(LinearPlan plan, LinearPath path);

}  // namespace cs
