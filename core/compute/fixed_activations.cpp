#include "core/compute/fixed_activations.h"

#include <cmath>

#include "core/ir/convert.h"

namespace cs {
namespace {

/// The logistic function at steps of 1/24, as Q0.16. Each sample is raised by half of what linear
/// interpolation falls short by midway to the next.
const std::array<int32_t, 256>& sigmoidSamples() {
  static const auto samples = [] {
    const auto at = [](double step) { return 65536 / (1 + std::exp(-step / 24)); };
    std::array<int32_t, 256> table{};
    for (int i = 0; i < 255; ++i) {
      const double shortfall = at(i + 0.5) - (at(i) + at(i + 1)) / 2;
      table[i] = static_cast<int32_t>(std::lround(at(i) + shortfall / 2));
    }
    table[255] = UINT16_MAX;
    return table;
  }();
  return samples;
}

/// x times the upper 16 bits of the mantissa.
int32_t product16(int32_t x, Multiplier multiplier) {
  const int32_t mantissa = saturateToInt16((multiplier.mantissa + int64_t{0x8000}) >> 16);
  return (x * mantissa + (1 << 14)) >> 15;
}

}  // namespace

template <class Real>
InterpolatedTable InterpolatedTable::sample(const Scales& scales,
                                            FunctionRef<Real(Real)> function) {
  const auto inputScale = static_cast<Real>(scales.input);
  const auto outputScale = static_cast<Real>(scales.output);
  const Real first = inputScale * static_cast<Real>(INT16_MIN - scales.inputZeroPoint);
  const Real last = inputScale * static_cast<Real>(INT16_MAX - scales.inputZeroPoint);
  const Real step = (last - first) / 512;
  const Real lowest = outputScale * INT16_MIN;
  // Products and sums are fused where compilers fuse them in TFLite.
  const Real toSteps =
      65536 / (scales.fusesOutputRange ? std::fma(outputScale, Real{INT16_MAX}, -lowest)
                                       : outputScale * INT16_MAX - lowest);
  const auto store = [](Real steps) {
    if (std::isnan(steps)) return int16_t{INT16_MIN};
    return static_cast<int16_t>(saturate(steps, {INT16_MIN, INT16_MAX}));
  };
  InterpolatedTable table;
  for (int i = 0; i < 512; ++i) {
    const Real x = std::fma(static_cast<Real>(i), step, first);
    const Real here = std::round(function(x) * toSteps);
    const Real next = function(std::fma(static_cast<Real>(i + 1), step, first));
    const Real midwayError = std::round(std::fma(next, toSteps, here) / 2) -
                             std::round(function(x + step / 2) * toSteps);
    table.samples_[i] =
        store(std::isfinite(midwayError) ? here - std::round(midwayError / 2) : here);
  }
  table.samples_[512] = store(std::round(function(last) * toSteps));
  return table;
}

template InterpolatedTable InterpolatedTable::sample(const Scales&, FunctionRef<float(float)>);
template InterpolatedTable InterpolatedTable::sample(const Scales&, FunctionRef<double(double)>);

int16_t InterpolatedTable::operator()(int16_t x) const {
  const int index = 256 + (x >> 7);
  const int slope = static_cast<int16_t>(samples_[index + 1] - samples_[index]);
  return static_cast<int16_t>(samples_[index] + ((slope * (x & 0x7f) + 64) >> 7));
}

Int16Sigmoid::Int16Sigmoid(float inputScale, bool isTanh) : isTanh_(isTanh) {
  // The input is rescaled so that 3 · 4096 stands for 1.
  const float power = std::log2(inputScale) + 12;
  if (std::abs(power) < 1e-3F) return;
  if (isTanh && std::abs(power - 1) < 1e-3F) {
    factor_ = 6;
    return;
  }
  const double factor = inputScale * 4096.0 * 3.0;
  while (std::ldexp(factor, shift_) <= INT16_MAX / 2.0 && shift_ <= 30) ++shift_;
  factor_ = saturate(std::ldexp(factor, shift_), {0, INT32_MAX});
}

int32_t Int16Sigmoid::operator()(int32_t x) const {
  const int64_t scaled = (x * factor_ + (int64_t{1} << shift_ >> 1)) >> shift_;
  // tanh(x) = 2 · logistic(2x) - 1, so tanh walks the table twice as fast.
  const int fractionBits = isTanh_ ? 8 : 9;
  const int64_t index = std::abs(scaled) >> fractionBits;
  int32_t level = isTanh_ ? 0xffff << 8 : 0x7fff << 10;
  if (index < 255) {
    const auto& samples = sigmoidSamples();
    const auto fraction = static_cast<int32_t>(std::abs(scaled) & ((1 << fractionBits) - 1));
    level = (samples[index] << fractionBits) + fraction * (samples[index + 1] - samples[index]);
  }
  if (isTanh_) return (scaled >= 0 ? level - (1 << 23) + 128 : (1 << 23) - level + 127) >> 8;
  return (scaled >= 0 ? level + 512 : (1 << 25) - level + 511) >> 10;
}

FixedHardSwish::FixedHardSwish(float inputScale, float outputScale)
    : toOutput_(Multiplier::of(inputScale / 128 / outputScale)),
      toGate_(Multiplier::of(inputScale / 128 / (3.0F / 32768))) {}

int32_t FixedHardSwish::operator()(int32_t x) const {
  const int32_t fine = saturateToInt16(int64_t{x} * 128);
  // x / 3 in Q0.15, saturated, then moved from [-1, 1] to [0, 1].
  const int exponent = std::clamp(toGate_.exponent, -31, 31);
  int32_t gate = product16(saturateToInt16(int64_t{fine} << std::max(exponent - 1, 0)), toGate_);
  gate = exponent > 0 ? saturateToInt16(int64_t{gate} * 2) : roundingShift(gate, -exponent);
  gate = (gate + (1 << 15)) >> 1;
  const int32_t product = gate * product16(fine, toOutput_) / (1 << 15);
  if (toOutput_.exponent > 0)
    return saturateToInt16(int64_t{product} << std::min(toOutput_.exponent, 31));
  return roundingShift(product, -toOutput_.exponent);
}

}  // namespace cs
