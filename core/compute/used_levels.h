#pragma once

#include <optional>

#include "core/compute/tensor_statistics.h"

namespace cs {

/// Which stored values occur in a series of tensors of 8 or 16 bits. For 8 bits, and while the
/// number of channels stays the same, it knows each channel's too.
class UsedLevels {
 public:
  /// Passes over wider types.
  void add(const Value& value, Channels channels);

  std::optional<int64_t> count() const;
  std::optional<int64_t> countIn(int64_t channel) const;

 private:
  void mark(int64_t column, int64_t level);
  int64_t countInColumns(int64_t first, int64_t step) const;

  /// Bit b of row r stands for level 8r + b. Column c belongs to channel c % `channels_`: a few
  /// channels are repeated, so that they fill vectors.
  std::vector<uint8_t> bits_;
  int64_t columns_ = 0;
  int64_t channels_ = 0;
};

}  // namespace cs
