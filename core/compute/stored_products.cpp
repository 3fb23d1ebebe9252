#include "core/compute/stored_products.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/stored_products.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// The inner loop takes so many bytes of codes at a time, and a scale holds for so many weights.
constexpr int64_t kStride = 32;

#if HWY_TARGET <= HWY_AVX2

/// Highway 1.0 cannot multiply bytes. Wider vectors would only wait longer for memory.
struct Eight {
  HWY_INLINE Eight() : raw(_mm256_setzero_si256()) {}
  HWY_INLINE Eight(__m256i lanes) : raw(lanes) {}

  HWY_INLINE static __m256i at(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  HWY_INLINE void add(Eight other) { raw = _mm256_add_epi32(raw, other.raw); }
  HWY_INLINE int32_t total() const {
    const hn::FixedTag<int32_t, 8> lanes;
    return hn::GetLane(hn::SumOfLanes(lanes, hn::Vec256<int32_t>{raw}));
  }

  __m256i raw;
};

struct EightReals {
  HWY_INLINE EightReals() : raw(_mm256_setzero_ps()) {}

  template <int Scales>
  HWY_INLINE void add(Eight sums, const float* scales) {
    const __m256 factors = Scales == 1 ? _mm256_broadcast_ss(scales)
                                       : _mm256_blend_ps(_mm256_broadcast_ss(scales),
                                                         _mm256_broadcast_ss(scales + 1), 0xF0);
    raw = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums.raw), factors, raw);
  }
  HWY_INLINE float total() const {
    const hn::FixedTag<float, 8> lanes;
    return hn::GetLane(hn::SumOfLanes(lanes, hn::Vec256<float>{raw}));
  }

  __m256 raw;
};

struct Nibbles {
  static constexpr int64_t kWeights = 2 * kStride;

  HWY_INLINE explicit Nibbles(const std::byte* codes) {
    const __m256i raised = _mm256_xor_si256(Eight::at(codes), _mm256_set1_epi8(-0x78));
    even = _mm256_and_si256(raised, _mm256_set1_epi8(15));
    odd = _mm256_and_si256(_mm256_srli_epi16(raised, 4), _mm256_set1_epi8(15));
  }
  HWY_INLINE Eight times(const ArrangedRows& rows, int64_t at) const {
    const int8_t* numbers = rows.split.data() + at;
    const __m256i fours = _mm256_add_epi16(_mm256_maddubs_epi16(even, Eight::at(numbers)),
                                           _mm256_maddubs_epi16(odd, Eight::at(numbers + kStride)));
    return {_mm256_sub_epi32(_mm256_madd_epi16(fours, _mm256_set1_epi16(1)),
                             Eight::at(rows.excess.data() + (at >> 3)))};
  }

  __m256i even;
  __m256i odd;
};

struct Octets {
  static constexpr int64_t kWeights = kStride;

  HWY_INLINE explicit Octets(const std::byte* codes)
      : first(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(codes)))),
        second(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(codes) + 1))) {
  }
  HWY_INLINE Eight times(const ArrangedRows& rows, int64_t at) const {
    const int16_t* numbers = rows.widened.data() + at;
    return {_mm256_add_epi32(_mm256_madd_epi16(first, Eight::at(numbers)),
                             _mm256_madd_epi16(second, Eight::at(numbers + kStride / 2)))};
  }

  __m256i first;
  __m256i second;
};

#else

struct Eight {
  int32_t lanes[8] = {};

  void add(const Eight& other) {
    for (int i = 0; i < 8; ++i) lanes[i] += other.lanes[i];
  }
  int32_t total() const { return std::accumulate(lanes, lanes + 8, 0); }
};

struct EightReals {
  float lanes[8] = {};

  template <int Scales>
  void add(const Eight& sums, const float* scales) {
    for (int i = 0; i < 8; ++i)
      lanes[i] += static_cast<float>(sums.lanes[i]) * scales[i * Scales / 8];
  }
  float total() const { return std::accumulate(lanes, lanes + 8, 0.0F); }
};

struct Nibbles {
  static constexpr int64_t kWeights = 2 * kStride;

