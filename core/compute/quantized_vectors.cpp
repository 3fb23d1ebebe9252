#include "core/compute/quantized_vectors.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/quantized_vectors.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

template <class Wide, class Stored>
HWY_INLINE void widenFrom(const std::byte* bytes, int32_t zeroPoint, std::span<Wide> wide) {
  const auto* stored = reinterpret_cast<const Stored*>(bytes);
  const Vector<Wide> zero = spread(static_cast<Wide>(zeroPoint));
  forEachVector<Wide>(std::ssize(wide), [=](int64_t i, auto lanes) CS_LANES {
    store(lanes, loadAs<Wide>(lanes, stored + i) - zero, &wide[i]);
  });
}

void widenTo32(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int32_t> wide) {
  withStoredType(dtype, [&]<class Stored>(Stored)
                            CS_LANES { widenFrom<int32_t, Stored>(stored, zeroPoint, wide); });
}

void widenTo16(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int16_t> wide) {
  if (dtype == DType::Int8) widenFrom<int16_t, int8_t>(stored, zeroPoint, wide);
  if (dtype == DType::Uint8) widenFrom<int16_t, uint8_t>(stored, zeroPoint, wide);
}

/// Replaces the vector at each index i by `function(vector, i, lanes)`.
HWY_INLINE void update(std::span<int32_t> values, auto function) {
  forEachVector<int32_t>(std::ssize(values), [=](int64_t i, auto lanes) CS_LANES {
    store(lanes, function(load(lanes, &values[i]), i, lanes), &values[i]);
  });
}

void rescaleTwice(std::span<int32_t> values, Multiplier multiplier) {
  const LaneMultiplier rescale(multiplier);
  update(values, [=](Integers x, int64_t, auto) CS_LANES { return rescale(x); });
}

void rescaleOnce(std::span<int32_t> values, float factor) {
  update(values, [=](Integers x, int64_t, auto)
                     CS_LANES { return nearestIntegers(floatsOf(x) * spread(factor)); });
}

void addRuns(std::span<int32_t> a, const int32_t* b, const CommonScale& scale, bool subtracts) {
  const LaneMultiplier first(scale.first);
  const LaneMultiplier second(scale.second);
  update(a, [=, headroom = scale.headroom](Integers x, int64_t i, auto lanes) CS_LANES {
    x = first(hn::ShiftLeftSame(x, headroom));
    const Integers y = second(hn::ShiftLeftSame(load(lanes, b + i), headroom));
    return subtracts ? x - y : x + y;
  });
}

void multiplyRuns(std::span<int32_t> a, const int32_t* b) {
  update(a, [=](Integers x, int64_t i, auto lanes) CS_LANES { return x * load(lanes, b + i); });
}

/// Stores `function(i, lanes)` at each index i.
HWY_INLINE void storeNarrowed(int64_t count, const Narrowing& range, std::byte* bytes,
                              auto function) {
  withStoredType(range.dtype, [&]<class Stored>(Stored) CS_LANES {
    const LaneNarrowing narrowing(range);
    forEachVector<int32_t>(count, [=](int64_t i, auto lanes) CS_LANES {
      narrowing.store(lanes, function(i, lanes), reinterpret_cast<Stored*>(bytes) + i);
    });
  });
}

void narrowValues(std::span<const int32_t> values, const Narrowing& narrowing, std::byte* stored) {
  storeNarrowed(std::ssize(values), narrowing, stored,
                [=](int64_t i, auto lanes) CS_LANES { return load(lanes, &values[i]); });
}

/// As std::round. The addend is the float below a half, since 0.49999997 + 0.5 rounds up to 1.
HWY_INLINE Integers roundAwayFromZero(Floats x) {
  return nearestIntegers(hn::Trunc(x + hn::CopySignToAbs(spread(0x1.fffffep-2F), x)));
}

void quantizeReals(std::span<const float> reals, float scale, const Narrowing& narrowing,
                   std::byte* stored) {
  const Floats ofNan = spread(static_cast<float>(-narrowing.zeroPoint));
  storeNarrowed(std::ssize(reals), narrowing, stored, [=](int64_t i, auto lanes) CS_LANES {
    const Floats x = load(lanes, &reals[i]);
    const Floats steps = hn::IfThenZeroElse(x == spread(0.0F), x / spread(scale));
    return roundAwayFromZero(hn::IfThenElse(hn::IsNaN(steps), ofNan, steps));
  });
}

