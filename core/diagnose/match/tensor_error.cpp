#include "core/diagnose/match/tensor_error.h"

namespace cs {

Channels channelsAlong(const Value& value, int64_t axis) {
  constexpr int64_t kMostChannels = 1 << 16;
  const int64_t rank = value.type().rank();
  if (rank < 2 || axis >= rank) return {};
  const AxisSplit split = splitAt(value.shape(), axis < 0 ? axis + rank : axis);
  const bool isUseful = split.size > 1 && split.size < value.count() && split.size <= kMostChannels;
  return isUseful ? Channels{split.size, split.inner} : Channels();
}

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
  if (step_ > 0) levels_.add(own, channels_.empty() ? Channels() : along);
  return added;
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
  return channel == kWhole ? levels_.count() : levels_.countIn(channel);
}

}  // namespace cs
