#pragma once

#include <span>

#include "core/compute/clamp.h"
#include "core/ir/dtype.h"

// Convolutions and matrix multiplications are all sums of products. Floats are summed in their own
// type, and integers exactly, in int32_t. Each sum is formed in one fixed order, however the work
// is divided. Offsets count elements.

namespace cs {

/// One place in a filter's window.
struct Tap {
  /// From the start of a row to the elements under it.
  int64_t offset = 0;
  /// Which of the weights' taps it is.
  int64_t index = 0;
};

/// The left operand, read in place: element k of tap t of row r is at rows[r] + taps[t].offset + k.
struct Patches {
  DType dtype;
  const std::byte* data;
  std::span<const int64_t> rows;
  std::span<const Tap> taps;
};

/// Where sums go: that of row r and column c to rows[r] + c.
struct Destination {
  std::byte* data;
  const int64_t* rows;
  /// A float32 sum starts from its column's bias, and is clamped.
  const float* biases = nullptr;
  Clamp clamp{};
};

constexpr int64_t kCacheLine = 64;

/// Brings what is needed next into the cache meanwhile, `step` bytes in each pass of an inner loop.
struct Lookahead {
  uintptr_t address = 0;
  int64_t step = 0;
};

}  // namespace cs
