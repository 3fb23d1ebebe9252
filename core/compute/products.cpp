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
  if constexpr (std::is_same_v<T, int8_t>) {
    // The instruction wants one operand unsigned.
    inputs = hn::Xor(inputs, hn::BitCast(Tag<int32_t>(), spread(uint8_t{kByteOffset})));
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
    return sums;
  }
#endif
  return addProducts(sums, inputs, weights);
}

template <int Rows, int Vectors>
HWY_INLINE void forEach(const auto& action) {
  unrolled<Rows * Vectors>([&](int i) CS_LANES { action(i / Vectors, i % Vectors); });
}

struct PanelJob {
  const Patches& patches;
  const std::byte* panel;
  /// In bytes.
  int64_t toNextPanel;
  int64_t stepsPerTap;
  int64_t columns;
  const Destination& destination;
  Lookahead& lookahead;
};

/// The sums of `Rows` rows and `Vectors` vectors of columns, which stay in registers.
template <class T, int Rows, int Vectors>
class Tile {
 public:
  using Sum = SumOf<T>;
  static constexpr bool kIsFloat = std::is_same_v<T, float>;

  HWY_INLINE explicit Tile(const Vector<Sum> (&starts)[Vectors]) {
    forEach<Rows, Vectors>([&](int r, int v) CS_LANES { sums_[r][v] = starts[v]; });
  }

  /// One lane of each row, at `at`, times one step of the panel, or of several.
  HWY_INLINE void addStep(const T* const (&rows)[Rows], int64_t at, const Sum* step,
                          int64_t toNextPanel) {
    Vector<Sum> weights[Vectors];
    unrolled<Vectors>([&](int v) CS_LANES {
      weights[v] =
          load(Whole(), step + v / kTileVectors * toNextPanel + v % kTileVectors * kLanes<Sum>);
    });
    forEach<Rows, Vectors>([&](int r, int v) CS_LANES {
      Sum lane;
      std::memcpy(&lane, rows[r] + at, sizeof lane);
      sums_[r][v] = accumulate<T>(sums_[r][v], spread(lane), weights[v]);
    });
  }

  HWY_INLINE void storeTo(Sum* const (&rows)[Rows], const LaneClamp& clamp, auto lastLanes) {
    forEach<Rows, Vectors>([&](int r, int v) CS_LANES {
      if constexpr (kIsFloat) sums_[r][v] = clamp(sums_[r][v]);
      Sum* to = rows[r] + v * kLanes<Sum>;
      v < Vectors - 1 ? store(Whole(), sums_[r][v], to) : store(lastLanes, sums_[r][v], to);
    });
  }

 private:
  Vector<Sum> sums_[Rows][Vectors];
};

/// The rows from `firstRow` up to `endRow`, `Rows` at a time, times `Vectors` of columns.
template <class T, int Rows, int Vectors>
void multiplyTiles(const PanelJob& job, int64_t firstRow, int64_t endRow) {
  using Sum = SumOf<T>;
  constexpr int64_t kStep = std::max<int64_t>(4 / sizeof(T), 1);
  constexpr int64_t kWidth = std::min(Vectors, kTileVectors) * kLanes<Sum>;
  const int64_t toNextPanel = job.toNextPanel / sizeof(Sum);
  const Part last{job.columns - (Vectors - 1) * kLanes<Sum>};
  const int64_t* const places = job.destination.rows;
  auto [ahead, aheadStep] = job.lookahead;

  for (int64_t row = firstRow; row < endRow; row += Rows) {
    Vector<Sum> starts[Vectors];
    unrolled<Vectors>([&](int v) CS_LANES {
      if constexpr (std::is_same_v<T, float>) {
        const float* biases = job.destination.biases + v * kLanes<Sum>;
        starts[v] = v < Vectors - 1 ? load(Whole(), biases) : load(last, biases);
      } else {
        starts[v] = spread(Sum{});
      }
    });
    Tile<T, Rows, Vectors> tile(starts);
    const T* inputs[Rows];
    unrolled<Rows>([&](int r) CS_LANES {
      inputs[r] = reinterpret_cast<const T*>(job.patches.data) + job.patches.rows[row + r];
    });
    for (const Tap& tap : job.patches.taps) {
      const Sum* step =
          reinterpret_cast<const Sum*>(job.panel) + tap.index * job.stepsPerTap * kWidth;
      const int64_t end = tap.offset + job.stepsPerTap * kStep;
      int64_t at = tap.offset;
      // With so little in a step, counting the steps would be most of the work.
      constexpr int kAtOnce = 4;
      for (; Rows == 1 && at + kAtOnce * kStep <= end;
           at += kAtOnce * kStep, step += kAtOnce * kWidth) {
        unrolled<kAtOnce>([&](int i) CS_LANES {
          tile.addStep(inputs, at + i * kStep, step + i * kWidth, toNextPanel);
        });
      }
      for (; at < end; at += kStep, step += kWidth, ahead += aheadStep) {
        prefetch(ahead);
        tile.addStep(inputs, at, step, toNextPanel);
      }
    }
    Sum* results[Rows];
    unrolled<Rows>([&](int r) CS_LANES {
      results[r] = reinterpret_cast<Sum*>(job.destination.data) + places[row + r];
    });
    const LaneClamp clamp(job.destination.clamp);
    last.count == kLanes<Sum> ? tile.storeTo(results, clamp, Whole())
                              : tile.storeTo(results, clamp, last);
    if constexpr (std::is_same_v<T, float> && Rows > 1) {
      forEach<Rows, Vectors>([&](int r, int v)
                                 CS_LANES { prefetchResults(results[r] + v * kLanes<Sum>); });
    }
  }
  job.lookahead.address = ahead;
}

