#pragma once

#include <algorithm>
#include <cstdint>

// The integer arithmetic that TFLite 2.19's reference kernels are defined by. Where theirs would
// overflow, ours wraps around.

namespace cs {

/// A real factor, as mantissa · 2^(exponent - 31).
struct Multiplier {
  int32_t mantissa = 0;
  int32_t exponent = 0;

  /// Anything but a finite number gives zero.
  static Multiplier of(double real);
  Multiplier timesPowerOfTwo(int power) const { return {mantissa, exponent + power}; }
};

inline int32_t wrappingAdd(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

inline int32_t wrappingMultiply(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) * static_cast<uint32_t>(b));
}

/// a · b / 2^31, with ties rounded up.
inline int32_t highProduct(int32_t a, int32_t b) {
  return static_cast<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

/// x / 2^shift for a shift from 0 to 31, with ties rounded away from zero.
inline int32_t roundingShift(int32_t x, int32_t shift) {
  const auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  const int32_t threshold = (mask >> 1) + (x < 0 ? 1 : 0);
  return (x >> shift) + ((x & mask) > threshold ? 1 : 0);
}

/// x times the multiplier, rounded twice: after the product and after the shift.
inline int32_t rescale(int32_t x, Multiplier multiplier) {
  const int32_t shifted = x << std::clamp(multiplier.exponent, 0, 31);
  return roundingShift(highProduct(shifted, multiplier.mantissa),
                       std::clamp(-multiplier.exponent, 0, 31));
}

/// The 64-bit form, which keeps 16 bits of the mantissa and rounds once. It saturates.
int32_t rescaleWide(int64_t x, Multiplier multiplier);

/// 1 / x for a positive x with `integerBits` bits before the point.
Multiplier reciprocal(int32_t x, int integerBits);
/// 1 / sqrt(x) for a whole number x.
Multiplier inverseSquareRoot(int32_t x);

/// e^x for x <= 0 in Q5.26, as Q0.31.
int32_t expOfNegative(int32_t x);

/// The gates of integer LSTMs. Results are Q0.15; the logistic function takes Q3.12.
int16_t logisticQ15(int16_t x);
int16_t tanhQ15(int16_t x, int integerBits);

inline int16_t saturateToInt16(int64_t x) {
  return static_cast<int16_t>(std::clamp<int64_t>(x, INT16_MIN, INT16_MAX));
}

}  // namespace cs
