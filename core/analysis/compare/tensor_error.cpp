#include "core/analysis/compare/tensor_error.h"

#include <algorithm>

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
  for (size_t row = 0; row < ours.size(); row += sums.size()) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add(ours[row + i], theirs[row + i]);
  }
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
