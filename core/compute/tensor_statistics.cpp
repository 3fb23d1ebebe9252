#include "core/compute/tensor_statistics.h"

#include <algorithm>
#include <random>

#include "core/base/cancel.h"
#include "core/base/function_ref.h"
#include "core/compute/real_reader.h"

namespace cs {
namespace {

constexpr int64_t kChunk = 2048;

struct Chunk {
  int64_t first;
  std::span<const double> reals;
  const uint8_t* ends;
};

void forEachChunk(const Value& value, Channels channels, int64_t channel,
                  const std::stop_token& stop, FunctionRef<void(const Chunk&)> action) {
  const RealReader reader(value);
  double reals[kChunk];
  uint8_t ends[kChunk] = {};
  const int64_t total = value.count();
  const int64_t run = channels.count == 1 ? total : channels.stride;
  for (int64_t start = channel * run; start < total; start += run * channels.count) {
    for (int64_t first = start; first < start + run; first += kChunk) {
      throwIfCancelled(stop);
      const auto size = static_cast<size_t>(std::min(kChunk, start + run - first));
      reader.read(first, {reals, size}, {ends, size});
      action({first, {reals, size}, ends});
    }
  }
}

/// Sums are of distances from the first finite element, so a large mean costs no precision.
class Accumulator {
 public:
  void add(double real, bool isAtEnd, int64_t position) {
    if (!(real >= min_ && real <= max_)) [[unlikely]] {
      if (!widen(real, position)) return;
    }
    const double distance = real - origin_;
    sum_ += distance;
    squares_ += distance * distance;
    zeros_ += real == 0;
    saturated_ += isAtEnd;
  }

  void add(const Chunk& chunk, int64_t begin, int64_t end) {
    if (end - begin == 1)
      return add(chunk.reals[begin], chunk.ends[begin] != 0, chunk.first + begin);
    // A copy can stay in registers.
    Accumulator local = *this;
    for (int64_t i = begin; i < end; ++i)
      local.add(chunk.reals[i], chunk.ends[i] != 0, chunk.first + i);
    *this = local;
  }

  Statistics result(int64_t count) const {
    Statistics result{count, nans_, infinities_, zeros_, saturated_};
    if (minAt_ < 0) return result;
    const auto finite = static_cast<double>(count - nans_ - infinities_);
    result.min = min_;
    result.max = max_;
    result.mean = origin_ + sum_ / finite;
    result.deviation = std::sqrt(std::max(0.0, squares_ - sum_ * sum_ / finite) / finite);
    result.minAt = minAt_;
    result.maxAt = maxAt_;
    return result;
  }

 private:
  /// Returns whether the number is finite.
  bool widen(double real, int64_t position) {
    if (!std::isfinite(real)) {
      ++(std::isnan(real) ? nans_ : infinities_);
      return false;
    }
    if (minAt_ < 0) origin_ = real;
    if (real < min_) std::tie(min_, minAt_) = std::pair(real, position);
    if (real > max_) std::tie(max_, maxAt_) = std::pair(real, position);
    return true;
  }

