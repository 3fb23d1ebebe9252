#include "core/compute/folds.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/folds.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// Calls `action` with the runs' data in its own type.
HWY_INLINE void withElements(const Runs& runs, const auto& action) {
  if (runs.dtype == DType::Float32) action(reinterpret_cast<const float*>(runs.data));
  if (runs.dtype == DType::Int8) action(reinterpret_cast<const int8_t*>(runs.data));
  if (runs.dtype == DType::Uint8) action(reinterpret_cast<const uint8_t*>(runs.data));
  if (runs.dtype == DType::Int16) action(reinterpret_cast<const int16_t*>(runs.data));
}

void sumColumns(const Runs& runs, std::byte* sums) {
  withElements(runs, [&]<class T>(const T* data) CS_LANES {
    using Sum = SumOf<T>;
    forEachVector<Sum>(runs.length, [&](int64_t column, auto lanes) CS_LANES {
      Vector<Sum> sum = spread(Sum{});
      for (const int64_t offset : runs.offsets) sum += loadAs<Sum>(lanes, data + offset + column);
      store(lanes, sum, reinterpret_cast<Sum*>(sums) + column);
    });
  });
}

void largestOfColumns(const Runs& runs, Clamp clamp, std::byte* results) {
  withElements(runs, [&]<class T>(const T* data) CS_LANES {
    const Vector<T> lowest = spread(static_cast<T>(clamp.lowest));
    const Vector<T> highest = spread(static_cast<T>(clamp.highest));
    forEachVector<T>(runs.length, [&](int64_t column, auto lanes) CS_LANES {
      Vector<T> largest = lowest;
      for (const int64_t offset : runs.offsets)
        largest = hn::Max(load(lanes, data + offset + column), largest);
      store(lanes, hn::Min(largest, highest), reinterpret_cast<T*>(results) + column);
    });
  });
}

void sumEverything(const Runs& runs, std::byte* result) {
  withElements(runs, [&]<class T>(const T* data) CS_LANES {
    using Sum = SumOf<T>;
    Vector<Sum> sum = spread(Sum{});
    for (const int64_t offset : runs.offsets) {
      forEachVector<Sum>(runs.length, [&](int64_t column, auto lanes) CS_LANES {
        sum += loadAs<Sum>(lanes, data + offset + column);
      });
    }
    *reinterpret_cast<Sum*>(result) = hn::GetLane(hn::SumOfLanes(Tag<Sum>(), sum));
  });
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(sumColumns);
HWY_EXPORT(largestOfColumns);
HWY_EXPORT(sumEverything);

}  // namespace

void sumByColumn(const Runs& runs, std::byte* sums) {
  HWY_DYNAMIC_DISPATCH(sumColumns)(runs, sums);
}

void largestByColumn(const Runs& runs, Clamp clamp, std::byte* largest) {
  HWY_DYNAMIC_DISPATCH(largestOfColumns)(runs, clamp, largest);
}

void sumOfAll(const Runs& runs, std::byte* sum) { HWY_DYNAMIC_DISPATCH(sumEverything)(runs, sum); }

}  // namespace cs
#endif
