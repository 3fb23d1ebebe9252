#include "core/diagnose/compare/encoding_survey.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/tensor_error.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Cause = EncodingLoss::Cause;

/// A range has some room beyond any one input, and channels always differ a little.
constexpr double kUsualHeadroom = 2;
constexpr double kUsualInequality = 3;

double sqnrOf(double signal, double noise) {
  return ErrorSums{.signal = signal, .noise = noise}.sqnr();
}

double foldInDb(double fold) { return std::clamp(20 * std::log10(fold), 0.0, kExactDb); }

/// The number that one in `parts` lie below.
double quantileOf(std::vector<double> numbers, int parts) {
  const auto middle = numbers.begin() + std::ssize(numbers) / parts;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

}  // namespace

std::string_view nameOf(Cause cause) {
  constexpr std::string_view kNames[] = {"few_bits",         "clipping",     "wide_range",
                                         "unequal_channels", "shared_scale", "mask",
                                         "unequal_weights"};
  return kNames[static_cast<size_t>(cause)];
}

EncodingSurvey::EncodingSurvey(TensorType type, int64_t axis)
    : type_(std::move(type)),
      axis_(axis),
      low_(type_.scale() * static_cast<float>(rangeOf(type_.dtype).lowest - type_.zeroPoint())),
      high_(type_.scale() * static_cast<float>(rangeOf(type_.dtype).highest - type_.zeroPoint())) {}

void EncodingSurvey::add(const Value& reals) {
  Channels along = channelsAlong(reals, axis_);
  // Over several records, each feature of a vector has a range of its own.
  constexpr int64_t kMostFeatures = 4096;
  if (along.count == 1 && reals.count() > 1 && reals.count() <= kMostFeatures)
    along.count = reals.count();
  if (!channels_.empty() && std::ssize(channels_) != along.count) {
    channels_ = {whole()};
    along = {};
  }
  channels_.resize(along.count);
  const float step = type_.scale();
  int64_t index = 0;
  int64_t inRun = 0;
  for (const float x : reals.as<float>()) {
    Channel& channel = channels_[index];
    if (++inRun == along.stride) {
      inRun = 0;
      index = index + 1 == along.count ? 0 : index + 1;
    }
    if (!std::isfinite(x)) continue;
    const double clamped = std::min(std::max(x, low_), high_);
    const double clipping = x - clamped;
    const double rounding = clamped - step * std::rint(clamped / step);
    ++channel.count;
    channel.signal += double{x} * x;
    channel.clipping += clipping * clipping;
    channel.rounding += rounding * rounding;
    channel.clipped += std::abs(clipping) > step;
    channel.least = std::min(channel.least, x);
    channel.most = std::max(channel.most, x);
    if (x > low_ / 2) leastUnmasked_ = std::min(leastUnmasked_, x);
  }
}

EncodingSurvey::Channel EncodingSurvey::whole() const {
  Channel all;
  for (const Channel& each : channels_) {
    all = {all.count + each.count,       all.signal + each.signal,
           all.clipping + each.clipping, all.rounding + each.rounding,
           all.clipped + each.clipped,   std::min(all.least, each.least),
           std::max(all.most, each.most)};
  }
  return all;
}

double EncodingSurvey::spanOf(float least, float most) const {
  // Wider types have no zero point.
  return elementSize(type_.dtype) > 1 ? 2.0 * std::max(-least, most) : double{most} - least;
}

double EncodingSurvey::span() const {
  const Channel all = whole();
  return spanOf(all.least, all.most);
}

double EncodingSurvey::unequalChannels() const {
  constexpr int64_t kFewestInChannel = 4;
  std::vector<double> spans;
  for (const Channel& each : channels_) {
    if (each.count >= kFewestInChannel && each.signal > 0)
      spans.push_back(spanOf(each.least, each.most));
  }
  return spans.size() < 2 ? 1 : span() / quantileOf(std::move(spans), 4);
}

