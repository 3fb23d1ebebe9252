#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

/// A scalar or vector holds one coordinate per value, and a matrix one row.
int64_t coordinatesPerValue(const OpView& op) {
  return op.input().rank() == 2 ? op.input().dim(1) : 1;
}

Types inferSparseToDense(const OpView& op) {
  const Shape shape = op.shapeOperand(1);
  op.check(op.withIntegers(0).rank() <= 2 && coordinatesPerValue(op) == std::ssize(shape) &&
               !shape.empty(),
           0, "do not have one coordinate for each of {} axes", shape.size());
  if (op.input(2).rank() > 0) op.checkCount(2, op.input().count() / std::ssize(shape));
  op.checkTypeMatches(3, 2);
  op.checkCount(3, 1);
  return {op.input(2).withShape(shape)};
}

Kernel prepareSparseToDense(const OpView& op) {
  return [depth = coordinatesPerValue(op), step = op.input(2).rank() > 0 ? 1 : 0](Call& call) {
    fillWith(call.output(), call.input(3));
    int64_t next = 0;
    for (const int64_t offset :
         offsetsOfCoordinates(call.input(), depth, call.outputType().shape)) {
      copyRun(call.input(2), next, call.output(), offset, 1);
      next += step;
    }
  };
}

Types inferUpdateSlice(const OpView& op) {
  const TensorType& operand = op.input();
  op.checkTypeMatches(1, 0);
  op.check(std::ranges::equal(op.input(1).shape, operand.shape, std::less_equal()), 1,
           "does not fit inside the operand");
  op.withIntegers(2);
  op.checkCount(2, operand.rank());
  return {operand};
}

Kernel prepareUpdateSlice(const OpView&) {
  return [](Call& call) {
    const Shape& shape = call.input().shape();
    const Shape& update = call.input(1).shape();
    const Ints starts = integersOf(call.input(2));
    View place{0, stridesOf(shape)};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      place.offset +=
          std::clamp<int64_t>(starts[axis], 0, shape[axis] - update[axis]) * place.strides[axis];
    }
    copyRun(call.input(), 0, call.output(), 0, call.input().count());
    copyElements(update, call.input(1), {0, stridesOf(update)}, call.output(), place);
  };
}

Types inferOneHot(const OpView& op) {
  Shape shape = op.withIntegers(0).shape;
  op.checkCount(2, 1);
  op.checkCount(3, 1);
  op.checkTypeMatches(3, 2);
  shape.insert(shape.begin() + op.axis(op.options<OneHotOptions>().axis, std::ssize(shape) + 1),
               op.integer(1));
  return {op.input(2).withShape(shape)};
}

Kernel prepareOneHot(const OpView& op) {
  const AxisSplit split =
      splitAt(op.output().shape, op.axis(op.options<OneHotOptions>().axis, op.output().rank()));
  return [split](Call& call) {
    fillWith(call.output(), call.input(3));
    const Ints indices = integersOf(call.input());
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] < 0 || indices[i] >= split.size) continue;
      copyRun(call.input(2), 0, call.output(),
              (i / split.inner * split.size + indices[i]) * split.inner + i % split.inner, 1);
    }
  };
}

/// The result as [matrices, rows, columns].
AxisSplit matricesOf(const Call& call) {
  return splitAt(call.outputType().shape, call.outputType().rank() - 2);
}

void writeDiagonal(Call& call, const Value& diagonal) {
  const auto [matrices, rows, columns] = matricesOf(call);
  const int64_t length = std::min(rows, columns);
  copyElements({matrices, length}, diagonal, {0, {length, 1}}, call.output(),
               {0, {rows * columns, columns + 1}});
}

Types inferDiag(const OpView& op) {
  const TensorType& diagonal = op.withRankAtLeast(0, 1);
  return {diagonal.withShape(joinShapes(diagonal.shape, {diagonal.dim(-1)}))};
}

Kernel prepareDiag(const OpView& op) {
  return [clear = op.followsTflite() ? fillWithStoredZero : fillWithZero](Call& call) {
    clear(call.output());
    writeDiagonal(call, call.input());
  };
}

Types inferSetDiag(const OpView& op) {
  const TensorType& input = op.withRankAtLeast(0, 2);
  op.checkTypeMatches(1, 0);
  op.checkCount(
      1, elementCount(input.shape, 0, input.rank() - 2) * std::min(input.dim(-1), input.dim(-2)));
  return {input};
}

Kernel prepareSetDiag(const OpView&) {
  return [](Call& call) {
    copyRun(call.input(), 0, call.output(), 0, call.input().count());
    writeDiagonal(call, call.input(1));
  };
}

Kernel prepareBandPart(const OpView& op) {
  return [below = op.integer(1), above = op.integer(2)](Call& call) {
    const auto [matrices, rows, columns] = matricesOf(call);
    fillWithZero(call.output());
    for (int64_t line = 0; line < matrices * rows; ++line) {
      const int64_t first = below < 0 ? 0 : std::max<int64_t>(line % rows - below, 0);
      const int64_t end = above < 0 ? columns : std::min(line % rows + above + 1, columns);
      const int64_t offset = line * columns + first;
      if (first < end) copyRun(call.input(), offset, call.output(), offset, end - first);
    }
  };
}

constexpr OpDef scatter(Op code, std::string_view inputs, Types (*infer)(const OpView&),
                        Kernel (*prepare)(const OpView&), std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Indexing,
          .inputs = inputs,
          .traits = Trait::MovesData,
          .infer = infer,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    scatter(Op::SparseToDense, "#indices #output_shape values default_value", inferSparseToDense,
            prepareSparseToDense),
    scatter(Op::DynamicUpdateSlice, "operand update #start_indices", inferUpdateSlice,
            prepareUpdateSlice),
    scatter(Op::OneHot, "#indices #depth on_value off_value", inferOneHot, prepareOneHot),
    scatter(Op::MatrixDiag, "diagonal", inferDiag, prepareDiag),
    scatter(Op::MatrixSetDiag, "input diagonal", inferSetDiag, prepareSetDiag),
    scatter(
        Op::Custom, "input #num_lower #num_upper",
        [](const OpView& op) { return Types{op.withRankAtLeast(0, 2)}; }, prepareBandPart,
        "MatrixBandPart"),
};

}  // namespace

Family scatters() { return kOperators; }

}  // namespace cs::ops
