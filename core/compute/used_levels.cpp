#include "core/compute/used_levels.h"

#include <bit>

#include "core/base/division.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/used_levels.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

using Levels = Vector<uint8_t>;

/// Entry `nibbles` of a table of 16, in each lane.
HWY_INLINE Levels lookUp(const uint8_t* table, Levels nibbles) {
#if HWY_TARGET == HWY_SCALAR
  return spread(table[hn::GetLane(nibbles)]);
#else
  return hn::TableLookupBytes(hn::LoadDup128(Tag<uint8_t>(), table), nibbles);
#endif
}

/// For one vector of columns. It takes four high nibbles at a time, whose bits fit in registers.
HWY_INLINE void markColumns(auto lanes, const uint8_t* levels, int64_t rows, int64_t stride,
                            uint8_t* bits) {
  constexpr int kNibbles = 4;
  static constexpr uint8_t kBits[24] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128};
  static constexpr uint8_t kOnlyOne[31] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255};
  for (int first = 0; first < 16; first += kNibbles, bits += stride * 2 * kNibbles) {
    Levels seen[2 * kNibbles];
    unrolled<2 * kNibbles>([&](int i) CS_LANES { seen[i] = load(lanes, bits + i * stride); });
    for (int64_t row = 0; row < rows; ++row) {
      const Levels level = load(lanes, levels + row * stride);
      const Levels low = level & spread<uint8_t>(15);
      const Levels high = hn::ShiftRight<4>(level);
      const Levels halves[] = {lookUp(kBits + 8, low), lookUp(kBits, low)};
      unrolled<2 * kNibbles>([&](int i) CS_LANES {
        seen[i] = hn::OrAnd(seen[i], lookUp(kOnlyOne + 15 - first - i / 2, high), halves[i % 2]);
      });
    }
    unrolled<2 * kNibbles>([&](int i) CS_LANES { store(lanes, seen[i], bits + i * stride); });
  }
}

void markRows(const uint8_t* levels, int64_t rows, int64_t columns, uint8_t* bits) {
  constexpr int64_t kRowsInCache = 64;
  for (int64_t row = 0; row < rows; row += kRowsInCache) {
    forEachVector<uint8_t>(columns, [&](int64_t column, auto lanes) CS_LANES {
      markColumns(lanes, levels + row * columns + column, std::min(kRowsInCache, rows - row),
                  columns, bits + column);
    });
  }
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(markRows);

constexpr int64_t kFewestRowsForVectors = 8;
constexpr int64_t kFewestColumnsForVectors = 192;

}  // namespace

void UsedLevels::add(const Value& value, Channels channels) {
  const int size = elementSize(value.dtype());
  const int64_t count = value.count();
  if (size > 2) return;
  const size_t rowsOfBits = size_t{1} << (8 * size - 3);
  if (bits_.empty()) {
    channels_ = size == 1 ? channels.count : 1;
    const int64_t wide = roundedUp(kFewestColumnsForVectors, channels_);
    columns_ = size == 1 && count >= kFewestRowsForVectors * wide ? wide : channels_;
  }
  bits_.resize(std::max(bits_.size(), rowsOfBits * columns_));
  if (channels.count != channels_) channels_ = 1;
  const auto* bytes = reinterpret_cast<const uint8_t*>(value.bytes().data());
  if (size == 2) {
    for (int64_t i = 0; i < count; ++i) mark(0, bytes[2 * i] + 256 * bytes[2 * i + 1]);
  } else if (channels_ > 1 && channels.stride > 1) {
    for (int64_t i = 0; i < count; ++i) mark(i / channels.stride % channels_, bytes[i]);
  } else {
    const int64_t rows = columns_ < kFewestColumnsForVectors ? 0 : count / columns_;
    HWY_DYNAMIC_DISPATCH(markRows)(bytes, rows, columns_, bits_.data());
    for (int64_t i = rows * columns_; i < count; ++i) mark(i % columns_, bytes[i]);
  }
}

void UsedLevels::mark(int64_t column, int64_t level) {
  bits_[level / 8 * columns_ + column] |= 1 << level % 8;
}

std::optional<int64_t> UsedLevels::count() const {
  return bits_.empty() ? std::nullopt : std::optional(countInColumns(0, 1));
}

std::optional<int64_t> UsedLevels::countIn(int64_t channel) const {
  return channels_ > 1 ? std::optional(countInColumns(channel, channels_)) : std::nullopt;
}

int64_t UsedLevels::countInColumns(int64_t first, int64_t step) const {
  int64_t count = 0;
  for (int64_t row = 0; row < std::ssize(bits_); row += columns_) {
    uint8_t any = 0;
    for (int64_t column = first; column < columns_; column += step) any |= bits_[row + column];
    count += std::popcount(any);
  }
  return count;
}

}  // namespace cs
#endif
