#include "core/compute/products.h"

#include <algorithm>
#include <cstring>
#include <tuple>

// Highway includes this file once per instruction set, and dispatches only plain functions. So one
// such function hands out the templates' instances.
#ifndef CS_PRODUCT_ROUTINES
#define CS_PRODUCT_ROUTINES
namespace cs {
template <class T>
struct ProductRoutine {
  int64_t panelWidth;
  decltype(&multiply<T>) dense;
  decltype(&multiplyByChannel<T>) byChannel;
};
using ProductRoutines =
    std::tuple<ProductRoutine<float>, ProductRoutine<int16_t>, ProductRoutine<double>>;
}  // namespace cs
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Elements of T in one lane of sums.
template <class T>
constexpr int64_t kPerLane = std::is_same_v<T, int16_t> ? 2 : 1;

template <class T>
using Tag = hn::CappedTag<SumOf<T>, kColumnAlignment / 2>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

/// sum + a · b; for int16_t, both products of a pair.
template <class T>
HWY_INLINE Vector<T> accumulate(Vector<T> a, Vector<T> b, Vector<T> sum) {
  if constexpr (kPerLane<T> == 1) {
    return hn::MulAdd(a, b, sum);
  } else {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](Vector<T> v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
    return sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
    const hn::Repartition<int16_t, Tag<T>> pairs;
    Vector<T> spill = hn::Zero(Tag<T>());
    const Vector<T> rest = hn::ReorderWidenMulAccumulate(
        Tag<T>(), hn::BitCast(pairs, a), hn::BitCast(pairs, b), hn::Zero(Tag<T>()), spill);
    return hn::Add(sum, hn::RearrangeToOddPlusEven(rest, spill));
#endif
  }
}

/// One lane's worth of a row against one step of a panel. `Count` elements are read from the row.
template <class T, int Rows, int Count>
HWY_INLINE void accumulateStep(const T* const* rows, int64_t at, const SumOf<T>* weights,
                               Vector<T> (&tile)[Rows][2]) {
  const Tag<T> d;
  const Vector<T> left = hn::LoadU(d, weights);
  const Vector<T> right = hn::LoadU(d, weights + hn::Lanes(d));
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    SumOf<T> lane = 0;
    std::memcpy(&lane, rows[r] + at, Count * sizeof(T));
    const Vector<T> spread = hn::Set(d, lane);
    tile[r][0] = accumulate<T>(spread, left, tile[r][0]);
    tile[r][1] = accumulate<T>(spread, right, tile[r][1]);
  }
}

/// `Rows` rows from `first` on, times one panel, with the sums held in registers.
template <class T, int Rows>
HWY_INLINE void multiplyTile(const Patches<T>& patches, size_t first, const T* panel, int64_t depth,
                             SumOf<T>* sums, int64_t stride) {
  const Tag<T> d;
  const size_t lanes = hn::Lanes(d);
  const auto* weights = reinterpret_cast<const SumOf<T>*>(panel);
  const T* rows[Rows];
  Vector<T> tile[Rows][2];
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    rows[r] = patches.data + patches.rows[first + r];
    tile[r][0] = tile[r][1] = hn::Zero(d);
  }
  for (const int64_t tap : patches.taps) {
    int64_t at = tap;
    for (; at + kPerLane<T> <= tap + depth; at += kPerLane<T>, weights += 2 * lanes) {
      accumulateStep<T, Rows, kPerLane<T>>(rows, at, weights, tile);
    }
    if (kPerLane<T> > 1 && at < tap + depth) {
      accumulateStep<T, Rows, 1>(rows, at, weights, tile);
      weights += 2 * lanes;
    }
  }
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    hn::StoreU(tile[r][0], d, sums + (first + r) * stride);
    hn::StoreU(tile[r][1], d, sums + (first + r) * stride + lanes);
  }
}

template <class T>
void multiplyBlock(const Patches<T>& patches, const PackedWeights<T>& weights, int64_t firstColumn,
                   int64_t columns, SumOf<T>* sums, int64_t stride) {
  const size_t rows = patches.rows.size();
  for (int64_t c = 0; c < columns; c += weights.panelWidth) {
    const T* panel =
        weights.panels.data() + (firstColumn + c) / weights.panelWidth * weights.panelSize;
    size_t r = 0;
    for (; r + 6 <= rows; r += 6)
      multiplyTile<T, 6>(patches, r, panel, weights.depth, sums + c, stride);
    for (; r + 2 <= rows; r += 2)
      multiplyTile<T, 2>(patches, r, panel, weights.depth, sums + c, stride);
    if (r < rows) multiplyTile<T, 1>(patches, r, panel, weights.depth, sums + c, stride);
  }
}

