#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

Shape requestedShape(const OpView& op) {
  if (op.has(1) && op.input(1).rank() == 1) return op.integers(1);
  const Shape shape = op.options<ReshapeOptions>().newShape;
  // Early converters wrote a scalar's shape as [0].
  if (shape == Shape{0} && op.input().count() == 1) return {};
  return shape.empty() && op.input().count() != 1 ? op.output().shape : shape;
}

Types inferReshape(const OpView& op) {
  const Shape requested = requestedShape(op);
  Shape shape = requested;
  const auto stretched = std::ranges::find(shape, -1);
  if (stretched != shape.end()) *stretched = 1;
  if (stretched != shape.end() && isSaneShape(shape)) {
    // Zeros on both sides cancel, so an empty tensor still determines the free dimension.
    const auto product = [skipsZeros = elementCount(shape) == 0](Shape sizes) {
      if (skipsZeros) std::erase(sizes, 0);
      return elementCount(sizes);
    };
    *stretched = product(op.input().shape) / product(shape);
  }
  if (!isSaneShape(shape) || elementCount(shape) != op.input().count()) {
    fail("an input of shape {} cannot take shape {}", formatShape(op.input().shape),
         formatShape(requested));
  }
  return {op.input().withShape(shape)};
}

Types inferSqueeze(const OpView& op) {
  const TensorType& input = op.input();
  Ints axes = op.options<SqueezeOptions>().squeezeDims;
  for (int64_t& axis : axes) {
    axis = op.axis(axis, input.rank());
    op.check(input.dim(axis) == 1, 0, "has size {} on axis {}, which cannot be squeezed",
             input.dim(axis), axis);
  }
  Shape shape;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const bool squeezed = axes.empty() ? input.dim(axis) == 1 : std::ranges::count(axes, axis) > 0;
    if (!squeezed) shape.push_back(input.dim(axis));
  }
  return {input.withShape(shape)};
}

Types inferExpandDims(const OpView& op) {
  Shape shape = op.input().shape;
  shape.insert(shape.begin() + op.axis(op.integer(1), op.input().rank() + 1), 1);
  return {op.input().withShape(shape)};
}

constexpr OpDef reshaping(Op code, std::string_view inputs, Types (*infer)(const OpView&)) {
  return {.code = code,
          .category = Category::Shape,
          .inputs = inputs,
          .traits = Trait::MovesData | Trait::Adapts | Trait::PassesChannelFactors,
          .infer = infer,
          .prepare = shareInput};
}

constexpr OpDef kOperators[] = {
    reshaping(Op::Reshape, "input #shape?", inferReshape),
    reshaping(Op::Squeeze, "input", inferSqueeze),
    reshaping(Op::ExpandDims, "input #axis", inferExpandDims),
};

}  // namespace

Family reshapes() { return kOperators; }

}  // namespace cs::ops
