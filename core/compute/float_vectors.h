#pragma once

#include <cstdint>
#include <span>

#include "core/compute/clamp.h"

// Elementwise float32 arithmetic. An element's result does not depend on its place in a vector.

namespace cs {

enum class Binary : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  SquaredDifference,
  Maximum,
  Minimum,
  /// a, times b where it is negative.
  Prelu,
};

struct OperandRows {
  const float* data;
  int64_t rowStep;
  /// Otherwise one element serves the whole row.
  bool moves;
};

/// Writes `rows` rows of `length` results, one after the other.
void combine(Binary operation, OperandRows a, OperandRows b, int64_t rows, int64_t length,
             Clamp clamp, float* results);

enum class Unary : uint8_t {
  Identity,
  Sqrt,
  Rsqrt,
  Exp,
  Logistic,
  Tanh,
  Elu,
  Gelu,
  TanhGelu,
  HardSwish,
};

/// Within a few units in the last place of <cmath>, with the same NaNs and infinities. The
/// results may take the place of the operand.
void apply(Unary function, std::span<const float> reals, Clamp clamp, float* results);

/// Of beta times the row, which is not empty.
void softmax(std::span<const float> row, float beta, float* results);
void logSoftmax(std::span<const float> row, float* results);

}  // namespace cs