  double min_ = INFINITY;
  double max_ = -INFINITY;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  int64_t zeros_ = 0;
  int64_t saturated_ = 0;
  int64_t nans_ = 0;
  int64_t infinities_ = 0;
  int64_t minAt_ = -1;
  int64_t maxAt_ = -1;
};

double finiteCount(const Statistics& part) {
  return static_cast<double>(part.count - part.nans - part.infinities);
}

void merge(Statistics& whole, const Statistics& part) {
  const double before = finiteCount(whole);
  const double added = finiteCount(part);
  whole.count += part.count;
  whole.nans += part.nans;
  whole.infinities += part.infinities;
  whole.zeros += part.zeros;
  whole.saturated += part.saturated;
  if (added == 0) return;
  if (before == 0 || std::pair(part.min, part.minAt) < std::pair(whole.min, whole.minAt))
    std::tie(whole.min, whole.minAt) = std::pair(part.min, part.minAt);
  if (before == 0 || std::pair(-part.max, part.maxAt) < std::pair(-whole.max, whole.maxAt))
    std::tie(whole.max, whole.maxAt) = std::pair(part.max, part.maxAt);
  if (before == 0) std::tie(whole.mean, whole.deviation) = std::pair(part.mean, 0.0);
  const double total = before + added;
  const double gap = part.mean - whole.mean;
  const double squares = before * whole.deviation * whole.deviation +
                         added * part.deviation * part.deviation +
                         gap * gap * before * added / total;
  whole.mean += gap * added / total;
  whole.deviation = std::sqrt(squares / total);
}

void findNonFinite(const Value& value, TensorStatistics& result, const std::stop_token& stop) {
  forEachChunk(value, {}, 0, stop, [&](const Chunk& chunk) {
    for (int64_t i = 0; i < std::ssize(chunk.reals); ++i) {
      if (std::isfinite(chunk.reals[i])) continue;
      Ints& list = std::isnan(chunk.reals[i]) ? result.nanPositions : result.infinityPositions;
      if (list.size() < TensorStatistics::kMostPositions) list.push_back(chunk.first + i);
    }
  });
}

/// The distance between neighbouring values; 0 where they are not on a grid.
double levelStep(const TensorType& type) {
  const bool isWhole = isInteger(type.dtype) || type.dtype == DType::Bool;
  return isWhole && !type.isPerChannel() ? std::abs(type.scale()) : 0;
}

}  // namespace

TensorStatistics statisticsOf(const Value& value, Channels channels, const std::stop_token& stop) {
  TensorStatistics result;
  if (value.count() == 0) return result;
  if (channels.count == 1 || channels.count > TensorStatistics::kMostChannels)
    channels = {1, value.count()};
  std::vector<Accumulator> sums(channels.count);
  forEachChunk(value, {}, 0, stop, [&](const Chunk& chunk) {
    const int64_t size = std::ssize(chunk.reals);
    int64_t channel = chunk.first / channels.stride % channels.count;
    int64_t runEnd = channels.stride - chunk.first % channels.stride;
    for (int64_t i = 0; i < size; runEnd += channels.stride) {
      const int64_t end = std::min(runEnd, size);
      sums[channel].add(chunk, i, end);
      i = end;
      if (++channel == channels.count) channel = 0;
    }
  });
  for (const Accumulator& sum : sums) {
    const Statistics part = sum.result(value.count() / channels.count);
    merge(result.whole, part);
    if (channels.count > 1) result.channels.push_back(part);
  }
  if (result.whole.nans + result.whole.infinities > 0) findNonFinite(value, result, stop);
  return result;
}

Statistics sampledStatistics(const Value& value) {
  constexpr int64_t kSamples = 16'384;
  if (value.count() <= kSamples) return statisticsOf(value).whole;
  const RealReader reader(value);
  const int64_t spacing = value.count() / kSamples;
  // An even spacing could meet only one channel.
  std::minstd_rand jitter(value.count());
  Accumulator sum;
  for (int64_t i = 0; i < kSamples; ++i) {
    const int64_t position =
        i * value.count() / kSamples + static_cast<int64_t>(jitter() % spacing);
    sum.add(reader.at(position), false, position);
  }
  return sum.result(kSamples);
}

Histogram histogramOf(const Value& value, const Statistics& range, int64_t mostBins,
                      Channels channels, int64_t channel, const std::stop_token& stop) {
  if (!std::isfinite(range.max - range.min)) return {};
  Histogram histogram{range.min, range.max, Ints(mostBins)};
  const double step =
      range.min == range.max ? std::max(1.0, std::abs(range.min)) : levelStep(value.type());
  if (step > 0) {
    const double levels = std::round((range.max - range.min) / step) + 1;
    const double levelsPerBin = std::ceil(levels / static_cast<double>(mostBins));
    const double bins = std::ceil(levels / levelsPerBin);
    histogram.low = range.min - step / 2;
    histogram.high = histogram.low + bins * levelsPerBin * step;
    histogram.counts.resize(static_cast<size_t>(bins));
  }
  const auto bins = static_cast<double>(histogram.counts.size());
  const double low = histogram.low;
  const double binsPerUnit = bins / (histogram.high - low);
  int64_t* counts = histogram.counts.data();
  forEachChunk(value, channels, channel, stop, [&](const Chunk& chunk) {
    for (const double real : chunk.reals) {
      if (real >= range.min && real <= range.max)
        ++counts[static_cast<int64_t>(std::min(bins - 1, (real - low) * binsPerUnit))];
    }
  });
  return histogram;
}

Ints topPositions(const Value& value, int64_t k, const std::stop_token& stop) {
  // A heap with the worst candidate on top.
  std::vector<std::pair<double, int64_t>> best;
  forEachChunk(value, {}, 0, stop, [&](const Chunk& chunk) {
    for (int64_t i = 0; i < std::ssize(chunk.reals); ++i) {
      const double rank = -chunk.reals[i];
      if (std::ssize(best) < k ? std::isnan(rank) : k == 0 || !(rank < best[0].first)) continue;
      best.emplace_back(rank, chunk.first + i);
      std::ranges::push_heap(best);
      if (std::ssize(best) <= k) continue;
      std::ranges::pop_heap(best);
      best.pop_back();
    }
  });
  std::ranges::sort_heap(best);
  Ints positions;
  for (const auto& [rank, position] : best) positions.push_back(position);
  return positions;
}

}  // namespace cs
