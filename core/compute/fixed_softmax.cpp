#include "core/compute/fixed_softmax.h"

#include <bit>
#include <cmath>

namespace cs {
namespace {

struct Tables {
  /// e^x on [-10, 0].
  InterpolatedTable exponential;
  /// 1 / (1 + x) on [0, 1].
  InterpolatedTable inverse;
};

template <class Real>
Tables sampleTables() {
  return {InterpolatedTable::sample<Real>({10.0F / 65535, INT16_MAX, 2.0F / 65535},
                                          [](Real x) { return std::exp(x); }),
          InterpolatedTable::sample<Real>({1.0F / 65535, INT16_MIN, 2.0F / 65535},
                                          [](Real x) { return 1 / (1 + x); })};
}

}  // namespace

Softmax8::Softmax8(float inputScale, float beta) {
  const double factor = std::ldexp(double{beta} * inputScale, 26);
  const Multiplier toExponent = Multiplier::of(std::min<double>(factor, INT32_MAX));
  const double furthest = std::ldexp(31, 26 - toExponent.exponent);
  for (int distance = 0; distance < 256; ++distance) {
    const bool inRange = distance <= furthest;
    exponents_[distance] = inRange ? rescale(-distance, toExponent) : INT32_MIN;
    exponentials_[distance] = inRange ? expOfNegative(exponents_[distance]) : 0;
  }
}

int32_t Softmax8::sumOfExponentials(std::span<int32_t> row) const {
  const int32_t largest = std::ranges::max(row);
  int64_t sum = 0;
  for (int32_t& x : row) {
    x = largest - x;
    sum += roundingShift(exponentials_[x], 12);
  }
  return static_cast<int32_t>(std::min<int64_t>(sum, INT32_MAX));
}

void Softmax8::softmax(std::span<int32_t> row, int outputBits) const {
  const Multiplier share = reciprocal(sumOfExponentials(row), 12).timesPowerOfTwo(outputBits - 31);
  for (int32_t& x : row) x = share.exponent < -31 ? 0 : rescale(exponentials_[x], share);
}

void Softmax8::logSoftmax(std::span<int32_t> row) const {
  // TFLite's rational approximation of the logarithm is within a millionth of an output step.
  const int64_t logOfSum =
      std::llround(std::ldexp(std::log(std::ldexp(sumOfExponentials(row), -19)), 26));
  for (int32_t& x : row) {
    x = roundingShift(static_cast<int32_t>(std::max<int64_t>(exponents_[x] - logOfSum, INT32_MIN)),
                      22);
  }
}

void softmax16(std::span<int32_t> row, float inputScale, float beta, bool followsMicro) {
  static const Tables ofTflite = sampleTables<double>();
  static const Tables ofMicro = sampleTables<float>();
  const auto& [exponential, inverse] = followsMicro ? ofMicro : ofTflite;

  const double step = followsMicro ? double{inputScale} * beta : inputScale * beta;
  const Multiplier toTable = Multiplier::of(step / (10.0 / 65535));
  const int32_t largest = std::ranges::max(row);
  int64_t sum = 0;
  for (int32_t& x : row) {
    x = exponential(saturateToInt16(int64_t{rescale(x - largest, toTable)} + INT16_MAX));
    sum += x;
  }
  sum = std::clamp<int64_t>(sum, 2, INT32_MAX);
  const int shift = std::bit_width(static_cast<uint32_t>(sum)) - 1;
  const int64_t normalized = ((sum << (30 - shift)) + (1 << 13)) >> 14;
  const int64_t share = inverse(saturateToInt16(normalized - (3 << 15)));
  for (int32_t& x : row)
    x = static_cast<int32_t>((x * share + (int64_t{1} << (shift - 1))) >> shift);
}

}  // namespace cs
