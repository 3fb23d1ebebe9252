#include "core/compute/packed_weights.h"

#include "core/base/division.h"
#include "core/compute/products.h"
#include "core/compute/threads.h"
#include "core/compute/transposition.h"

namespace cs {
namespace {

int64_t laneSize(DType dtype) { return std::max(4, elementSize(dtype)); }

/// One tap of `columns` columns, into steps of `width` lanes.
template <class T>
void packTap(const std::byte* weights, const WeightLayout& layout, int64_t columns, int64_t width,
             std::byte* steps) {
  constexpr int64_t kPerLane = std::max<int64_t>(1, 4 / sizeof(T));
  int64_t k = 0;
  if (layout.depthStride == 1 && sizeof(T) <= 4) {
    transposeWords(weights, layout.columnStride * sizeof(T), columns, layout.depth / kPerLane,
                   steps, width * 4);
    k = layout.depth / kPerLane * kPerLane;
  }
  for (; k < layout.depth; ++k) {
    const T* from = reinterpret_cast<const T*>(weights) + k * layout.depthStride;
    T* to = reinterpret_cast<T*>(steps) + k / kPerLane * kPerLane * width + k % kPerLane;
    if (kPerLane == 1 && layout.columnStride == 1) {
      std::copy_n(from, columns, to);
    } else {
      for (int64_t c = 0; c < columns; ++c) to[c * kPerLane] = from[c * layout.columnStride];
    }
  }
}

}  // namespace

PackedWeights::PackedWeights(const Value& weights, const WeightLayout& layout, int threads)
    : columns_(layout.columns), panelWidth_(cs::panelWidth(weights.dtype())) {
  const int64_t size = elementSize(weights.dtype());
  const int64_t lane = laneSize(weights.dtype());
  const int64_t vector = vectorWidth(weights.dtype());
  const auto pack = size == 1   ? packTap<int8_t>
                    : size == 2 ? packTap<int16_t>
                    : size == 4 ? packTap<float>
                                : packTap<double>;
  stepsPerTap_ = wholeUnits(layout.depth * size, lane);
  columnBytes_ = std::ssize(layout.taps) * stepsPerTap_ * lane;
  panels_ = allocateBytes(roundedUp(columns_, vector) * columnBytes_);
  const bool isLarge = offsetOf(columns_) > 8 * kPieceSize;
  parallelFor(wholeUnits(columns_, panelWidth_), isLarge ? threads : 1, [&](int64_t index) {
    const int64_t first = index * panelWidth_;
    const int64_t columns = columnsFrom(first);
    const int64_t width = roundedUp(columns, vector);
    std::byte* steps = panels_.get() + first * columnBytes_;
    if (width != columns || layout.depth * size % lane != 0)
      std::fill_n(steps, width * columnBytes_, std::byte{});
    for (const int64_t tap : layout.taps) {
      pack(weights.bytes().data() + (layout.offset + first * layout.columnStride + tap) * size,
           layout, columns, width, steps);
      steps += stepsPerTap_ * width * lane;
    }
  });
}

}  // namespace cs
