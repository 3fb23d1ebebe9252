#pragma once

#include <cstddef>
#include <span>

#include "core/compute/clamp.h"
#include "core/ir/dtype.h"

// Many elements into one, for pooling and reductions.

namespace cs {

/// Runs of `length` elements that start at each offset. They are float32, int8, uint8 or int16.
struct Runs {
  DType dtype;
  const std::byte* data;
  std::span<const int64_t> offsets;
  int64_t length;
};

/// Element c of the result is the sum of element c of each run, in their order. Integers are summed
/// as int32_t.
void sumByColumn(const Runs& runs, std::byte* sums);
/// Likewise the largest, in the runs' own type and clamped. NaN is passed over.
void largestByColumn(const Runs& runs, Clamp clamp, std::byte* largest);
/// The one sum of all their elements.
void sumOfAll(const Runs& runs, std::byte* sum);

}  // namespace cs
