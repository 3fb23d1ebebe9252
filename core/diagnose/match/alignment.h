#pragma once

#include <optional>

#include "core/diagnose/match/reference.h"
#include "core/diagnose/match/tensor_pair.h"

// Reading a reference tensor as if it were one of the model's: in its type and its axis layout.

namespace cs {

/// The reference's elements under the type that gives them meaning beside `own`: raw bytes, plain
/// integers and those of a log take its encoding. Empty if their number or kind does not fit.
Value typedLike(const ReferenceTensor& reference, const TensorType& own);

/// The layouts that fit: the same order, channels first for channels last, and the reverse.
std::vector<Ints> layoutsFitting(const Shape& own, const Shape& reference);
/// For each axis of the model's tensor, its stride in the reference.
Ints stridesInReference(const Shape& shape, const Ints& axes);
/// `reference`, which is laid out as `axes` says, in the model's shape and order.
Value relaid(const Value& reference, const Shape& shape, const Ints& axes);

/// For a printed tensor with fewer numbers than `own`: where the missing ones belong. That is at
/// the end, unless a gap elsewhere fits far better. Nothing if it is not such a tensor.
std::optional<Alignment> alignExcerpt(const Value& own, const ReferenceTensor& printed);
/// The elements of `own` that the reference has: all, unless it is an excerpt.
Value excerptOf(const Value& own, const Alignment& alignment);

/// The reference, ready to be held against `excerptOf` a value of type `own`, or none.
Value alignedWith(const TensorType& own, const ReferenceTensor& reference,
                  const Alignment& alignment);

}  // namespace cs
