#include "core/analysis/compare/tensor_error.h"

#include <algorithm>
#include <numeric>

#include "core/ir/convert.h"

namespace cs {
namespace {

constexpr double kExactDb = 200;
/// Attention masks lie below this. They would drown every other element.
constexpr double kMask = -1e8;
constexpr int64_t kMostChannels = 1 << 16;

double share(double sum, int64_t count) {
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

constexpr size_t kLanes = 8;
/// Sums this short keep their digits in float.
constexpr size_t kRowsInBlock = 128;

/// The sums of neighbouring columns, in a form that the compiler vectorises.
struct LaneSums {
  float signal[kLanes]{};
  float noise[kLanes]{};
  float product[kLanes]{};
  float absolute[kLanes]{};
  float largest[kLanes]{};

  void add(const float* own, const float* reference) {
    for (size_t i = 0; i < kLanes; ++i) {
      const float error = std::abs(own[i] - reference[i]);
      signal[i] += reference[i] * reference[i];
      noise[i] += error * error;
      product[i] += own[i] * reference[i];
      absolute[i] += error;
      largest[i] = error > largest[i] ? error : largest[i];
    }
  }

  /// False where there may be a mask or NaN, or where squares leave float's range.
  bool isReliable(size_t lane) const {
    const float energy = signal[lane] + noise[lane];
    return energy < kMask * kMask && (energy > 1e-16F || largest[lane] == 0);
  }
};

/// Element i belongs to channel i % sums.size().
void addByChannel(std::span<const float> own, std::span<const float> reference,
                  std::span<ErrorSums> sums) {
  const size_t width = std::lcm(sums.size(), kLanes);
  const size_t wholeRows = own.size() / width * width;
  for (size_t block = 0; block < wholeRows; block += kRowsInBlock * width) {
    const size_t end = std::min(wholeRows, block + kRowsInBlock * width);
    const auto rows = static_cast<int64_t>((end - block) / width);
    for (size_t column = 0; column < width; column += kLanes) {
      LaneSums lanes;
      for (size_t at = block + column; at < end; at += width) lanes.add(&own[at], &reference[at]);
      for (size_t i = 0; i < kLanes; ++i) {
        ErrorSums& channel = sums[(column + i) % sums.size()];
        if (lanes.isReliable(i)) {
          channel += {rows,
                      0,
                      lanes.signal[i],
                      lanes.noise[i],
                      lanes.product[i],
                      lanes.absolute[i],
                      lanes.largest[i]};
          continue;
        }
        for (size_t at = block + column + i; at < end; at += width)
          channel.add(own[at], reference[at]);
      }
    }
  }
  for (size_t at = wholeRows; at < own.size(); ++at)
    sums[at % sums.size()].add(own[at], reference[at]);
}

}  // namespace

void ErrorSums::add(double own, double reference) {
  const double error = std::abs(own - reference);
  if (!(error < INFINITY && reference > kMask)) [[unlikely]] {
    if (own == reference || (own <= kMask && reference <= kMask)) return;
    if (!std::isfinite(error)) {
      nonFinite += !std::isnan(own) || !std::isnan(reference);
      return;
    }
  }
  ++count;
  signal += reference * reference;
  noise += error * error;
  product += own * reference;
  absolute += error;
  largest = std::max(largest, error);
}

ErrorSums& ErrorSums::operator+=(const ErrorSums& other) {
  count += other.count;
  nonFinite += other.nonFinite;
  signal += other.signal;
  noise += other.noise;
  product += other.product;
  absolute += other.absolute;
  largest = std::max(largest, other.largest);
  return *this;
}

double ErrorSums::sqnr() const {
  if (nonFinite > 0) return -kExactDb;
  return noise == 0 ? kExactDb : std::clamp(10 * std::log10(signal / noise), -kExactDb, kExactDb);
}

double ErrorSums::cosine() const {
  if (noise == 0) return 1;
  const double ownEnergy = noise - signal + 2 * product;
  if (signal == 0 || ownEnergy <= 0) return 0;
  return std::clamp(product / std::sqrt(signal * ownEnergy), -1.0, 1.0);
}

double ErrorSums::mean() const { return share(absolute, count); }

double ErrorSums::rootMeanSquare() const { return std::sqrt(share(noise, count)); }

void TensorError::add(const Value& own, const Value& reference) {
  if (own.count() == 0) return;
  const Value reals = dequantize(own);
  const std::span<const float> ours = reals.as<float>();
  const std::span<const float> theirs = reference.as<float>();
  const int64_t last = own.type().rank() > 1 ? own.shape().back() : 1;
  const bool hasChannels = last > 1 && last < own.count() && last <= kMostChannels;

  std::vector<ErrorSums> sums(hasChannels ? last : 1);
  addByChannel(ours, theirs, sums);
  if (whole_.count == 0 && hasChannels) channels_.resize(sums.size());
  if (channels_.size() != sums.size()) channels_.clear();
  for (size_t i = 0; i < channels_.size(); ++i) channels_[i] += sums[i];
  for (const ErrorSums& channel : sums) whole_ += channel;
  if (own.type().isQuantized()) addQuantized(own, theirs);
}

void TensorError::addQuantized(const Value& own, std::span<const float> reference) {
  const TensorType& type = own.type();
  step_ = std::ranges::max(type.quantization->scales);
  const IntegerRange range = rangeOf(type.dtype);
  const auto zero = static_cast<double>(type.zeroPoint());
  const double low = (static_cast<double>(range.lowest) - zero - 1) * step_;
  const double high = (static_cast<double>(range.highest) - zero + 1) * step_;
  clipped_ += std::ranges::count_if(reference, [&](float x) { return x < low || x > high; });

  const int size = elementSize(type.dtype);
  if (size > 2) return;
  isLevelUsed_.resize(size_t{1} << (8 * size));
  const auto* bytes = reinterpret_cast<const uint8_t*>(own.bytes().data());
  uint8_t* isUsed = isLevelUsed_.data();
  for (size_t i = 0; i < reference.size(); ++i)
    isUsed[size == 1 ? bytes[i] : bytes[2 * i] + 256 * bytes[2 * i + 1]] = 1;
}

int64_t TensorError::worstChannel() const {
  int64_t worst = -1;
  for (int64_t i = 0; i < std::ssize(channels_); ++i) {
    if (channels_[i].signal > 0 && (worst < 0 || channels_[i].sqnr() < channels_[worst].sqnr()))
      worst = i;
  }
  return worst;
}

double TensorError::clippedShare() const {
  return share(static_cast<double>(clipped_), whole_.count);
}

int64_t TensorError::levels() const { return std::ranges::count(isLevelUsed_, 1); }

}  // namespace cs
