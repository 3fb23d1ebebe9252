#pragma once

#include <optional>

#include "core/compute/error_sums.h"
#include "core/compute/used_levels.h"

namespace cs {

enum class Measure : uint8_t { Sqnr, Cosine, MaxError, MeanError, MaxSteps, Clipped, Levels };
constexpr Measure kMeasures[] = {Measure::Sqnr,      Measure::Cosine,   Measure::MaxError,
                                 Measure::MeanError, Measure::MaxSteps, Measure::Clipped,
                                 Measure::Levels};
/// As JSON and CSV have it: "sqnr_db", "max_error".
std::string_view nameOf(Measure measure);

/// A negative axis counts from the end. One channel where several would be of no use.
Channels channelsAlong(const Value& value, int64_t axis);

/// How a tensor differs from its reference, over any number of records, in constant memory.
class TensorError {
 public:
  static constexpr int64_t kWhole = -1;

  /// Channels lie along `axis`; a negative one counts from the end.
  explicit TensorError(int64_t axis = -1) : axis_(axis) {}

  /// `reference` has the shape of `own`. Returns the sums of this pair alone.
  ErrorSums add(const Value& own, const Value& reference);

  int64_t axis() const { return axis_; }
  const ErrorSums& whole() const { return whole_; }
  /// Empty for a vector, or if the axis changes its length.
  const std::vector<ErrorSums>& channels() const { return channels_; }
  /// The one with the lowest SQNR, of those where the reference is not all zero; -1 if none.
  int64_t worstChannel() const;
  /// As `stepOf` gives it.
  double step() const { return step_; }

  /// Nothing where it does not apply: steps, clipping and levels need a quantized tensor. Levels
  /// are counted for up to 16 bits, and by channel for 8.
  std::optional<double> measure(Measure measure, int64_t channel = kWhole) const;

 private:
  int64_t axis_;
  ErrorSums whole_;
  std::vector<ErrorSums> channels_;
  double step_ = 0;
  UsedLevels levels_;
};

}  // namespace cs
