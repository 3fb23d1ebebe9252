#include "core/compute/byte_sums.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/byte_sums.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/estimate_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

HWY_INLINE double realOf(Multiplier multiplier) {
  return std::ldexp(multiplier.mantissa, std::max(multiplier.exponent, -31) - 31);
}

template <class Stored>
void addStored(const ByteSum& sum, const Stored* a, const Stored* b, int64_t count,
               uint8_t* results) {
  const double unit = realOf(sum.toOutput);
  const double headroom = 1 << sum.common.headroom;
  const double first = realOf(sum.common.first) * headroom * unit;
  const double second = realOf(sum.common.second) * headroom * unit * (sum.subtracts ? -1 : 1);
  // Five roundings in float, of numbers below `reach`, and those of the exact path, which come to
  // less than three units of the common scale.
  const double reach = 1024 + 512 * (std::abs(first) + std::abs(second));
  const bool isTame = ByteEstimates::canStore(sum.narrowing) && sum.toOutput.exponent < 0 &&
                      std::max(std::abs(sum.firstZeroPoint), std::abs(sum.secondZeroPoint)) < 256;
  const ByteEstimates estimates(sum.narrowing,
                                isTame ? 5 * reach * 0x1p-24 + 3 * std::abs(unit) : 1);
  const Floats firstFactor = spread(static_cast<float>(first));
  const Floats secondFactor = spread(static_cast<float>(second));
  const Floats origin = spread(static_cast<float>(estimates.origin() - first * sum.firstZeroPoint -
                                                  second * sum.secondZeroPoint));

  const LaneMultiplier rescaleFirst(sum.common.first);
  const LaneMultiplier rescaleSecond(sum.common.second);
  const LaneMultiplier toOutput(sum.toOutput);
  const LaneNarrowing narrowing(sum.narrowing);
  forEachVector<int32_t>(count, [&](int64_t i, auto lanes) CS_LANES {
    prefetchResults(results + i);
    Integers x = loadAs<int32_t>(lanes, a + i);
    Integers y = loadAs<int32_t>(lanes, b + i);
    const Floats estimate =
        hn::MulAdd(floatsOf(x), firstFactor, hn::MulAdd(floatsOf(y), secondFactor, origin));
    if (estimates.store(lanes, estimate, results + i)) [[likely]]
      return;
    x = rescaleFirst(hn::ShiftLeftSame(x - spread(sum.firstZeroPoint), sum.common.headroom));
    y = rescaleSecond(hn::ShiftLeftSame(y - spread(sum.secondZeroPoint), sum.common.headroom));
    narrowing.store(lanes, toOutput(sum.subtracts ? x - y : x + y), results + i);
  });
}

void addEitherType(const ByteSum& sum, const std::byte* a, const std::byte* b, int64_t count,
                   std::byte* results) {
  const auto add = [&]<class Stored>(Stored) CS_LANES {
    addStored(sum, reinterpret_cast<const Stored*>(a), reinterpret_cast<const Stored*>(b), count,
              reinterpret_cast<uint8_t*>(results));
  };
  sum.narrowing.dtype == DType::Int8 ? add(int8_t{}) : add(uint8_t{});
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(addEitherType);

}  // namespace

void addBytes(const ByteSum& sum, const std::byte* a, const std::byte* b, int64_t count,
              std::byte* results) {
  HWY_DYNAMIC_DISPATCH(addEitherType)(sum, a, b, count, results);
}

}  // namespace cs
#endif
