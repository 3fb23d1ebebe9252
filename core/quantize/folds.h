#pragma once

#include <deque>

#include "core/quantize/judge.h"

namespace cs {

/// Up to `most` of the indices below `available`.
Ints evenlySpread(int64_t most, int64_t available);

/// Follows recipes on some records and judges the results on others. A quarter is held out; of a
/// small set, each quarter in its turn.
class Folds {
 public:
  Folds(const ModelPtr& source, const Samples& samples, bool measuresAgreement);

  /// The first fold's.
  Workshop& workshop() { return folds_.front().workshop; }
  /// The first fold's product, and how those of all folds stand.
  std::pair<Workshop::Product, Standing> tryOut(const Recipe& recipe);
  /// Frees what other recipes than this one need.
  void keepOnly(const Recipe& recipe);

  /// By the labels where they tell the two apart beyond luck, and else by `leastGainDb`.
  bool isBetter(const Standing& one, const Standing& other, double leastGainDb) const;
  /// The accuracy that is lost, or without labels the agreement. Nothing if answers have no
  /// classes.
  std::optional<double> dropOf(const Standing& standing) const;
  std::optional<double> floatAccuracy() const { return ofFloat_.accuracy; }
  int64_t heldOut() const { return heldOut_; }

 private:
  struct Fold {
    Workshop workshop;
    Judge judge;
  };

  std::deque<Fold> folds_;
  int64_t heldOut_ = 0;
  Standing ofFloat_;
};

}  // namespace cs
