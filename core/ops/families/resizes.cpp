#include "core/compute/interpolation.h"
#include "core/compute/threads.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

Types inferResize(const OpView& op) {
  const Shape& image = op.withRank(0, 4).shape;
  op.check(image[1] > 0 && image[2] > 0, 0, "has no pixels");
  op.checkCount(1, 2);
  const Shape size = op.shapeOperand(1);
  return {op.input().withShape({image[0], size[0], size[1], image[3]})};
}

/// How output positions map to input positions along one axis.
struct Sampling {
  Sampling(const OpView& op, int axis)
      : inputs(op.input().dim(axis)),
        outputs(op.output().dim(axis)),
        alignsCorners(op.node().options.integer("align_corners") != 0),
        usesCentres(op.node().options.integer("half_pixel_centers") != 0),
        numerator(alignsCorners && outputs > 1 ? inputs - 1 : inputs),
        denominator(alignsCorners && outputs > 1 ? outputs - 1 : outputs) {}

  float ratio() const { return static_cast<float>(numerator) / static_cast<float>(denominator); }
  float scaled(int64_t position) const {
    return (static_cast<float>(position) + (usesCentres ? 0.5F : 0)) * ratio();
  }
  int64_t inside(double position) const { return saturate(position, {0, inputs - 1}); }

  int64_t inputs;
  int64_t outputs;
  bool alignsCorners;
  bool usesCentres;
  int64_t numerator;
  int64_t denominator;
};

Kernel prepareNearest(const OpView& op) {
  const auto nearest = [](const Sampling& axis, int64_t position) {
    const float exact = axis.scaled(position);
    return axis.inside(axis.alignsCorners ? std::round(exact) : std::floor(exact));
  };
  const Sampling rows(op, 1);
  const Sampling columns(op, 2);
  const int64_t depth = op.input().dim(3);
  Ints offsets;
  for (int64_t line = 0; line < op.input().dim(0) * rows.outputs; ++line) {
    const int64_t row = line / rows.outputs * rows.inputs + nearest(rows, line % rows.outputs);
    for (int64_t x = 0; x < columns.outputs; ++x)
      offsets.push_back((row * columns.inputs + nearest(columns, x)) * depth);
  }
  return [offsets = std::move(offsets), depth](Call& call) {
    gatherRuns(call.input(), offsets, depth, call.output());
  };
}

Neighbours realNeighbours(const Sampling& axis, int64_t position) {
  // Fused, as compilers fuse it in TFLite.
  const float half = axis.usesCentres ? 0.5F : 0;
  const float exact = std::fma(static_cast<float>(position) + half, axis.ratio(), -half);
  const int64_t low = axis.inside(std::floor(exact));
  const float past = exact - static_cast<float>(low);
  return {low, axis.inside(std::ceil(exact)), 1 - past, past};
}

/// Positions are counted in the units of the weights.
Neighbours fixedNeighbours(const Sampling& axis, int64_t position) {
  constexpr int64_t kOne = kWholeWeight;
  const int64_t step = (kOne * axis.numerator + axis.denominator / 2) / axis.denominator;
  const int64_t exact = position * step + (axis.usesCentres ? step / 2 - kOne / 2 : 0);
  const int64_t low = std::clamp<int64_t>(exact / kOne, 0, axis.inputs - 1);
  const int64_t high = std::clamp<int64_t>((exact + kOne - 1) / kOne, 0, axis.inputs - 1);
  const auto past = static_cast<float>(low == high ? 0 : exact - kOne * low);
  return {low, high, kOne - past, past};
}

Kernel prepareBilinear(const OpView& op) {
  const DType dtype = op.input().dtype;
  const bool isFixed = dtype == DType::Int8 || (dtype == DType::Int16 && op.followsTflite());
  if (!isFixed && dtype != DType::Float32 && dtype != DType::Uint8) return throughFloat(op);
  const auto neighboursOn = [&](int axis) {
    const Sampling sampling(op, axis);
    std::vector<Neighbours> all;
    for (int64_t i = 0; i < sampling.outputs; ++i)
      all.push_back(isFixed ? fixedNeighbours(sampling, i) : realNeighbours(sampling, i));
    return all;
  };
  return [lines = neighboursOn(1), columns = neighboursOn(2)](Call& call) {
    const Value& input = call.input();
    const Shape& shape = input.shape();
    const int64_t lineSize = std::ssize(columns) * shape[3];
    std::byte* results = call.output().writableBytes();
    const auto resizeLines = [&](int64_t first, int64_t count) {
      for (int64_t i = first; i < first + count; ++i) {
        const auto [batch, line] = std::div(i, std::ssize(lines));
        const std::byte* image = input.bytes().data() + batch * (input.bytes().size() / shape[0]);
        interpolateLine({input.dtype(), image, shape[2], shape[3]}, lines[line], columns,
                        results + i * lineSize * elementSize(input.dtype()));
      }
    };
    forEachRange(shape[0] * std::ssize(lines), call.threads(), resizeLines, lineSize);
  };
}

constexpr OpDef resize(Op code, Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .category = Category::Pooling,
          .inputs = "input #size",
          .traits = Trait::MovesData | Trait::PassesChannelFactors,
          .infer = inferResize,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    resize(Op::ResizeNearestNeighbor, prepareNearest),
    resize(Op::ResizeBilinear, prepareBilinear),
};

}  // namespace

Family resizes() { return kOperators; }

}  // namespace cs::ops
