#pragma once

#include <map>

#include "core/compute/error_sums.h"
#include "core/diagnose/evaluate/prediction.h"

namespace cs {

/// How predictions compare with what they should be. Scores of records add up.
struct Score {
  /// In the confusion: a box that was missed or made up, or an answer that was NaN.
  static constexpr int64_t kNothing = -1;

  struct OfClass {
    int64_t index;
    /// How many it has, and how many of them were found.
    int64_t count = 0;
    int64_t right = 0;
    /// What it was most often taken for, and how often.
    int64_t mistakenFor = kNothing;
    int64_t mistakes = 0;

    double share() const { return static_cast<double>(right) / static_cast<double>(count); }
  };

  ResultForm form = ResultForm::Values;
  int64_t records = 0;
  /// Those whose class is among the prediction's.
  int64_t withinTop = 0;
  /// By true and by predicted class: records, boxes or pixels.
  std::map<std::pair<int64_t, int64_t>, int64_t> confusion{};
  /// Of the boxes that matched.
  double overlap = 0;
  /// For the forms that have no classes.
  ErrorSums errors{};

  Score& operator+=(const Score& other);

  bool hasClasses() const;
  /// The share of records or pixels that are right; for boxes, the F1 score. Only if it has
  /// classes.
  double accuracy() const;
  /// Of boxes.
  double precision() const;
  double recall() const;
  /// Of the matched boxes, or the mean over a mask's classes.
  double meanOverlap() const;
  /// The worst first.
  std::vector<OfClass> classes() const;
};

/// Of one record.
Score scoreOf(ResultForm form, const Prediction& prediction, const Prediction& truth);

}  // namespace cs
