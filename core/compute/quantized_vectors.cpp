#include "core/compute/quantized_vectors.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/quantized_vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The plain loops here are compiled once per instruction set too, and the compiler vectorises them.

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Stored, class Wide>
HWY_INLINE void widenFrom(const std::byte* bytes, int32_t zeroPoint, std::span<Wide> wide) {
  const auto* HWY_RESTRICT stored = reinterpret_cast<const Stored*>(bytes);
  Wide* HWY_RESTRICT target = wide.data();
  for (size_t i = 0; i < wide.size(); ++i)
    target[i] = static_cast<Wide>(wrappingAdd(stored[i], -zeroPoint));
}

void widenTo32(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int32_t> wide) {
  if (dtype == DType::Int8) widenFrom<int8_t>(stored, zeroPoint, wide);
  if (dtype == DType::Uint8) widenFrom<uint8_t>(stored, zeroPoint, wide);
  if (dtype == DType::Int16) widenFrom<int16_t>(stored, zeroPoint, wide);
  if (dtype == DType::Int32) widenFrom<int32_t>(stored, zeroPoint, wide);
}

void widenTo16(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int16_t> wide) {
  if (dtype == DType::Int8) widenFrom<int8_t>(stored, zeroPoint, wide);
  if (dtype == DType::Uint8) widenFrom<uint8_t>(stored, zeroPoint, wide);
}

template <class Stored>
HWY_INLINE void narrowTo(std::span<const int32_t> values, Narrowing narrowing, std::byte* bytes) {
  auto* HWY_RESTRICT stored = reinterpret_cast<Stored*>(bytes);
  const int32_t* HWY_RESTRICT source = values.data();
  for (size_t i = 0; i < values.size(); ++i) stored[i] = static_cast<Stored>(narrowing(source[i]));
}

void narrowValues(std::span<const int32_t> values, const Narrowing& narrowing, std::byte* stored) {
  if (narrowing.dtype == DType::Int16) {
    narrowTo<int16_t>(values, narrowing, stored);
  } else if (narrowing.dtype == DType::Int32) {
    narrowTo<int32_t>(values, narrowing, stored);
  } else {
    narrowTo<uint8_t>(values, narrowing, stored);
  }
}

#if HWY_TARGET != HWY_SCALAR
using Lanes32 = hn::ScalableTag<int32_t>;
using Vector32 = hn::Vec<Lanes32>;

/// rescale() of fixed_point.h, in every lane.
HWY_INLINE Vector32 rescaleLanes(Vector32 x, Vector32 mantissa, Vector32 exponent) {
  const Lanes32 d;
  const hn::Repartition<uint64_t, Lanes32> wide;
  const Vector32 zero = hn::Zero(d);
  const Vector32 one = hn::Set(d, 1);
  const Vector32 widest = hn::Set(d, 31);
  x = hn::Shl(x, hn::Min(hn::Max(exponent, zero), widest));

  const auto half = hn::Set(wide, uint64_t{1} << 30);
  const auto even = hn::Add(hn::BitCast(wide, hn::MulEven(x, mantissa)), half);
  const auto odd =
      hn::Add(hn::BitCast(wide, hn::MulEven(hn::DupOdd(x), hn::DupOdd(mantissa))), half);
  x = hn::OddEven(hn::BitCast(d, hn::ShiftLeft<1>(odd)), hn::BitCast(d, hn::ShiftRight<31>(even)));

  const Vector32 shift = hn::Min(hn::Max(hn::Neg(exponent), zero), widest);
  const Vector32 mask = hn::Sub(hn::Shl(one, shift), one);
  const Vector32 threshold = hn::Sub(hn::ShiftRight<1>(mask), hn::BroadcastSignBit(x));
  return hn::Sub(hn::Shr(x, shift), hn::VecFromMask(d, hn::Gt(hn::And(x, mask), threshold)));
}
#endif

void rescaleAll(std::span<int32_t> values, Multiplier multiplier) {
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const Lanes32 d;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    hn::StoreU(rescaleLanes(hn::LoadU(d, &values[i]), hn::Set(d, multiplier.mantissa),
                            hn::Set(d, multiplier.exponent)),
               d, &values[i]);
  }
#endif
  for (; i < values.size(); ++i) values[i] = rescale(values[i], multiplier);
}

void rescaleChannels(std::span<int32_t> values, const ChannelRescaling& channels) {
  const auto [biases, mantissas, exponents] = channels;
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const Lanes32 d;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    const Vector32 biased = hn::Add(hn::LoadU(d, &values[i]), hn::LoadU(d, biases + i));
    hn::StoreU(rescaleLanes(biased, hn::LoadU(d, mantissas + i), hn::LoadU(d, exponents + i)), d,
               &values[i]);
  }
#endif
  for (; i < values.size(); ++i) {
    values[i] = rescale(wrappingAdd(values[i], biases[i]), {mantissas[i], exponents[i]});
  }
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(widenTo32);
HWY_EXPORT(widenTo16);
HWY_EXPORT(narrowValues);
HWY_EXPORT(rescaleAll);
HWY_EXPORT(rescaleChannels);

}  // namespace

void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int32_t> wide) {
  HWY_DYNAMIC_DISPATCH(widenTo32)(stored, dtype, zeroPoint, wide);
}

void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int16_t> wide) {
  HWY_DYNAMIC_DISPATCH(widenTo16)(stored, dtype, zeroPoint, wide);
}

void rescale(std::span<int32_t> values, Multiplier multiplier) {
  HWY_DYNAMIC_DISPATCH(rescaleAll)(values, multiplier);
}

void rescale(std::span<int32_t> values, const ChannelRescaling& channels) {
  HWY_DYNAMIC_DISPATCH(rescaleChannels)(values, channels);
}

void narrow(std::span<const int32_t> values, const Narrowing& narrowing, std::byte* stored) {
  HWY_DYNAMIC_DISPATCH(narrowValues)(values, narrowing, stored);
}

float quantizeByOwnRange(std::span<const float> reals, bool asymmetric, int16_t* steps) {
  float lowest = 0;
  float highest = 0;
  bool isFinite = true;
  for (const float real : reals) {
    lowest = std::min(lowest, real);
    highest = std::max(highest, real);
    isFinite &= std::isfinite(real);
  }
  const float reach = std::max(-lowest, highest);
  const double exactScale = (double{highest} - lowest) / 255;
  const float scale = asymmetric ? static_cast<float>(exactScale) : reach / 127;
  const float inverse = asymmetric ? 1 / scale : 127 / reach;
  if (!isFinite || !std::isfinite(inverse)) {
    std::fill_n(steps, reals.size(), 0);
    return isFinite ? 1 : NAN;
  }
  const auto zeroPoint =
      static_cast<float>(asymmetric ? std::round(-128 - lowest / exactScale) : 0);
  for (const float real : reals) {
    const float step = std::clamp(std::round(zeroPoint + real * inverse), -128.0F, 127.0F);
    *steps++ = static_cast<int16_t>(step - zeroPoint);
  }
  return scale;
}

}  // namespace cs
#endif