/// Columns from `first` on, as many whole vectors of `d` as fit. Returns the first one left over.
template <class T, class D>
HWY_INLINE int64_t multiplyChannels(D d, const T* row, std::span<const int64_t> taps,
                                    const T* weights, int64_t weightStride, int64_t first,
                                    int64_t columns, SumOf<T>* sums) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const hn::Rebind<T, D> stored;
  for (; first + lanes <= columns; first += lanes) {
    auto sum = hn::Zero(d);
    const T* weight = weights + first;
    for (const int64_t tap : taps) {
      const auto a = hn::LoadU(stored, row + tap + first);
      const auto b = hn::LoadU(stored, weight);
      if constexpr (kPerLane<T> == 1) {
        sum = hn::MulAdd(a, b, sum);
      } else {
        sum = hn::Add(sum, hn::Mul(hn::PromoteTo(d, a), hn::PromoteTo(d, b)));
      }
      weight += weightStride;
    }
    hn::StoreU(sum, d, sums + first);
  }
  return first;
}

template <class T>
void multiplyBlockByChannel(const Patches<T>& patches, const T* weights, int64_t weightStride,
                            int64_t columns, SumOf<T>* sums, int64_t stride) {
  for (const int64_t offset : patches.rows) {
    const T* row = patches.data + offset;
    const int64_t done =
        multiplyChannels(Tag<T>(), row, patches.taps, weights, weightStride, 0, columns, sums);
    multiplyChannels(hn::CappedTag<SumOf<T>, 1>(), row, patches.taps, weights, weightStride, done,
                     columns, sums);
    sums += stride;
  }
}

template <class T>
ProductRoutine<T> routineFor() {
  return {static_cast<int64_t>(2 * hn::Lanes(Tag<T>())), multiplyBlock<T>,
          multiplyBlockByChannel<T>};
}

ProductRoutines productRoutines() {
  return {routineFor<float>(), routineFor<int16_t>(), routineFor<double>()};
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(productRoutines);

template <class T>
ProductRoutine<T> routine() {
  return std::get<ProductRoutine<T>>(HWY_DYNAMIC_DISPATCH(productRoutines)());
}

}  // namespace

template <class T>
PackedWeights<T>::PackedWeights(const T* weights, const WeightLayout& layout)
    : depth(layout.depth), panelWidth(routine<T>().panelWidth) {
  constexpr int64_t kPair = std::is_same_v<T, int16_t> ? 2 : 1;
  const int64_t tapSize = (depth + kPair - 1) / kPair * kPair * panelWidth;
  panelSize = std::ssize(layout.taps) * tapSize;
  panels.resize((layout.columns + panelWidth - 1) / panelWidth * panelSize);
  for (int64_t first = 0; first < layout.columns; first += panelWidth) {
    const int64_t width = std::min(panelWidth, layout.columns - first);
    T* packedTap = panels.data() + first / panelWidth * panelSize;
    for (const int64_t tap : layout.taps) {
      for (int64_t k = 0; k < depth; ++k) {
        const T* source = weights + first * layout.columnStride + tap + k * layout.depthStride;
        T* target = packedTap + k / kPair * kPair * panelWidth + k % kPair;
        for (int64_t c = 0; c < width; ++c) target[c * kPair] = source[c * layout.columnStride];
      }
      packedTap += tapSize;
    }
  }
}

template <class T>
void multiply(const Patches<T>& patches, const PackedWeights<T>& weights, int64_t firstColumn,
              int64_t columns, SumOf<T>* sums, int64_t stride) {
  routine<T>().dense(patches, weights, firstColumn, columns, sums, stride);
}

template <class T>
void multiplyByChannel(const Patches<T>& patches, const T* weights, int64_t weightStride,
                       int64_t columns, SumOf<T>* sums, int64_t stride) {
  routine<T>().byChannel(patches, weights, weightStride, columns, sums, stride);
}

#define CS_INSTANTIATE(T)                                                                         \
  template struct PackedWeights<T>;                                                               \
  template void multiply(const Patches<T>&, const PackedWeights<T>&, int64_t, int64_t, SumOf<T>*, \
                         int64_t);                                                                \
  template void multiplyByChannel(const Patches<T>&, const T*, int64_t, int64_t, SumOf<T>*, int64_t)

CS_INSTANTIATE(float);
CS_INSTANTIATE(int16_t);
CS_INSTANTIATE(double);

}  // namespace cs
#endif
