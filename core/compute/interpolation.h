#pragma once

#include <cstddef>
#include <span>

#include "core/ir/dtype.h"

namespace cs {

/// The two pixels that an output lies between on one axis, and the weight of each.
struct Neighbours {
  int64_t low;
  int64_t high;
  float lowWeight;
  float highWeight;
};

/// Weights for int8 and int16 pixels are whole numbers, of which this many make one.
constexpr int64_t kWholeWeight = 1024;

struct PixelLines {
  DType dtype;
  /// Of the line numbered 0.
  const std::byte* data;
  int64_t width;
  int64_t depth;
};

/// One line of a bilinear resize of float32, uint8, int8 or int16 pixels, as TFLite rounds it.
void interpolateLine(const PixelLines& image, const Neighbours& lines,
                     std::span<const Neighbours> columns, std::byte* results);

}  // namespace cs
