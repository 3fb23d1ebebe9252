#pragma once

#include "core/compute/quantized_vectors.h"

namespace cs {

/// ADD or SUB of 8-bit operands of the result's type.
struct ByteSum {
  int32_t firstZeroPoint;
  int32_t secondZeroPoint;
  CommonScale common;
  bool subtracts;
  Multiplier toOutput;
  Narrowing narrowing;
};

/// The same bits as widen, addAtCommonScale, rescale and narrow give, in one pass.
void addBytes(const ByteSum& sum, const std::byte* a, const std::byte* b, int64_t count,
              std::byte* results);

}  // namespace cs
