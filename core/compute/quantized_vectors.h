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

struct ChannelRescaling {
  const int32_t* biases;
  const int32_t* mantissas;
  const int32_t* exponents;
};
/// Adds to each value its own bias, then applies its own multiplier.
void rescale(std::span<int32_t> values, const ChannelRescaling& channels);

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

/// Quantizes floats to 8 bits by their own range, as TFLite's dynamic-range kernels do, and
/// returns the scale. The zero point is subtracted again.
float quantizeByOwnRange(std::span<const float> reals, bool asymmetric, int16_t* steps);

}  // namespace cs
