#include "core/compute/row_products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/row_products.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

template <int Columns>
HWY_INLINE void multiplyColumns(std::span<const int16_t> row, const int8_t* weights, int64_t stride,
                                int32_t* results) {
#if HWY_TARGET == HWY_SCALAR
  for (int c = 0; c < Columns; ++c) {
    uint32_t sum = 0;
    for (int64_t at = 0; at < std::ssize(row); ++at) sum += row[at] * weights[c * stride + at];
    results[c] = static_cast<int32_t>(sum);
  }
#else
  const Tag<int32_t> d;
  Integers sums[Columns];
  unrolled<Columns>([&](int c) CS_LANES { sums[c] = spread(0); });
  const auto add = [&](Vector<int16_t> inputs, int64_t at) CS_LANES {
    unrolled<Columns>([&](int c) CS_LANES {
      const auto wide = loadAs<int16_t>(Whole(), weights + c * stride + at);
      sums[c] = addProducts(sums[c], hn::BitCast(d, inputs), hn::BitCast(d, wide));
    });
  };
  const int64_t last = std::ssize(row) - kLanes<int16_t>;
  int64_t at = 0;
  for (; at < last; at += kLanes<int16_t>) add(load(Whole(), &row[at]), at);
  // The last vector overlaps the one before, and leaves out what that has had.
  add(hn::IfThenZeroElse(hn::FirstN(Tag<int16_t>(), at - last), load(Whole(), &row[last])), last);
#if HWY_TARGET == HWY_AVX2
  if constexpr (Columns == 8) {
    const auto fourOf = [&](int c) CS_LANES {
      return _mm256_hadd_epi32(_mm256_hadd_epi32(sums[c].raw, sums[c + 1].raw),
                               _mm256_hadd_epi32(sums[c + 2].raw, sums[c + 3].raw));
    };
    const Integers low{fourOf(0)};
    const Integers high{fourOf(4)};
    return store(Whole(), hn::ConcatLowerLower(d, high, low) + hn::ConcatUpperUpper(d, high, low),
                 results);
  }
#endif
  unrolled<Columns>([&](int c) CS_LANES { results[c] = hn::GetLane(hn::SumOfLanes(d, sums[c])); });
#endif
}

void multiplyByColumns(std::span<const int16_t> row, const int8_t* weights, int64_t stride,
                       std::span<int32_t> sums) {
  int64_t c = 0;
  for (; c + 8 <= std::ssize(sums); c += 8)
    multiplyColumns<8>(row, weights + c * stride, stride, &sums[c]);
  for (; c < std::ssize(sums); ++c) multiplyColumns<1>(row, weights + c * stride, stride, &sums[c]);
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(multiplyByColumns);

}  // namespace

void multiplyRow(std::span<const int16_t> row, const int8_t* weights, int64_t stride,
                 std::span<int32_t> sums) {
  HWY_DYNAMIC_DISPATCH(multiplyByColumns)(row, weights, stride, sums);
}

}  // namespace cs
#endif
