#include "core/analysis/compare/tensor_error.h"

#include <bit>

namespace cs {
namespace {

constexpr int64_t kMostChannels = 1 << 16;
constexpr size_t kWordBits = 64;

Channels channelsAlong(const Value& value, int64_t axis) {
  const int64_t rank = value.type().rank();
  if (rank < 2 || axis >= rank) return {};
  const AxisSplit split = splitAt(value.shape(), axis < 0 ? axis + rank : axis);
  const bool isUseful = split.size > 1 && split.size < value.count() && split.size <= kMostChannels;
  return isUseful ? Channels{split.size, split.inner} : Channels();
}

void mark(uint64_t* set, size_t level) {
  set[level / kWordBits] |= uint64_t{1} << level % kWordBits;
}

}  // namespace

std::string_view nameOf(Measure measure) {
  constexpr std::string_view kNames[] = {"sqnr_db",   "cosine",  "max_error", "mean_error",
                                         "max_steps", "clipped", "levels"};
  return kNames[static_cast<size_t>(measure)];
}

ErrorSums TensorError::add(const Value& own, const Value& reference) {
  if (own.count() == 0) return {};
  const Channels along = channelsAlong(own, axis_);
  const std::vector<ErrorSums> sums = errorsByChannel(own, reference, along);
  if (whole_.isEmpty() && along.count > 1) channels_.resize(sums.size());
  if (channels_.size() != sums.size()) channels_.clear();
  for (size_t i = 0; i < channels_.size(); ++i) channels_[i] += sums[i];
  ErrorSums added;
  for (const ErrorSums& channel : sums) added += channel;
  whole_ += added;
  step_ = stepOf(own.type());
  if (step_ > 0) markLevels(own, channels_.empty() ? Channels() : along);
  return added;
}

void TensorError::markLevels(const Value& own, Channels channels) {
  const int size = elementSize(own.dtype());
  if (size > 2) return;
  wordsInSet_ = (size_t{1} << (8 * size)) / kWordBits;
  const size_t sets = size == 1 ? channels.count : 1;
  levelsUsed_.resize(std::max(levelsUsed_.size(), sets * wordsInSet_));
  uint64_t* used = levelsUsed_.data();
  const auto* bytes = reinterpret_cast<const uint8_t*>(own.bytes().data());
  const size_t count = own.count();
  constexpr size_t kWordsForBytes = 256 / kWordBits;
  if (size == 2) {
    for (size_t i = 0; i < count; ++i) mark(used, bytes[2 * i] + 256 * bytes[2 * i + 1]);
  } else if (channels.stride > 1) {
    for (size_t i = 0; i < count; ++i)
      mark(used + i / channels.stride % sets * kWordsForBytes, bytes[i]);
  } else {
    for (size_t row = 0; row < count; row += sets) {
      for (size_t i = 0; i < sets; ++i) mark(used + i * kWordsForBytes, bytes[row + i]);
    }
  }
}

std::optional<double> TensorError::levels(int64_t channel) const {
  if (levelsUsed_.empty() || (channel != kWhole && levelsUsed_.size() == wordsInSet_))
    return std::nullopt;
  const size_t first = channel == kWhole ? 0 : channel * wordsInSet_;
  const size_t end = channel == kWhole ? levelsUsed_.size() : first + wordsInSet_;
  int count = 0;
  for (size_t word = 0; word < wordsInSet_; ++word) {
    uint64_t bits = 0;
    for (size_t at = first + word; at < end; at += wordsInSet_) bits |= levelsUsed_[at];
    count += std::popcount(bits);
  }
  return count;
}

int64_t TensorError::worstChannel() const {
  int64_t worst = -1;
  for (int64_t i = 0; i < std::ssize(channels_); ++i) {
    if (channels_[i].signal > 0 && (worst < 0 || channels_[i].sqnr() < channels_[worst].sqnr()))
      worst = i;
  }
  return worst;
}

std::optional<double> TensorError::measure(Measure measure, int64_t channel) const {
  if (channel >= std::ssize(channels_)) return std::nullopt;
  const ErrorSums& sums = channel == kWhole ? whole_ : channels_[channel];
  if (sums.isEmpty() || (measure >= Measure::MaxSteps && step_ == 0)) return std::nullopt;
  switch (measure) {
    case Measure::Sqnr: return sums.sqnr();
    case Measure::Cosine: return sums.cosine();
    case Measure::MaxError: return sums.largest;
    case Measure::MeanError: return sums.mean();
    case Measure::MaxSteps: return sums.largest / step_;
    case Measure::Clipped:
      return static_cast<double>(sums.clipped) / static_cast<double>(sums.count + sums.nonFinite);
    case Measure::Levels: break;
  }
  return levels(channel);
}

}  // namespace cs
