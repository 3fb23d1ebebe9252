#pragma once

#include "core/compute/clamp.h"
#include "core/compute/quantized_vectors.h"

// From the integer sums of a product to its results. Arrays have one entry for each column.

namespace cs {

/// The products were of stored inputs, so a sum exceeds the true one by the input's zero point
/// times the sum of its weights.
struct IntegerSums {
  const int32_t* values;
  int64_t rowStride;
  int64_t columns;
  const int32_t* weightSums;
  /// The result of row r and column c is element outputRows[r] + c of the output.
  std::byte* output;
  std::span<const int64_t> outputRows;
};

struct ChannelRescaling {
  int32_t inputZeroPoint;
  const int32_t* biases;
  const int32_t* mantissas;
  const int32_t* exponents;
  /// If given, a sum is multiplied by this in float and rounded once, in place of the multiplier.
  const float* factors = nullptr;
};

/// Adds the bias, rescales and narrows.
void requantize(const IntegerSums& sums, const ChannelRescaling& channels,
                const Narrowing& narrowing);

struct RealRescaling {
  /// One for each row.
  const Encoding* inputs;
  const float* weightScales;
  const float* biases;
  Clamp clamp;
};

/// Stores the real numbers that the sums stand for, with the bias added, as float32.
void dequantize(const IntegerSums& sums, const RealRescaling& scales);

}  // namespace cs
