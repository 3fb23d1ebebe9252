#include "core/diagnose/compare/noise_account.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/match/data_flow.h"
#include "core/diagnose/match/tensor_error.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

/// Sums in another order and approximated functions stay below one part in a thousand.
constexpr double kFloatAgreement = 1e-3;
/// A device that stores 16-bit floats may also sum in them.
constexpr double kRoundoffsInSum = 12;
/// The prediction is one draw of the noise, and the error another. Over many elements they stay
/// within a factor of 2 of each other. The fewer carry the energy, the more luck decides.
constexpr double kMarginDb = 6;
constexpr double kLuckDb = 14;
/// A channel's error may be one offset, which is a single draw.
constexpr double kChannelMarginDb = 23;
constexpr int64_t kFewestInChannel = 16;
constexpr double kLeastClippedNoise = 1e-3;
/// Two right integer kernels differ by at most this many steps.
constexpr double kKernelSteps = 2;

double powerOf(double db) { return std::pow(10, db / 10); }
double squared(double x) { return x * x; }

ErrorSums totalOf(const std::vector<ErrorSums>& channels) {
  ErrorSums total;
  for (const ErrorSums& channel : channels) total += channel;
  return total;
}

double mismatchesBetween(const Value& a, const Value& b) {
  double count = 0;
  for (int64_t i = 0; i < a.count(); ++i) count += numberAt(a, i) != numberAt(b, i) ? 1 : 0;
  return count;
}

/// Noise flips an index where two candidates are close.
NoiseAccount accountForIndices(const Value& local, const Value& reference, const Forecast& forecast,
                               const ReferenceNoise& theirs) {
  const auto count = static_cast<double>(local.count());
  const double predicted = mismatchesBetween(forecast.noisy, forecast.exact) + theirs.energy;
  // Where the operands' noise is only a draw, so are the flips.
  const bool isForeseen = identical(forecast.noisy, local) && forecast.hasExactOperands;
  const double byChance = isForeseen ? 0 : std::min(2.0, std::floor(count / 2));
  const double negligible = count * kFloatAgreement;
  return {count, mismatchesBetween(local, reference), predicted,
          powerOf(kMarginDb) * predicted + byChance + negligible, negligible};
}

/// Clipping is a matter of encoding. The reference may clip alike, as where a range stands in for
/// an activation, or not at all. Gives the lesser error, and the energy of what was set aside for
/// it.
std::pair<std::vector<ErrorSums>, double> errorsBesideClipping(const Value& local,
                                                               const Value& reference,
                                                               const Forecast& forecast,
                                                               Channels along, bool clipsAlike) {
  const Value wanted = clampedTo(realsOf(reference), local.type());
  std::vector<ErrorSums> alike = errorsByChannel(local, wanted, along);
  if (clipsAlike || forecast.hasExactOperands || sharesBytes(forecast.clamped, forecast.exact))
    return {alike, 0};
  const Value unclipped = clampedTo(forecast.exact, local.type());
  const double clipping = errorsByChannel(forecast.clamped, unclipped, {})[0].noise;
  if (clipping == 0) return {alike, 0};
  std::vector<ErrorSums> aside =
      errorsByChannel(local, shifted(wanted, forecast.clamped, unclipped), along);
  if (totalOf(aside).noise >= totalOf(alike).noise) return {alike, 0};
  return {aside, clipping};
}

void findRuinedChannel(const std::vector<ErrorSums>& actual,
                       const std::vector<ErrorSums>& predicted, NoiseAccount& account) {
  const auto channels = static_cast<double>(actual.size());
  double worst = 1;
  for (size_t i = 0; i < actual.size() && actual.size() > 1; ++i) {
    const double allowed =
        powerOf(kChannelMarginDb) * (std::max(predicted[i].noise, account.predicted / channels) +
                                     account.negligible / channels);
    if (actual[i].count < kFewestInChannel || actual[i].noise <= worst * allowed) continue;
    worst = actual[i].noise / allowed;
    account.channel = static_cast<int64_t>(i);
  }
  if (account.channel < 0) return;
  account.flaw = fmt::format(
      "channel {} of its result has an SQNR of {:.1f} dB, although the whole has {:.1f} dB",
      account.channel, actual[account.channel].sqnr(), account.inDb(account.actual));
}

}  // namespace

