#include "core/ops/kernel_kit.h"
#include "core/ops/movement.h"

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

  float scaled(int64_t position) const {
    return (static_cast<float>(position) + (usesCentres ? 0.5F : 0)) *
           (static_cast<float>(numerator) / static_cast<float>(denominator));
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

/// Two neighbours, and the weight of each.
template <class Weight>
struct Pair {
  int64_t low;
  int64_t high;
  Weight lowWeight;
  Weight highWeight;
};

Pair<float> realPair(const Sampling& axis, int64_t position) {
  const float exact = axis.scaled(position) - (axis.usesCentres ? 0.5F : 0);
  const int64_t low = axis.inside(std::floor(exact));
  const float past = exact - static_cast<float>(low);
  return {low, axis.inside(std::ceil(exact)), 1 - past, past};
}

/// Positions and weights have 10 fractional bits.
Pair<int64_t> fixedPair(const Sampling& axis, int64_t position) {
  const int64_t step = (1024 * axis.numerator + axis.denominator / 2) / axis.denominator;
  const int64_t exact = position * step + (axis.usesCentres ? step / 2 - 512 : 0);
  const int64_t low = std::clamp<int64_t>(exact / 1024, 0, axis.inputs - 1);
  const int64_t past = exact - 1024 * low;
  return {low, std::clamp<int64_t>((exact + 1023) / 1024, 0, axis.inputs - 1), 1024 - past, past};
}

template <class T, class Weight>
Kernel bilinear(const OpView& op, Pair<Weight> (*pairAt)(const Sampling&, int64_t), auto finish) {
  std::vector<Pair<Weight>> pairs[2];
  for (const int axis : {1, 2}) {
    const Sampling sampling(op, axis);
    for (int64_t i = 0; i < sampling.outputs; ++i) pairs[axis - 1].push_back(pairAt(sampling, i));
  }
  return [rows = pairs[0], columns = pairs[1], finish](Call& call) {
    const Ints strides = stridesOf(call.input().shape());
    T* __restrict out = call.out<T>().data();
    for (int64_t batch = 0; batch < call.input().shape()[0]; ++batch) {
      const auto pixel = [&](int64_t y, int64_t x) {
        return &call.in<T>()[batch * strides[0] + y * strides[1] + x * strides[2]];
      };
      for (const Pair<Weight>& y : rows) {
        for (const Pair<Weight>& x : columns) {
          const T* corners[] = {pixel(y.low, x.low), pixel(y.high, x.low), pixel(y.low, x.high),
                                pixel(y.high, x.high)};
          for (int64_t c = 0; c < strides[2]; ++c) {
            *out++ = static_cast<T>(finish(corners[0][c] * y.lowWeight * x.lowWeight +
                                           corners[1][c] * y.highWeight * x.lowWeight +
                                           corners[2][c] * y.lowWeight * x.highWeight +
                                           corners[3][c] * y.highWeight * x.highWeight));
          }
        }
      }
    }
  };
}

Kernel prepareBilinear(const OpView& op) {
  const auto roundFixed = [](int64_t sum) {
    return (sum + (sum > 0 ? 1 << 19 : -(1 << 19))) / (1 << 20);
  };
  switch (op.input().dtype) {
    case DType::Float32: return bilinear<float>(op, realPair, std::identity());
    case DType::Uint8:
      return bilinear<uint8_t>(op, realPair,
                               [](float sum) { return std::clamp(sum + 0.5F, 0.0F, 255.0F); });
    case DType::Int8: return bilinear<int8_t>(op, fixedPair, roundFixed);
    case DType::Int16:
      return op.followsTflite() ? bilinear<int16_t>(op, fixedPair, roundFixed) : throughFloat(op);
    default: return throughFloat(op);
  }
}

constexpr OpDef resize(Op code, Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .category = Category::Pooling,
          .inputs = "input size",
          .trait = Trait::MovesData,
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
