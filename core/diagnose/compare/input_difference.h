#pragma once

#include "core/ir/value.h"

// The ways in which two programs usually prepare one input differently.

namespace cs {

/// How the reference's input comes from the model's: "has its channels in the other order". Both
/// have one shape.
std::string describeInputDifference(const Value& ours, const Value& theirs);

struct Preparation {
  /// As above.
  std::string text;
  Value reals;
};
/// What a reference that does not show its input may have got instead of these real numbers.
std::vector<Preparation> otherPreparations(const Value& reals);

}  // namespace cs
