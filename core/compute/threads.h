#pragma once

#include <cstdint>

#include "core/base/function_ref.h"

namespace cs {

/// Calls `task` with each index below `count`, on up to `threads` threads, the caller's included.
/// Tasks must not throw. While the shared workers are busy, the caller does all the work itself.
void parallelFor(int64_t count, int threads, FunctionRef<void(int64_t)> task);

}  // namespace cs
