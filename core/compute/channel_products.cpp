#include "core/compute/channel_products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/channel_products.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// `Rows` rows from `firstRow` on share each load of weights. Past the end, the last one repeats.
template <class T, int Rows>
void multiplyRows(const Patches& patches, int64_t firstRow, const std::byte* weightBytes,
                  int64_t weightStride, int64_t columns, const Destination& destination) {
  using Sum = SumOf<T>;
  // Read unsigned, a weight leaves the upper half of its lane zero, and so makes one product.
  using Weight = std::conditional_t<std::is_integral_v<T>, uint16_t, T>;
  const auto* allWeights = reinterpret_cast<const Weight*>(weightBytes);
  const std::span<const Tap> taps = patches.taps;
  const float* biases = destination.biases;
  const LaneClamp clamp(destination.clamp);
  const T* rows[Rows];
  Sum* results[Rows];
  for (int r = 0; r < Rows; ++r) {
    const int64_t row = std::min(firstRow + r, std::ssize(patches.rows) - 1);
    rows[r] = reinterpret_cast<const T*>(patches.data) + patches.rows[row];
    results[r] = reinterpret_cast<Sum*>(destination.data) + destination.rows[row];
  }
  forEachVector<Sum>(columns, [&](int64_t column, auto lanes) HWY_ATTR {
    Vector<Sum> sums[Rows];
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) sums[r] = spread(Sum{});
    for (const Tap& tap : taps) {
      const auto weights = loadAs<Sum>(lanes, allWeights + tap.index * weightStride + column);
      const int64_t at = tap.offset + column;
#pragma GCC unroll 6
      for (int r = 0; r < Rows; ++r)
        sums[r] = addProducts(sums[r], loadAs<Sum>(lanes, rows[r] + at), weights);
    }
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
      if constexpr (std::is_same_v<T, float>)
        sums[r] = clamp(sums[r] + load(lanes, biases + column));
      store(lanes, sums[r], results[r] + column);
    }
  });
}

template <class T>
void multiplyAllRows(const Patches& patches, const std::byte* weights, int64_t weightStride,
                     int64_t columns, const Destination& destination) {
  const int64_t rows = std::ssize(patches.rows);
  int64_t row = 0;
  for (; row + 2 < rows; row += 6)
    multiplyRows<T, 6>(patches, row, weights, weightStride, columns, destination);
  for (; row < rows; ++row)
    multiplyRows<T, 1>(patches, row, weights, weightStride, columns, destination);
}

void multiplyChannels(const Patches& patches, const std::byte* weights, int64_t weightStride,
                      int64_t columns, const Destination& destination) {
  const auto multiply = patches.dtype == DType::Float32   ? multiplyAllRows<float>
                        : patches.dtype == DType::Float64 ? multiplyAllRows<double>
                        : patches.dtype == DType::Int8    ? multiplyAllRows<int8_t>
                                                          : multiplyAllRows<uint8_t>;
  multiply(patches, weights, weightStride, columns, destination);
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(multiplyChannels);

}  // namespace

void multiplyByChannel(const Patches& patches, const std::byte* weights, int64_t weightStride,
                       int64_t columns, const Destination& destination) {
  HWY_DYNAMIC_DISPATCH(multiplyChannels)(patches, weights, weightStride, columns, destination);
}

}  // namespace cs
#endif
