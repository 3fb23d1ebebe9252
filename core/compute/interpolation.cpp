#include "core/compute/interpolation.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/interpolation.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// `at(line, column)` gives a pixel, and `weigh` turns a weight into the same type.
HWY_INLINE auto weightedSum(const Neighbours& y, const Neighbours& x, const auto& at,
                            const auto& weigh) {
  return at(y.low, x.low) * weigh(y.lowWeight) * weigh(x.lowWeight) +
         at(y.high, x.low) * weigh(y.highWeight) * weigh(x.lowWeight) +
         at(y.low, x.high) * weigh(y.lowWeight) * weigh(x.highWeight) +
         at(y.high, x.high) * weigh(y.highWeight) * weigh(x.highWeight);
}

/// The same with the products fused that compilers fuse in TFLite, which decides how ties round.
HWY_INLINE auto fusedSum(const Neighbours& y, const Neighbours& x, const auto& at,
                         const auto& weigh, const auto& fuse) {
  auto sum = at(y.high, x.low) * weigh(y.highWeight) * weigh(x.lowWeight);
  sum = fuse(at(y.low, x.low) * weigh(y.lowWeight), weigh(x.lowWeight), sum);
  sum = fuse(at(y.low, x.high) * weigh(y.lowWeight), weigh(x.highWeight), sum);
  return fuse(at(y.high, x.high) * weigh(y.highWeight), weigh(x.highWeight), sum);
}

constexpr int kWeightBits = 20;

template <class T>
HWY_INLINE void interpolateLanes(auto lanes, const Neighbours& y, const Neighbours& x,
                                 const auto& address, T* to) {
  const auto real = [](float weight) CS_LANES { return spread(weight); };
  const auto integers = [&](int64_t line, int64_t column) CS_LANES {
    if constexpr (std::is_integral_v<T>) return loadAs<int32_t>(lanes, address(line, column));
  };
  if constexpr (std::is_same_v<T, float>) {
    const auto at = [&](int64_t i, int64_t k) CS_LANES { return load(lanes, address(i, k)); };
    store(lanes, weightedSum(y, x, at, real), to);
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    const auto at = [&](int64_t i, int64_t k) CS_LANES { return floatsOf(integers(i, k)); };
    const auto fuse = [](Floats a, Floats b, Floats c) CS_LANES { return hn::MulAdd(a, b, c); };
    const Floats sum = LaneClamp({0, 255})(fusedSum(y, x, at, real, fuse) + spread(0.5F));
    storeLowBits(lanes, hn::ConvertTo(Tag<int32_t>(), sum), to);
  } else {
    const auto whole = [](float weight) CS_LANES { return spread(static_cast<int32_t>(weight)); };
    const Integers sum = weightedSum(y, x, integers, whole);
    const Integers half = spread(1 << (kWeightBits - 1)) + hn::BroadcastSignBit(sum);
    storeLowBits(lanes, hn::ShiftRight<kWeightBits>(sum + half), to);
  }
}

template <class T>
void interpolatePixels(const PixelLines image, const Neighbours y,
                       std::span<const Neighbours> columns, std::byte* results) {
  T* to = reinterpret_cast<T*>(results);
  const auto pixel = [&](int64_t line, int64_t column) CS_LANES {
    return reinterpret_cast<const T*>(image.data) + (line * image.width + column) * image.depth;
  };
  for (const Neighbours x : columns) {
    if constexpr (std::is_same_v<T, int16_t>) {
      // These sums need 64 bits.
      for (int64_t c = 0; c < image.depth; ++c) {
        const int64_t sum = weightedSum(
            y, x, [&](int64_t i, int64_t k) CS_LANES { return pixel(i, k)[c]; },
            [](float weight) CS_LANES { return static_cast<int64_t>(weight); });
        to[c] = static_cast<T>((sum + (1 << (kWeightBits - 1)) - (sum < 0 ? 1 : 0)) >> kWeightBits);
      }
    } else if constexpr (std::is_same_v<T, uint8_t> && !HWY_NATIVE_FMA) {
      for (int64_t c = 0; c < image.depth; ++c) {
        const float sum = fusedSum(
            y, x, [&](int64_t i, int64_t k) CS_LANES { return static_cast<float>(pixel(i, k)[c]); },
            [](float weight) CS_LANES { return weight; },
            [](float a, float b, float rest) CS_LANES { return std::fma(a, b, rest); });
        to[c] = static_cast<T>(std::clamp(sum + 0.5F, 0.0F, 255.0F));
      }
    } else {
      const auto interpolateFrom = [&](int64_t c, auto lanes) CS_LANES {
        const auto address = [&](int64_t i, int64_t k) CS_LANES { return pixel(i, k) + c; };
        interpolateLanes(lanes, y, x, address, to + c);
        prefetchResults(to + c);
      };
      // Part of a vector of bytes is slow to load, so the last overlaps the one before.
      const int64_t last = image.depth - kLanes<float>;
      for (int64_t c = 0; last >= 0 && c < image.depth; c += kLanes<float>)
        interpolateFrom(std::min(c, last), Whole());
      if (last < 0) interpolateFrom(0, Part{image.depth});
    }
    to += image.depth;
  }
}

void interpolateAnyType(const PixelLines& image, const Neighbours& lines,
                        std::span<const Neighbours> columns, std::byte* results) {
  if (image.dtype == DType::Float32) interpolatePixels<float>(image, lines, columns, results);
  if (image.dtype == DType::Uint8) interpolatePixels<uint8_t>(image, lines, columns, results);
  if (image.dtype == DType::Int8) interpolatePixels<int8_t>(image, lines, columns, results);
  if (image.dtype == DType::Int16) interpolatePixels<int16_t>(image, lines, columns, results);
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(interpolateAnyType);

}  // namespace

void interpolateLine(const PixelLines& image, const Neighbours& lines,
                     std::span<const Neighbours> columns, std::byte* results) {
  HWY_DYNAMIC_DISPATCH(interpolateAnyType)(image, lines, columns, results);
}

}  // namespace cs
#endif
