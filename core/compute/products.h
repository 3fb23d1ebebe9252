#pragma once

#include <memory>
#include <span>

#include "core/ir/shape.h"

// Sums of products, which are all that convolutions and matrix multiplications do. They come in
// three kinds of lane: float; int16_t, summed exactly in int32_t; and double, which is exact for
// 16-bit operands. Each sum is formed in one fixed order, however the work is divided.

namespace cs {

template <class T>
using SumOf = std::conditional_t<std::is_same_v<T, int16_t>, int32_t, T>;

/// The left operand, read in place: element k of tap t of row r is data[rows[r] + taps[t] + k].
template <class T>
struct Patches {
  const T* data;
  std::span<const int64_t> rows;
  std::span<const int64_t> taps;
};

/// Where the right operand lies: element k of tap t of column c is at
/// c · columnStride + taps[t] + k · depthStride.
struct WeightLayout {
  int64_t columns = 0;
  int64_t columnStride = 0;
  Ints taps{};
  int64_t depth = 0;
  int64_t depthStride = 1;
};

/// The right operand, in panels of two vectors of columns that the inner loop reads straight
/// through. Pairs of int16_t share a lane.
template <class T>
struct PackedWeights {
  PackedWeights(const T* weights, const WeightLayout& layout);

  int64_t depth;
  int64_t panelWidth;
  int64_t panelSize;
  std::vector<T> panels;
};

/// Blocks of columns start at multiples of this, and rows of sums are padded to one.
constexpr int64_t kColumnAlignment = 32;

/// Writes the sums for `columns` columns from `firstColumn` on; row r starts at sums[r · stride].
template <class T>
void multiply(const Patches<T>& patches, const PackedWeights<T>& weights, int64_t firstColumn,
              int64_t columns, SumOf<T>* sums, int64_t stride);

/// The depthwise product: sums[r · stride + c] is the sum over t of
/// data[rows[r] + taps[t] + c] · weights[t · weightStride + c].
template <class T>
void multiplyByChannel(const Patches<T>& patches, const T* weights, int64_t weightStride,
                       int64_t columns, SumOf<T>* sums, int64_t stride);

}  // namespace cs
