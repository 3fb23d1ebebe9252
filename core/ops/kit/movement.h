#pragma once

#include "core/compute/strided.h"
#include "core/ops/call.h"
#include "core/ops/op_view.h"

// Moving elements takes their size, never their type.

namespace cs {

void copyElements(const Shape& shape, const Value& source, const View& from, Value& target,
                  const View& to, int threads = 1);
/// `count` neighbouring elements.
void copyRun(const Value& source, int64_t from, Value& target, int64_t to, int64_t count);

void fillWith(Value& target, const Value& element);
/// The real zero, which is the zero point in a quantized type.
void fillWithZero(Value& target);
/// For the operators where TFLite stores 0 whatever the zero point.
void fillWithStoredZero(Value& target);

/// Fills `target` with runs of `length` elements, each read from an offset into `source`. The run
/// of a negative offset is left as it is.
void gatherRuns(const Value& source, std::span<const int64_t> offsets, int64_t length,
                Value& target);

/// `prepare` for an operator whose result is its first operand's bytes under another type.
Kernel shareInput(const OpView& op);

/// An operator that reads its first operand through strides, and writes its result in order.
struct Rearrangement {
  Shape result;
  /// What is walked, in as many elements as the result has.
  Shape walked;
  View source;
};

Kernel rearrange(const Rearrangement& plan);

/// The table entry of an operator that `Plan` describes whole.
template <Rearrangement (*Plan)(const OpView&)>
constexpr OpDef rearranging(Op code, std::string_view inputs, std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Shape,
          .inputs = inputs,
          .traits = Trait::MovesData,
          .infer = [](const OpView& op) { return Types{op.input().withShape(Plan(op).result)}; },
          .prepare = [](const OpView& op) { return rearrange(Plan(op)); }};
}

/// Where each group of `depth` integers in `indices` points to, in the first axes of `shape`.
/// Throws if one points outside.
Ints offsetsOfCoordinates(const Value& indices, int64_t depth, const Shape& shape);

/// Throws unless 0 <= index < size.
inline int64_t checkedIndex(int64_t index, int64_t size, std::string_view operand) {
  require(index >= 0 && index < size, "{} holds {}, which is not an index below {}", operand, index,
          size);
  return index;
}

}  // namespace cs
