#pragma once

#include <cstddef>
#include <span>

#include "core/compute/fixed_point.h"
#include "core/ir/dtype.h"

// The stages of a quantized kernel, on runs of elements: widen, compute, rescale, narrow.
// The stored type is int8, uint8, int16 or int32.

namespace cs {

/// Stored elements, less the zero point.
void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int32_t> wide);
/// For 8-bit elements.
void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int16_t> wide);

void rescale(std::span<int32_t> values, Multiplier multiplier);
/// Multiplies in float, and rounds once, with ties to even.
void rescaleInFloat(std::span<int32_t> values, float factor);

/// Brings two operands to one scale: each is shifted left by the headroom, and then rescaled.
struct CommonScale {
  int headroom;
  Multiplier first;
  Multiplier second;
};
/// Leaves a + b or a - b in `a`, at the common scale.
void addAtCommonScale(std::span<int32_t> a, const int32_t* b, const CommonScale& scale,
                      bool subtracts);
/// Leaves a · b in `a`.
void multiplyElements(std::span<int32_t> a, const int32_t* b);

/// How results are stored: with the zero point added, then clamped.
struct Narrowing {
  DType dtype;
  int32_t zeroPoint;
  int32_t lowest;
  int32_t highest;

  int32_t operator()(int32_t value) const {
    return std::min(std::max(value, lowest - zeroPoint), highest - zeroPoint) + zeroPoint;
  }
};
void narrow(std::span<const int32_t> values, const Narrowing& narrowing, std::byte* stored);

/// real = (stored - zeroPoint) · scale.
struct Encoding {
  float scale;
  int32_t zeroPoint;
};

/// For a stored type of at most 16 bits. Ties round away from zero, and NaN is stored as 0.
void quantize(std::span<const float> reals, float scale, const Narrowing& narrowing,
              std::byte* stored);
void dequantize(const std::byte* stored, DType dtype, Encoding encoding, std::span<float> reals);

/// Quantizes floats to int8 by their own range, as TFLite's dynamic-range kernels do.
Encoding quantizeByOwnRange(std::span<const float> reals, bool asymmetric, std::byte* stored);

}  // namespace cs
