#pragma once

#include <cstdint>

#include "core/base/function_ref.h"

namespace cs {

/// Calls `task` with each index below `count`, on up to `threads` threads, the caller's included.
/// While the workers are busy, the caller does it all. A task's error is thrown once all are idle.
void parallelFor(int64_t count, int threads, FunctionRef<void(int64_t)> task);

/// Elementwise work is shared out in pieces of this many elements.
constexpr int64_t kPieceSize = 8192;

/// Calls `task(first, count)` on pieces of `count` items, each of which has `itemSize` elements.
void forEachRange(int64_t count, int threads, FunctionRef<void(int64_t, int64_t)> task,
                  int64_t itemSize = 1);

}  // namespace cs