EncodingLoss EncodingSurvey::loss() const {
  const Channel all = whole();
  EncodingLoss loss{.clippingDb = sqnrOf(all.signal, all.clipping),
                    .coarsenessDb = sqnrOf(all.signal, all.rounding)};
  for (size_t i = 0; channels_.size() > 1 && i < channels_.size(); ++i) {
    loss.channelClippingDb.push_back(sqnrOf(channels_[i].signal, channels_[i].clipping));
    loss.channelCoarsenessDb.push_back(sqnrOf(channels_[i].signal, channels_[i].rounding));
  }
  const auto blame = [&](Cause cause, double avoidableDb, std::string reason, std::string remedy) {
    std::tie(loss.cause, loss.avoidableDb) = std::pair(cause, avoidableDb);
    std::tie(loss.reason, loss.remedy) = std::pair(std::move(reason), std::move(remedy));
    return loss;
  };
  const double headroom = span() > 0 ? range() / span() : 1;
  const double masked = all.least < low_ / 2 ? range() / spanOf(leastUnmasked_, all.most) : 1;
  const double inequality = unequalChannels();
  const std::string ranges = fmt::format("from {:.3g} to {:.3g}", low_, high_);
  const std::string values = fmt::format("from {:.3g} to {:.3g}", all.least, all.most);
  if (all.clipped > 0 && all.clipping > all.rounding) {
    const double share = 100 * static_cast<double>(all.clipped) / static_cast<double>(all.count);
    // A range that holds them all has larger steps.
    const double step = type_.scale() / std::min(headroom, 1.0);
    const double unclipped = static_cast<double>(all.count) * step * step / 12;
    return blame(Cause::Clipping, std::max(0.0, sqnrOf(all.clipping + all.rounding, unclipped)),
                 fmt::format("its range, {}, clips {:.2g}% of its values, which go {}", ranges,
                             share, values),
                 "Calibrate on data like this, prepared as it is in use");
  }
  if (masked > kUsualHeadroom * kUsualInequality * 2 && std::isfinite(masked)) {
    return blame(Cause::Mask, foldInDb(masked),
                 fmt::format("the mask sets the scale: at {:.3g}, it makes the range {:.0f} times "
                             "wider than the other values need",
                             all.least, masked),
                 "Use a smaller mask, such as -30, or keep this operator in float");
  }
  if (inequality > kUsualInequality &&
      headroom < std::min(2 * kUsualHeadroom, inequality / kUsualInequality)) {
    return blame(
        Cause::UnequalChannels, foldInDb(inequality / kUsualInequality * std::max(headroom, 1.0)),
        fmt::format("its channel ranges differ {:.0f}-fold, so that one in four gets {} or fewer",
                    inequality,
                    plural(std::llround(span() / inequality / type_.scale()) + 1, "level")),
        "Equalize the channels before quantizing, or give this tensor 16 bits");
  }
  if (headroom > kUsualHeadroom) {
    return blame(Cause::WideRange, foldInDb(headroom),
                 fmt::format("its range, {}, is {:.0f} times wider than its values, which go {}",
                             ranges, headroom, values),
                 "Calibrate on data like this, and leave out outliers");
  }
  return blame(
      Cause::FewBits, foldInDb(headroom),
      fmt::format("{} leaves it an SQNR of {:.1f} dB", nameOf(type_.dtype), loss.coarsenessDb),
      "Give this tensor more bits");
}

double weightHeadroom(const Value& weights, int64_t channels) {
  const TensorType& type = weights.type();
  if (type.rank() < 2 || type.count() == 0) return 1;
  const AxisSplit split = type.isPerChannel()
                              ? type.channels()
                              : splitAt(type.shape, type.dim(0) == channels ? 0 : type.rank() - 1);
  const Value reals = dequantize(weights);
  const std::span<const float> numbers = reals.as<float>();
  std::vector<double> largest(split.size);
  for (int64_t run = 0; run < split.outer * split.size; ++run) {
    const auto [low, high] = std::ranges::minmax(numbers.subspan(run * split.inner, split.inner));
    const int64_t channel = run % split.size;
    largest[channel] =
        std::max<double>(largest[channel], std::max(-low, high) / type.scale(channel));
  }
  if (type.isPerChannel()) std::erase(largest, 0.0);
  if (largest.empty()) return 1;
  const IntegerRange range = rangeOf(type.dtype);
  // Weights that all became 0 were smaller than half a step.
  return static_cast<double>(range.highest - range.lowest) / 2 /
         std::max(quantileOf(std::move(largest), 2), 0.5);
}

void blameSharedScale(EncodingLoss& loss, std::string_view part, double fold) {
  loss.cause = Cause::SharedScale;
  loss.reason = fmt::format(
      "its operands share one scale, which another sets {:.0f} times too "
      "coarse for '{}', as boxes do for scores",
      fold, part);
  loss.remedy = "Make them separate outputs, or bring them to one range before they are joined";
}

void blameWeights(EncodingLoss& loss, const TensorType& weights, double headroom) {
  loss.avoidableDb = foldInDb(headroom);
  if (headroom <= kUsualHeadroom) {
    loss.reason = fmt::format("its {} weights leave its result an SQNR of {:.1f} dB",
                              nameOf(weights.dtype), loss.coarsenessDb);
    loss.remedy = "Give these weights more bits";
    return;
  }
  loss.cause = Cause::UnequalWeights;
  loss.reason =
      fmt::format("the channel ranges of its weights differ {:.0f}-fold under {}", headroom,
                  weights.isPerChannel() ? "scales that do not follow them" : "one scale");
  loss.remedy = "Quantize these weights by channel";
}

}  // namespace cs