template <class T, size_t... Shapes>
void multiplyInTiles(const PanelJob& job, std::index_sequence<Shapes...>) {
  static constexpr void (*kLoops[])(const PanelJob&, int64_t, int64_t) = {
      multiplyTiles<T, Shapes % kTileRows + 1, Shapes / kTileRows + 1>...};
  const auto* byHeight = kLoops + (job.columns - 1) / kLanes<SumOf<T>> * kTileRows;
  const int64_t rows = std::ssize(job.patches.rows);
  int64_t row = rows / kTileRows * kTileRows;
  // A low tile waits for its weights, so it shares its rows with the one before.
  if (row > 0 && row < rows && rows - row < kTileRows - 2) row -= kTileRows;
  if (row > 0) byHeight[kTileRows - 1](job, 0, row);
  while (row < rows) {
    const int64_t height = rows - row <= kTileRows ? rows - row : (rows - row + 1) / 2;
    byHeight[height - 1](job, row, row + height);
    row += height;
  }
}

template <class T>
void multiplyPanelsOf(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
                      int64_t columns, Destination destination, Lookahead& lookahead) {
  constexpr int64_t kPanel = kTileVectors * kLanes<SumOf<T>>;
  // A lone row has too few sums in one panel to hide that each waits for the one before.
  constexpr int kRowVectors = 8;
  constexpr int64_t kRowColumns = kRowVectors * kLanes<SumOf<T>>;
  for (const int64_t end = firstColumn + columns; firstColumn < end;) {
    const bool isWide = patches.rows.size() == 1 && end - firstColumn >= kRowColumns;
    const PanelJob job{patches,
                       weights.panel(firstColumn),
                       weights.offsetOf(kPanel),
                       weights.stepsPerTap(),
                       isWide ? kRowColumns : weights.columnsFrom(firstColumn),
                       destination,
                       lookahead};
    isWide ? multiplyTiles<T, 1, kRowVectors>(job, 0, 1)
           : multiplyInTiles<T>(job, std::make_index_sequence<kTileRows * kTileVectors>());
    firstColumn += job.columns;
    destination.data += job.columns * sizeof(SumOf<T>);
    if (destination.biases) destination.biases += job.columns;
  }
}

void multiplyPanels(const Patches& patches, const PackedWeights& weights, int64_t firstColumn,
                    int64_t columns, const Destination& destination, Lookahead& lookahead) {
  auto* loop = patches.dtype == DType::Float32   ? multiplyPanelsOf<float>
               : patches.dtype == DType::Float64 ? multiplyPanelsOf<double>
                                                 : multiplyPanelsOf<int16_t>;
#if HWY_TARGET == HWY_AVX3_DL
  if (patches.dtype == DType::Int8) loop = multiplyPanelsOf<int8_t>;
#endif
  loop(patches, weights, firstColumn, columns, destination, lookahead);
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

HWY_EXPORT(multiplyPanels);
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
              int64_t columns, const Destination& destination, Lookahead& lookahead) {
  HWY_DYNAMIC_DISPATCH(multiplyPanels)(patches, weights, firstColumn, columns, destination,
                                       lookahead);
}

}  // namespace cs
#endif
