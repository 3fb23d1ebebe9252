#pragma once

#include "core/diagnose/evaluate/output_meaning.h"
#include "core/ir/value.h"

namespace cs {

struct ClassScore {
  int64_t index;
  float score;
};

/// Positions are shares of the picture's width and height.
struct Box {
  float left;
  float top;
  float right;
  float bottom;
  int64_t kind;
  float score;
};

struct Keypoint {
  float x;
  float y;
  /// 1 if the model gives none.
  float score;
};

/// A record's outputs, read in their form. A label is held in the same way.
struct Prediction {
  /// A box with a lower score is not counted as found.
  static constexpr float kLeastScore = 0.5F;

  /// The best first, and the lower index among equals. It is empty if all are NaN.
  std::vector<ClassScore> classes{};
  /// The best first.
  std::vector<Box> boxes{};
  std::vector<Keypoint> points{};
  /// Int32 [height, width]: the class of each pixel.
  Value mask{};
  /// The output that holds the answer, as real numbers.
  Value values{};
};

constexpr int64_t kUsualTopClasses = 5;

/// `top` is how many classes are kept.
Prediction predict(const OutputMeaning& meaning, const std::vector<Value>& outputs,
                   int64_t top = kUsualTopClasses);

/// A label that is a class's name must have been turned into its index. Throws if it is no answer
/// in this form, or none that fits the model's, `own`.
Prediction truthOf(const OutputMeaning& meaning, const Value& label, const Prediction& own);

/// The area that they share, over the area that they cover.
double overlapOf(const Box& a, const Box& b);

/// "cat", or "cup, spoon" for boxes. Empty for a form that has no words.
std::string describe(const OutputMeaning& meaning, const Prediction& prediction);
/// "cat (98.0%)", or "cat (4.21)" for a score that is no probability.
std::string describe(const OutputMeaning& meaning, const ClassScore& score);

}  // namespace cs
