#pragma once

#include "core/diagnose/compare/rounding_shadow.h"

// Whether rounding explains the local error of one tensor. docs/comparing.md gives the reasons.

namespace cs {

/// Of one record, or summed over several. All are energies; for indices and truth values, counts of
/// elements.
struct NoiseAccount {
  double signal = 0;
  /// The local error, less what ranges clip.
  double actual = 0;
  double predicted = 0;
  /// The most that rounding could leave.
  double allowed = 0;
  /// What no other arithmetic could be held to: a step, or the last digits of a float.
  double negligible = 0;
  /// What is wrong that the energy of the whole does not show. May be empty.
  std::string flaw{};
  /// The channel that it is in, or -1.
  int64_t channel = -1;

  bool departs() const { return actual > allowed || !flaw.empty(); }
  NoiseAccount& operator+=(const NoiseAccount& other);
  /// An energy as an SQNR.
  double inDb(double noise) const;
};

/// What the reference's side adds to the error.
struct ReferenceNoise {
  /// Of its own operators, if it is a model.
  double energy = 0;
  /// Of its storage: the last digit that was printed, and the roundoff of its floats.
  double resolution = 0;
  double roundoff = 0;
  /// Whether it is the same model on a device, which has the same ranges.
  bool clipsAlike = false;
};

/// `local` and `reference` have one shape, and so has the forecast.
NoiseAccount accountFor(const Value& local, const Value& reference, const Forecast& forecast,
                        const ReferenceNoise& theirs, int64_t channelAxis);

}  // namespace cs
