#include "core/compute/integer_sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/integer_sums.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/estimate_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// Calls `action` with the true sums of each row of a vector of columns, and their place.
template <class Stored>
HWY_INLINE void goDown(const IntegerSums& sums, const ChannelRescaling& channels, int64_t column,
                       auto lanes, const auto& action) {
  const Integers offsets = load(lanes, channels.biases + column) -
                           spread(channels.inputZeroPoint) * load(lanes, sums.weightSums + column);
  const int32_t* values = sums.values + column;
  const int64_t stride = sums.rowStride;
  Stored* output = reinterpret_cast<Stored*>(sums.output) + column;
#pragma GCC unroll 2
  for (const int64_t row : sums.outputRows) {
    action(load(lanes, values) + offsets, output + row);
    prefetchResults(output + row);
    values += stride;
  }
}

/// A row by itself has no time to gain from estimates, which take long to prepare, or to prefetch.
void requantizeRow(const IntegerSums& sums, const ChannelRescaling channels,
                   const Narrowing& range) {
  const LaneNarrowing narrowing(range);
  const int32_t* const values = sums.values;
  const int32_t* const weightSums = sums.weightSums;
  uint8_t* const output = reinterpret_cast<uint8_t*>(sums.output) + sums.outputRows[0];
  forEachVector<int32_t>(sums.columns, [&](int64_t at, auto lanes) CS_LANES {
    const LaneMultiplier rescale(load(lanes, channels.mantissas + at),
                                 load(lanes, channels.exponents + at));
    const Integers excess = spread(channels.inputZeroPoint) * load(lanes, weightSums + at);
    narrowing.store(lanes,
                    rescale(load(lanes, values + at) + load(lanes, channels.biases + at) - excess),
                    output + at);
  });
}

/// A vector of columns at a time, so that its constants stay in registers.
template <class Stored>
void requantizeTo(const IntegerSums& sums, const ChannelRescaling& channels,
                  const Narrowing& range) {
  const LaneNarrowing narrowing(range);
  forEachVector<int32_t>(sums.columns, [&](int64_t column, auto lanes) CS_LANES {
    const auto storeRescaled = [&](const auto& rescale) CS_LANES {
      goDown<Stored>(sums, channels, column, lanes, [&](Integers x, Stored* to) CS_LANES {
        narrowing.store(lanes, rescale(x), to);
      });
    };
    if (channels.factors) {
      storeRescaled([factors = load(lanes, channels.factors + column)](Integers x)
                        CS_LANES { return nearestIntegers(floatsOf(x) * factors); });
    } else {
      storeRescaled(LaneMultiplier(load(lanes, channels.mantissas + column),
                                   load(lanes, channels.exponents + column)));
    }
  });
}

void requantizeByEstimate(const IntegerSums& sums, const ChannelRescaling& channels,
                          const Narrowing& range) {
  // Three roundings of a product below 256, and three of a sum below 1024.
  const ByteEstimates estimates(range, 3 * 0x1p-16 + 3 * 0x1p-15);
  const LaneNarrowing narrowing(range);
  forEachVector<int32_t>(sums.columns, [&](int64_t column, auto lanes) CS_LANES {
    const Integers mantissas = load(lanes, channels.mantissas + column);
    const Integers exponents = hn::Max(load(lanes, channels.exponents + column), spread(-31));
    const Floats factors = floatsOf(mantissas) * powersOfTwo(exponents - spread(31));
    // Rounding twice is rounding once, after a push of half the first step away from zero.
    const Floats push =
        hn::IfThenElseZero(floatsOf(exponents) < spread(0.0F), powersOfTwo(exponents - spread(1)));
    const Floats up = spread(estimates.origin()) + push;
    const Floats down = spread(estimates.origin()) - push;
    const auto storeAll = [&](const auto& originOf) CS_LANES {
      goDown<uint8_t>(sums, channels, column, lanes, [&](Integers x, uint8_t* to) CS_LANES {
        if (!estimates.store(lanes, hn::MulAdd(floatsOf(x), factors, originOf(x)), to)) [[unlikely]]
          narrowing.store(lanes, LaneMultiplier(mantissas, exponents)(x), to);
      });
    };
    if (range.lowest >= range.zeroPoint) {
      // Negative sums are all cut off.
      storeAll([&](Integers) CS_LANES { return up; });
    } else {
      storeAll([&](Integers x) CS_LANES {
        return hn::IfThenElse(hn::RebindMask(Tag<float>(), x < spread(0)), down, up);
      });
    }
  });
}

/// Whether every multiplier is from 0 to 1, as in all but odd models.
HWY_INLINE bool onlyShrinks(const ChannelRescaling& channels, int64_t columns) {
  Integers signs = spread(0);
  forEachVector<int32_t>(columns, [&](int64_t column, auto lanes) CS_LANES {
    signs = hn::Or3(signs, load(lanes, channels.mantissas + column),
                    hn::Neg(load(lanes, channels.exponents + column)));
  });
  return hn::AllFalse(Tag<int32_t>(), signs < spread(0));
}

void requantizeSums(const IntegerSums& sums, const ChannelRescaling& channels,
                    const Narrowing& narrowing) {
  if (!channels.factors && ByteEstimates::canStore(narrowing)) {
    if (sums.outputRows.size() == 1) return requantizeRow(sums, channels, narrowing);
    if (onlyShrinks(channels, sums.columns)) return requantizeByEstimate(sums, channels, narrowing);
  }
  withStoredType(narrowing.dtype, [&]<class Stored>(Stored) CS_LANES {
    requantizeTo<std::make_unsigned_t<Stored>>(sums, channels, narrowing);
  });
}

void dequantizeSums(const IntegerSums& sums, const RealRescaling& scales) {
  const LaneClamp clamp(scales.clamp);
  for (int64_t r = 0; r < std::ssize(sums.outputRows); ++r) {
    const Encoding input = scales.inputs[r];
    const int32_t* values = sums.values + r * sums.rowStride;
    float* output = reinterpret_cast<float*>(sums.output) + sums.outputRows[r];
    forEachVector<float>(sums.columns, [&](int64_t column, auto lanes) CS_LANES {
      const Integers exact = load(lanes, values + column) -
                             spread(input.zeroPoint) * load(lanes, sums.weightSums + column);
      const Floats scale = spread(input.scale) * load(lanes, scales.weightScales + column);
      const Floats reals = floatsOf(exact) * scale;
      store(lanes, clamp(reals + load(lanes, scales.biases + column)), output + column);
    });
  }
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(requantizeSums);
HWY_EXPORT(dequantizeSums);

}  // namespace

void requantize(const IntegerSums& sums, const ChannelRescaling& channels,
                const Narrowing& narrowing) {
  HWY_DYNAMIC_DISPATCH(requantizeSums)(sums, channels, narrowing);
}

void dequantize(const IntegerSums& sums, const RealRescaling& scales) {
  HWY_DYNAMIC_DISPATCH(dequantizeSums)(sums, scales);
}

}  // namespace cs
#endif