  Eight times(const ArrangedRows& rows, int64_t at) const {
    Eight sums;
    for (int i = 0; i < kStride; ++i) {
      const int raised = static_cast<int>(codes[i]) ^ 0x88;
      sums.lanes[i / 4] +=
          (raised & 15) * rows.split[at + i] + (raised >> 4) * rows.split[at + kStride + i];
    }
    for (int i = 0; i < 8; ++i) sums.lanes[i] -= rows.excess[at / 8 + i];
    return sums;
  }

  const std::byte* codes;
};

struct Octets {
  static constexpr int64_t kWeights = kStride;

  Eight times(const ArrangedRows& rows, int64_t at) const {
    Eight sums;
    for (int i = 0; i < kStride; ++i)
      sums.lanes[i % 8] += static_cast<int8_t>(codes[i]) * rows.widened[at + i];
    return sums;
  }

  const std::byte* codes;
};

#endif

/// One for each kStride weights of a row.
HWY_INLINE void readScales(const StoredMatrix& weights, int64_t unit, std::span<float> scales) {
  const int64_t repeats = weights.blockSize / kStride;
  const int64_t blocks = std::ssize(scales) / repeats;
  const std::byte* all = weights.blockScales.bytes().data();
  if (weights.blockScales.dtype() == DType::Float16) {
    const auto* halves = reinterpret_cast<const hwy::float16_t*>(all) + unit * blocks;
    constexpr int64_t kAhead = 512;
    for (int64_t i = 0; i < blocks; i += kStride) __builtin_prefetch(halves + i + kAhead);
    int64_t i = 0;
    for (; i + kLanes<float> <= blocks; i += kLanes<float>)
      store(Whole(), loadAs<float>(Whole(), halves + i), &scales[i]);
    for (; i < blocks; ++i)
      scales[i] = float16ToFloat(reinterpret_cast<const uint16_t*>(halves)[i]);
  } else {
    std::copy_n(reinterpret_cast<const float*>(all) + unit * blocks, blocks, scales.begin());
  }
  for (int64_t block = repeats > 1 ? blocks : 0; block-- > 0;)
    std::fill_n(&scales[block * repeats], repeats, float{scales[block]});
}

template <class Sum>
struct StoredJob {
  const StoredMatrix& weights;
  int64_t firstUnit;
  int64_t units;
  const ArrangedRows& rows;
  Sum* sums;
  int64_t depth = weights.depth();
  int64_t rowBytes = weights.rowBytes();
  /// Of each unit of a tile.
  std::vector<float> scales{};
};

/// `Units` rows of the weights, `apart` from each other, times `Rows` rows.
template <class Codes, int Units, int Rows, class Sum>
HWY_INLINE void sumTile(StoredJob<Sum>& job, int64_t unit, int64_t apart, int64_t row) {
  constexpr bool kIsScaled = std::is_same_v<Sum, float>;
  constexpr int64_t kAhead = 1024;
  const int64_t depth = job.depth;
  const int64_t scalesInRow = depth / kStride;
  for (int u = 0; kIsScaled && u < Units; ++u) {
    readScales(job.weights, job.firstUnit + unit + u * apart,
               std::span(job.scales).subspan(u * scalesInRow, scalesInRow));
  }
  const std::byte* codes = job.weights.codes.data() + (job.firstUnit + unit) * job.rowBytes;
  const int64_t bytesApart = apart * job.rowBytes;
  const float* scales = job.scales.data();
  std::conditional_t<kIsScaled, EightReals, Eight> totals[Units][Rows];
  for (int64_t at = 0; at < depth; at += Codes::kWeights, codes += kStride) {
    unrolled<Units>([&](int u) CS_LANES {
      __builtin_prefetch(codes + u * bytesApart + kAhead);
      const Codes weights{codes + u * bytesApart};
      unrolled<Rows>([&](int r) CS_LANES {
        const Eight products = weights.times(job.rows, (row + r) * depth + at);
        if constexpr (kIsScaled) {
          totals[u][r].template add<Codes::kWeights / kStride>(
              products, scales + u * scalesInRow + (at >> 5));
        } else {
          totals[u][r].add(products);
        }
      });
    });
  }
  unrolled<Units * Rows>([&](int i) CS_LANES {
    job.sums[(row + i % Rows) * job.units + unit + i / Rows * apart] =
        totals[i / Rows][i % Rows].total();
  });
}

