#pragma once

#include <optional>

#include "core/diagnose/match/reference.h"

// Reading a reference tensor as if it were one of the model's: in its type and its axis layout.

namespace cs {

struct Alignment {
  /// Axis i of the reference is axis axes[i] of the model's tensor. Empty if the order is the same.
  Ints axes{};
  /// The SQNR over a sample of the elements, up to 100 dB.
  double likeness = 0;
  /// Whether that sample varies, so that being alike says something.
  bool isTelling = false;
};

/// The reference's elements under the type that gives them meaning beside `own`: raw bytes, plain
/// integers and those of a log take its encoding. Empty if their number or kind does not fit.
Value typedLike(const ReferenceTensor& reference, const TensorType& own);

/// The layouts that fit: the same order, channels first for channels last, and the reverse.
std::vector<Ints> layoutsFitting(const Shape& own, const Shape& reference);

/// The layout in which the two are most alike. Nothing if none fits.
std::optional<Alignment> align(const Value& own, const ReferenceTensor& reference);

/// `reference`, which is laid out as `axes` says, in the model's shape and order.
Value relaid(const Value& reference, const Shape& shape, const Ints& axes);

/// Both of those in one: the reference, ready to be held against a value of type `own`, or none.
Value alignedWith(const TensorType& own, const ReferenceTensor& reference, const Ints& axes);

}  // namespace cs
