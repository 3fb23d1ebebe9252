#pragma once

#include "core/ir/value.h"

namespace cs {

/// Where the right operand of a product lies: element k of tap t of column c is at
/// offset + c · columnStride + taps[t] + k · depthStride.
struct WeightLayout {
  int64_t columns = 0;
  int64_t columnStride = 0;
  Ints taps{};
  int64_t depth = 0;
  int64_t depthStride = 1;
  int64_t offset = 0;
};

/// That operand in panels of a few vectors of columns, which the inner loop reads straight through.
/// Each step of the loop takes one lane from every column: a float, two int16_t or four int8_t.
class PackedWeights {
 public:
  PackedWeights(const Value& weights, const WeightLayout& layout, int threads = 1);

  int64_t stepsPerTap() const { return stepsPerTap_; }
  int64_t panelWidth() const { return panelWidth_; }
  /// The bytes that the columns before this one take.
  int64_t offsetOf(int64_t column) const { return column * columnBytes_; }
  /// Of the panel that starts there. Only the last can be narrower.
  int64_t columnsFrom(int64_t firstColumn) const {
    return std::min(panelWidth_, columns_ - firstColumn);
  }
  const std::byte* panel(int64_t firstColumn) const {
    return panels_.get() + offsetOf(firstColumn);
  }

 private:
  int64_t columns_;
  int64_t panelWidth_;
  int64_t stepsPerTap_;
  int64_t columnBytes_;
  std::shared_ptr<std::byte> panels_;
};

}  // namespace cs