NoiseAccount& NoiseAccount::operator+=(const NoiseAccount& other) {
  signal += other.signal;
  actual += other.actual;
  predicted += other.predicted;
  allowed += other.allowed;
  negligible += other.negligible;
  if (flaw.empty()) std::tie(flaw, channel) = std::tie(other.flaw, other.channel);
  return *this;
}

double NoiseAccount::inDb(double noise) const {
  return ErrorSums{.signal = signal, .noise = noise}.sqnr();
}

NoiseAccount accountFor(const Value& local, const Value& reference, const Forecast& forecast,
                        const ReferenceNoise& theirs, int64_t channelAxis) {
  if (local.count() == 0) return {};
  const TensorType& type = local.type();
  if (!holdsReals(type)) return accountForIndices(local, reference, forecast, theirs);
  const Channels along = channelsAlong(local, channelAxis);
  const std::vector<ErrorSums> predictedByChannel =
      sharesBytes(forecast.noisy, forecast.clamped)
          ? std::vector<ErrorSums>(along.count)
          : errorsByChannel(forecast.noisy, forecast.clamped, along);
  const ErrorSums predicted = totalOf(predictedByChannel);
  const auto [actualByChannel, clipping] =
      errorsBesideClipping(local, reference, forecast, along, theirs.clipsAlike);
  const ErrorSums actual = totalOf(actualByChannel);
  // What was clipped has had its share of the weights' errors too.
  const double ofClipping =
      clipping * std::clamp(predicted.noise / std::max(predicted.signal, predicted.noise + 1e-30),
                            kLeastClippedNoise, 1.0);

  const double step = std::max({stepOf(type), stepOf(reference.type()), theirs.resolution});
  const double ownRoundoff = isFloat(type.dtype) && elementSize(type.dtype) == 2 ? 0x1p-11 : 0;
  const double agreement =
      std::max(kFloatAgreement, kRoundoffsInSum * std::max(theirs.roundoff, ownRoundoff));
  const double ofFloats = actual.signal * squared(agreement);
  const double ofRounding = static_cast<double>(actual.count) * squared(step) / 12;
  // Any element may fall to the next level, but that excuses no larger error in a few.
  const double ofSteps = std::min(powerOf(kMarginDb) * ofRounding, 1.5 * step * actual.absolute);
  const double carriers = predicted.noise > 0 ? predicted.noise / squared(predicted.largest) : 1;
  NoiseAccount account{actual.signal, actual.noise, predicted.noise + theirs.energy + ofClipping};
  account.allowed =
      powerOf(kMarginDb + kLuckDb / carriers) * account.predicted + ofSteps + ofFloats;
  account.negligible = ofRounding + ofFloats;

  const bool isSameArithmetic = type.isQuantized() && sameEncoding(type, reference.type()) &&
                                forecast.hasExactOperands && theirs.energy <= 2 * ofRounding;
  if (actual.nonFinite > 0) {
    account.flaw = fmt::format("NaN or infinity is on one side only, in {}",
                               plural(actual.nonFinite, "element"));
  } else if (isSameArithmetic && actual.largest > (kKernelSteps + 0.5) * step) {
    account.flaw = fmt::format(
        "its result is up to {:.0f} steps from the reference's, where rounding explains {:.0f}",
        actual.largest / step, kKernelSteps);
  } else if (isSameArithmetic) {
    account.allowed = std::max(account.allowed, account.actual);
  } else if (!account.departs()) {
    findRuinedChannel(actualByChannel, predictedByChannel, account);
  }
  return account;
}

}  // namespace cs