template <class Codes, class Sum>
void sumUnits(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
              const ArrangedRows& rows, Sum* sums) {
  constexpr int kTile = 4;
  StoredJob<Sum> job{weights, firstUnit, units, rows, sums};
  job.scales.resize(std::is_same_v<Sum, float> ? kTile * job.depth / kStride : 0);
  int64_t row = 0;
  // The rows of a tile stay in the first-level cache while the weights go by.
  for (; row + kTile <= rows.count; row += kTile) {
    for (int64_t unit = 0; unit < units; ++unit) sumTile<Codes, 1, kTile>(job, unit, 0, row);
  }
  // A single row waits for memory, which delivers several streams faster than one.
  for (const int64_t apart = units / kTile; row < rows.count; ++row) {
    for (int64_t unit = 0; unit < apart; ++unit) sumTile<Codes, kTile, 1>(job, unit, apart, row);
    for (int64_t unit = apart * kTile; unit < units; ++unit)
      sumTile<Codes, 1, 1>(job, unit, 0, row);
  }
}

void sumEitherCodes(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
                    const ArrangedRows& rows, int32_t* sums) {
  weights.code == DType::Int4 ? sumUnits<Nibbles>(weights, firstUnit, units, rows, sums)
                              : sumUnits<Octets>(weights, firstUnit, units, rows, sums);
}

void sumEitherBlocks(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
                     const ArrangedRows& rows, float* sums) {
  weights.code == DType::Int4 ? sumUnits<Nibbles>(weights, firstUnit, units, rows, sums)
                              : sumUnits<Octets>(weights, firstUnit, units, rows, sums);
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(sumEitherCodes);
HWY_EXPORT(sumEitherBlocks);

using HWY_NAMESPACE::kStride;

}  // namespace

bool canMultiplyAsStored(const StoredMatrix& weights) {
  if ((weights.code != DType::Int4 && weights.code != DType::Int8) ||
      weights.rowBytes() % kStride != 0)
    return false;
  const auto isZero = [](auto x) { return x == 0; };
  if (weights.blockSize == 0) {
    return weights.type->isQuantized() &&
           std::ranges::all_of(weights.type->quantization->zeroPoints, isZero);
  }
  const DType scales = weights.blockScales.dtype();
  return weights.blockSize % kStride == 0 &&
         (scales == DType::Float16 || scales == DType::Float32) &&
         (!weights.blockZeroPoints ||
          std::ranges::all_of(weights.blockZeroPoints.bytes().text(), isZero));
}

ArrangedRows::ArrangedRows(const StoredMatrix& weights, std::span<const int8_t> numbers)
    : count(std::ssize(numbers) / weights.depth()) {
  if (weights.code == DType::Int8) {
    widened.assign(numbers.begin(), numbers.end());
    return;
  }
  split.resize(numbers.size());
  excess.resize(numbers.size() / 8);
  for (size_t at = 0; at < numbers.size(); at += 2 * kStride) {
    for (size_t i = 0; i < kStride; ++i) {
      split[at + i] = numbers[at + 2 * i];
      split[at + kStride + i] = numbers[at + 2 * i + 1];
    }
  }
  for (size_t i = 0; i < excess.size(); ++i)
    excess[i] = 8 * std::accumulate(&numbers[8 * i], &numbers[8 * i] + 8, 0);
}

void sumCodes(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
              const ArrangedRows& rows, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(sumEitherCodes)(weights, firstUnit, units, rows, sums);
}

void sumBlocks(const StoredMatrix& weights, int64_t firstUnit, int64_t units,
               const ArrangedRows& rows, float* sums) {
  HWY_DYNAMIC_DISPATCH(sumEitherBlocks)(weights, firstUnit, units, rows, sums);
}

}  // namespace cs
#endif
