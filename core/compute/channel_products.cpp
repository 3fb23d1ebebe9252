#include "core/compute/channel_products.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/channel_products.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

struct ChannelJob {
  const Patches& patches;
  const std::byte* weights;
  int64_t weightStride;
  int64_t columns;
  const Destination& destination;
  Lookahead& lookahead;
};

/// Adds `Count` taps from `firstTap` on to the sums of the earlier ones. It goes down one vector of
/// columns at a time, so that the weights stay in registers.
template <class T, int Count>
void addTaps(const ChannelJob& job, int64_t firstTap) {
  using Sum = SumOf<T>;
  // Read unsigned, a weight leaves the upper half of its lane zero, and so makes one product.
  using Weight = std::conditional_t<std::is_integral_v<T>, uint16_t, T>;
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  const Tap* const taps = job.patches.taps.data() + firstTap;
  const std::span<const int64_t> rows = job.patches.rows;
  const int64_t* const places = job.destination.rows;
  const bool isLast = firstTap + Count == std::ssize(job.patches.taps);
  const LaneClamp clamp(isLast ? job.destination.clamp : Clamp());
  uintptr_t ahead = job.lookahead.address;
  const int64_t aheadStep = firstTap == 0 ? job.lookahead.step : 0;

  forEachVector<Sum>(job.columns, [&](int64_t column, auto lanes) CS_LANES {
    const auto* const inputs = reinterpret_cast<const T*>(job.patches.data) + column;
    auto* const results = reinterpret_cast<Sum*>(job.destination.data) + column;
    std::array<Vector<Sum>, Count> weights;
    unrolled<Count>([&](int t) CS_LANES {
      const auto* tapWeights =
          reinterpret_cast<const Weight*>(job.weights) + taps[t].index * job.weightStride;
      weights[t] = loadAs<Sum>(lanes, tapWeights + column);
    });
    Vector<Sum> start = spread(Sum{});
    if constexpr (kIsFloat) start = load(lanes, job.destination.biases + column);
    const auto addToRows = [&](auto height, int64_t first) CS_LANES {
      constexpr int kRows = height;
      for (int64_t at = 0; at < kRows * aheadStep; at += kCacheLine) prefetch(ahead + at);
      ahead += kRows * aheadStep;
      Vector<Sum> sums[kRows];
      const T* from[kRows];
      unrolled<kRows>([&](int r) CS_LANES {
        from[r] = inputs + rows[first + r];
        sums[r] = firstTap == 0 ? start : load(lanes, results + places[first + r]);
      });
      unrolled<Count>([&](int t) CS_LANES {
        const int64_t offset = taps[t].offset;
        unrolled<kRows>([&](int r) CS_LANES {
          sums[r] = addProducts(sums[r], loadAs<Sum>(lanes, from[r] + offset), weights[t]);
        });
      });
      unrolled<kRows>([&](int r) CS_LANES {
        Sum* const to = results + places[first + r];
        if constexpr (kIsFloat) {
          sums[r] = clamp(sums[r]);
          prefetchResults(to);
        }
        store(lanes, sums[r], to);
      });
    };
    // Several rows at once, since each sum waits for the one before.
    int64_t row = 0;
    for (; row + 4 <= std::ssize(rows); row += 4) addToRows(std::integral_constant<int, 4>(), row);
    for (; row < std::ssize(rows); ++row) addToRows(std::integral_constant<int, 1>(), row);
  });
  job.lookahead.address = ahead;
}

template <class T>
void addAllTaps(const ChannelJob& job) {
  // Besides the whole of a 3×3 window, these are its edge, its corner and one of its rows.
  constexpr std::pair<int, void (*)(const ChannelJob&, int64_t)> kLoops[] = {{9, addTaps<T, 9>},
                                                                             {6, addTaps<T, 6>},
                                                                             {4, addTaps<T, 4>},
                                                                             {3, addTaps<T, 3>},
                                                                             {1, addTaps<T, 1>}};
  const int64_t taps = std::ssize(job.patches.taps);
  if (taps == 0) addTaps<T, 0>(job, 0);
  int64_t done = 0;
  for (const auto& [count, loop] : kLoops) {
    for (; done + count <= taps; done += count) loop(job, done);
  }
}

void multiplyChannels(const Patches& patches, const std::byte* weights, int64_t weightStride,
                      int64_t columns, const Destination& destination, Lookahead& lookahead) {
  const ChannelJob job{patches, weights, weightStride, columns, destination, lookahead};
  if (patches.dtype == DType::Float32) addAllTaps<float>(job);
  if (patches.dtype == DType::Float64) addAllTaps<double>(job);
  if (patches.dtype == DType::Int8) addAllTaps<int8_t>(job);
  if (patches.dtype == DType::Uint8) addAllTaps<uint8_t>(job);
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(multiplyChannels);

}  // namespace

void multiplyByChannel(const Patches& patches, const std::byte* weights, int64_t weightStride,
                       int64_t columns, const Destination& destination, Lookahead& lookahead) {
  HWY_DYNAMIC_DISPATCH(multiplyChannels)(patches, weights, weightStride, columns, destination,
                                         lookahead);
}

}  // namespace cs
#endif