void dequantizeStored(const std::byte* bytes, DType dtype, Encoding encoding,
                      std::span<float> reals) {
  withStoredType(dtype, [&]<class Stored>(Stored) CS_LANES {
    forEachVector<float>(std::ssize(reals), [=](int64_t i, auto lanes) CS_LANES {
      const Integers steps = loadAs<int32_t>(lanes, reinterpret_cast<const Stored*>(bytes) + i) -
                             spread(encoding.zeroPoint);
      store(lanes, floatsOf(steps) * spread(encoding.scale), &reals[i]);
    });
  });
}

/// With zero included. The highest is NaN unless all are finite.
HWY_INLINE Clamp rangeOf(std::span<const float> reals) {
  Floats lowest = spread(0.0F);
  Floats highest = lowest;
  Floats zeroIfFinite = lowest;
  forEachVector<float>(std::ssize(reals), [&](int64_t i, auto lanes) CS_LANES {
    const Floats x = load(lanes, &reals[i]);
    lowest = hn::Min(lowest, x);
    highest = hn::Max(highest, x);
    zeroIfFinite = hn::MulAdd(x, spread(0.0F), zeroIfFinite);
  });
  const Tag<float> d;
  return {hn::GetLane(hn::MinOfLanes(d, lowest)),
          hn::GetLane(hn::MaxOfLanes(d, highest) + hn::SumOfLanes(d, zeroIfFinite))};
}

Encoding quantizeByRange(std::span<const float> reals, bool asymmetric, std::byte* stored) {
  const auto [lowest, highest] = rangeOf(reals);
  const float reach = std::max(-lowest, highest);
  const double exactScale = (double{highest} - lowest) / 255;
  const float scale = asymmetric ? static_cast<float>(exactScale) : reach / 127;
  const float inverse = asymmetric ? 1 / scale : 127 / reach;
  if (std::isnan(highest) || !std::isfinite(inverse)) {
    std::fill_n(stored, reals.size(), std::byte{});
    return {std::isnan(highest) ? NAN : 1, 0};
  }
  const auto zeroPoint =
      static_cast<float>(asymmetric ? std::round(-128 - lowest / exactScale) : 0);
  storeNarrowed(
      std::ssize(reals), {DType::Int8, 0, -128, 127}, stored, [=](int64_t i, auto lanes) CS_LANES {
        return roundAwayFromZero(spread(zeroPoint) + load(lanes, &reals[i]) * spread(inverse));
      });
  return {scale, static_cast<int32_t>(zeroPoint)};
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(widenTo32);
HWY_EXPORT(widenTo16);
HWY_EXPORT(rescaleTwice);
HWY_EXPORT(rescaleOnce);
HWY_EXPORT(addRuns);
HWY_EXPORT(multiplyRuns);
HWY_EXPORT(narrowValues);
HWY_EXPORT(quantizeReals);
HWY_EXPORT(dequantizeStored);
HWY_EXPORT(quantizeByRange);

}  // namespace

void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int32_t> wide) {
  HWY_DYNAMIC_DISPATCH(widenTo32)(stored, dtype, zeroPoint, wide);
}

void widen(const std::byte* stored, DType dtype, int32_t zeroPoint, std::span<int16_t> wide) {
  HWY_DYNAMIC_DISPATCH(widenTo16)(stored, dtype, zeroPoint, wide);
}

void rescale(std::span<int32_t> values, Multiplier multiplier) {
  HWY_DYNAMIC_DISPATCH(rescaleTwice)(values, multiplier);
}

void rescaleInFloat(std::span<int32_t> values, float factor) {
  HWY_DYNAMIC_DISPATCH(rescaleOnce)(values, factor);
}

void addAtCommonScale(std::span<int32_t> a, const int32_t* b, const CommonScale& scale,
                      bool subtracts) {
  HWY_DYNAMIC_DISPATCH(addRuns)(a, b, scale, subtracts);
}

void multiplyElements(std::span<int32_t> a, const int32_t* b) {
  HWY_DYNAMIC_DISPATCH(multiplyRuns)(a, b);
}

void narrow(std::span<const int32_t> values, const Narrowing& narrowing, std::byte* stored) {
  HWY_DYNAMIC_DISPATCH(narrowValues)(values, narrowing, stored);
}

void quantize(std::span<const float> reals, float scale, const Narrowing& narrowing,
              std::byte* stored) {
  HWY_DYNAMIC_DISPATCH(quantizeReals)(reals, scale, narrowing, stored);
}

void dequantize(const std::byte* stored, DType dtype, Encoding encoding, std::span<float> reals) {
  HWY_DYNAMIC_DISPATCH(dequantizeStored)(stored, dtype, encoding, reals);
}

Encoding quantizeByOwnRange(std::span<const float> reals, bool asymmetric, std::byte* stored) {
  return HWY_DYNAMIC_DISPATCH(quantizeByRange)(reals, asymmetric, stored);
}

}  // namespace cs
#endif
