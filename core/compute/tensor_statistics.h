#pragma once

#include <cmath>
#include <stop_token>

#include "core/ir/value.h"

// Statistics of a numeric value's real numbers. Whatever takes a stop token throws Cancelled.

namespace cs {

struct Statistics {
  int64_t count = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t zeros = 0;
  /// As RealReader defines it.
  int64_t saturated = 0;
  /// Of the finite elements; NaN if there are none. The deviation is the population's.
  double min = NAN;
  double max = NAN;
  double mean = NAN;
  double deviation = NAN;
  /// The first such positions, or -1.
  int64_t minAt = -1;
  int64_t maxAt = -1;
};

/// The element at position p belongs to channel p / stride % count.
struct Channels {
  int64_t count = 1;
  int64_t stride = 1;
};

struct TensorStatistics {
  static constexpr int64_t kMostChannels = 1 << 20;
  static constexpr size_t kMostPositions = 4096;

  Statistics whole;
  /// Empty for a single channel, or too many.
  std::vector<Statistics> channels;
  /// Where the first ones are.
  Ints nanPositions;
  Ints infinityPositions;
};

TensorStatistics statisticsOf(const Value& value, Channels channels = {},
                              const std::stop_token& stop = {});

/// Of at most 16,384 elements, spread over the value: exact for a small one, and quick for any.
Statistics sampledStatistics(const Value& value);

/// Bins of equal width. For integers and quantized values, each holds equally many levels.
struct Histogram {
  double low = 0;
  double high = 0;
  Ints counts{};
};

/// Of the finite elements of one of the `channels`, from `range.min` to `range.max`.
Histogram histogramOf(const Value& value, const Statistics& range, int64_t mostBins,
                      Channels channels = {}, int64_t channel = 0,
                      const std::stop_token& stop = {});

/// The positions of the `k` largest elements, largest first, and of equal ones the earliest. NaN
/// is passed over.
Ints topPositions(const Value& value, int64_t k, const std::stop_token& stop = {});

}  // namespace cs
