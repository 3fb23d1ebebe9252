#include "core/compute/products.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/products.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// A tile's sums stay in registers, of which AVX-512 has twice as many.
constexpr int kTileVectors = HWY_TARGET <= HWY_AVX3 ? 4 : 2;

template <class T>
HWY_INLINE Vector<SumOf<T>> accumulate(Vector<SumOf<T>> sums, Vector<SumOf<T>> inputs,
                                       Vector<SumOf<T>> weights) {
#if HWY_TARGET == HWY_AVX3_DL
  if constexpr (std::is_same_v<T, uint8_t>) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
    return sums;
  }
#endif
  return addProducts(sums, inputs, weights);
}

struct PanelJob {
  const Patches& patches;
  const std::byte* panel;
  int64_t stepsPerTap;
  int64_t columns;
  const Destination& destination;
  Lookahead& lookahead;
};

template <class Sum, int Rows, int Vectors>
HWY_INLINE void storeTile(Vector<Sum> (&tile)[Rows][Vectors], const PanelJob& job,
                          int64_t firstRow) {
  const Destination& destination = job.destination;
  const Part last{job.columns - (Vectors - 1) * kLanes<Sum>};
  const bool isWhole = last.count == kLanes<Sum>;
  if constexpr (std::is_same_v<Sum, float>) {
    const LaneClamp clamp(destination.clamp);
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      const float* from = destination.biases + v * kLanes<Sum>;
      const Floats biases = v < Vectors - 1 || isWhole ? load(Whole(), from) : load(last, from);
#pragma GCC unroll 6
      for (int r = 0; r < Rows; ++r) tile[r][v] = clamp(tile[r][v] + biases);
    }
  }
  auto* const data = reinterpret_cast<Sum*>(destination.data);
  const int64_t* const rows = destination.rows + firstRow;
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    Sum* to = data + rows[r];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v, to += kLanes<Sum>) {
      v < Vectors - 1 || isWhole ? store(Whole(), tile[r][v], to) : store(last, tile[r][v], to);
    }
  }
}

/// `Rows` rows from `firstRow` on, times a panel that is `Vectors` wide.
template <class T, int Rows, int Vectors>
void multiplyTile(const PanelJob& job, int64_t firstRow) {
  using Sum = SumOf<T>;
  constexpr int64_t kStep = sizeof(Sum) / sizeof(T);
  const T* rows[Rows];
  Vector<Sum> tile[Rows][Vectors];
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    rows[r] = reinterpret_cast<const T*>(job.patches.data) + job.patches.rows[firstRow + r];
    const auto* results =
        reinterpret_cast<Sum*>(job.destination.data) + job.destination.rows[firstRow + r];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      tile[r][v] = spread(Sum{});
      if constexpr (std::is_same_v<Sum, float>) __builtin_prefetch(results + v * kLanes<Sum>, 1);
    }
  }
  auto [ahead, aheadStep] = job.lookahead;
  for (const Tap& tap : job.patches.taps) {
    const Sum* next = reinterpret_cast<const Sum*>(job.panel) +
                      tap.index * job.stepsPerTap * Vectors * kLanes<Sum>;
    const int64_t end = tap.offset + job.stepsPerTap * kStep;
    for (int64_t at = tap.offset; at < end; at += kStep, ahead += aheadStep) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(*-no-int-to-ptr)
      Vector<Sum> weights[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v, next += kLanes<Sum>) weights[v] = load(Whole(), next);
#pragma GCC unroll 6
      for (int r = 0; r < Rows; ++r) {
        Sum lane;
        std::memcpy(&lane, rows[r] + at, sizeof lane);
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v)
          tile[r][v] = accumulate<T>(tile[r][v], spread(lane), weights[v]);
      }
    }
  }
  job.lookahead.address = ahead;
  storeTile<Sum>(tile, job, firstRow);
}

template <class T, size_t... Shapes>
void multiplyInTiles(const PanelJob& job, std::index_sequence<Shapes...>) {
  static constexpr void (*kTiles[])(const PanelJob&, int64_t) = {
      multiplyTile<T, Shapes % kTileRows + 1, Shapes / kTileRows + 1>...};
  const auto* byHeight = kTiles + (job.columns - 1) / kLanes<SumOf<T>> * kTileRows;
  const int64_t rows = std::ssize(job.patches.rows);
  for (int64_t row = 0; row < rows;) {
    // Low tiles wait for their weights, so the last two share what is left.
    const int64_t left = rows - row;
    const int64_t height = left <= kTileRows ? left : std::min(kTileRows, (left + 1) / 2);
    byHeight[height - 1](job, row);
    row += height;
  }
}

void multiplyPanel(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
                   const Destination& destination, Lookahead& lookahead) {
  const PanelJob job{patches,
                     weights.panel(firstColumn),
                     weights.stepsPerTap(),
                     weights.columnsFrom(firstColumn),
                     destination,
                     lookahead};
  const std::make_index_sequence<kTileRows * kTileVectors> shapes;
  if (patches.dtype == DType::Float32) multiplyInTiles<float>(job, shapes);
  if (patches.dtype == DType::Float64) multiplyInTiles<double>(job, shapes);
  if (patches.dtype == DType::Int16) multiplyInTiles<int16_t>(job, shapes);
#if HWY_TARGET == HWY_AVX3_DL
  if (patches.dtype == DType::Uint8) multiplyInTiles<uint8_t>(job, shapes);
#endif
}

bool hasByteProducts() { return HWY_TARGET == HWY_AVX3_DL; }
int64_t lanesOfSums(DType weights) {
  return weights == DType::Float64 ? kLanes<double> : kLanes<float>;
}
int64_t tileVectors() { return kTileVectors; }

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(multiplyPanel);
HWY_EXPORT(hasByteProducts);
HWY_EXPORT(lanesOfSums);
HWY_EXPORT(tileVectors);

}  // namespace

bool multipliesBytes() { return HWY_DYNAMIC_DISPATCH(hasByteProducts)(); }

int64_t vectorWidth(DType weights) { return HWY_DYNAMIC_DISPATCH(lanesOfSums)(weights); }

int64_t panelWidth(DType weights) {
  return vectorWidth(weights) * HWY_DYNAMIC_DISPATCH(tileVectors)();
}

void multiply(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
              const Destination& destination, Lookahead& lookahead) {
  HWY_DYNAMIC_DISPATCH(multiplyPanel)(patches, weights, firstColumn, destination, lookahead);
}

}  // namespace cs
#endif
