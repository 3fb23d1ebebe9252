#include "core/compute/fixed_point.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <array>
#include <bit>
#include <cmath>

namespace cs {
namespace {

template <int IntegerBits>
using Fixed = gemmlowp::FixedPoint<int32_t, IntegerBits>;

template <int IntegerBits>
int16_t tanhOf(int16_t x) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, IntegerBits>::FromRaw(x)).raw();
}

}  // namespace

Multiplier Multiplier::of(double real) {
  if (!std::isfinite(real)) return {};
  int exponent = 0;
  int64_t mantissa = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (std::abs(mantissa) == int64_t{1} << 31) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  return {static_cast<int32_t>(mantissa), exponent};
}

int32_t rescaleWide(int64_t x, Multiplier multiplier) {
  constexpr int64_t kLargest = int64_t{1} << 47;
  const int64_t mantissa = std::min<int64_t>((multiplier.mantissa + int64_t{0x8000}) >> 16, 0x7fff);
  const int shift = std::clamp(15 - multiplier.exponent, 1, 62);
  const int64_t product = std::clamp(x, -kLargest, kLargest) * mantissa;
  return static_cast<int32_t>(
      std::clamp<int64_t>((product + (int64_t{1} << (shift - 1))) >> shift, INT32_MIN, INT32_MAX));
}

Multiplier reciprocal(int32_t x, int integerBits) {
  const auto bits = static_cast<uint32_t>(std::max(x, 1));
  const int zeros = std::countl_zero(bits);
  const auto fraction = static_cast<int32_t>((bits << zeros) - (uint32_t{1} << 31));
  return {gemmlowp::one_over_one_plus_x_for_x_in_0_1(Fixed<0>::FromRaw(fraction)).raw(),
          zeros - integerBits};
}

Multiplier inverseSquareRoot(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  // Powers of four bring x into [2^27, 2^29), where five Newton steps from 1 converge.
  int rightShift = 11;
  for (; x >= 1 << 29; x /= 4) ++rightShift;
  const int pairs = (std::countl_zero(static_cast<uint32_t>(x)) - 1) / 2 - 1;
  rightShift -= pairs;
  const auto half =
      gemmlowp::SaturatingRoundingMultiplyByPOT<-1>(Fixed<3>::FromRaw((x << 2 * pairs) >> 1));
  const auto threeHalves = Fixed<3>::FromRaw(3 << 27);
  Fixed<3> root = Fixed<3>::One();
  for (int step = 0; step < 5; ++step) {
    root =
        gemmlowp::Rescale<3>(threeHalves * root - half * gemmlowp::Rescale<3>(root * root * root));
  }
  const auto sqrtOfHalf = Fixed<0>::FromRaw(1518500250);
  return {(root * sqrtOfHalf).raw() << std::max(0, -rightShift), -std::max(0, rightShift)};
}

int32_t expOfNegative(int32_t x) {
  return gemmlowp::exp_on_negative_values(Fixed<5>::FromRaw(std::min(x, 0))).raw();
}

int16_t logisticQ15(int16_t x) {
  return gemmlowp::logistic(gemmlowp::FixedPoint<int16_t, 3>::FromRaw(x)).raw();
}

int16_t tanhQ15(int16_t x, int integerBits) {
  constexpr std::array kByIntegerBits{tanhOf<0>, tanhOf<1>, tanhOf<2>, tanhOf<3>,
                                      tanhOf<4>, tanhOf<5>, tanhOf<6>};
  return kByIntegerBits.at(integerBits)(x);
}

}  // namespace cs
