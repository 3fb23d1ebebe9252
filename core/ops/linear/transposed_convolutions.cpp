// Output positions that are equal modulo the stride are reached by the same filter taps. Each such
// phase is an ordinary convolution with those taps, so no product is spent on inserted zeros.

#include "core/base/overflow.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/linear/convolution_geometry.h"

namespace cs::ops {
namespace {

struct Transposed {
  int input;
  int bias;
  FilterAxes axes;
  Shape result;
  /// Of the convolution that this one reverses, which slides over the result.
  Window window;
};

Transposed builtin2D(const OpView& op) {
  const auto options = op.options<TransposeConvOptions>();
  const Shape& filter = op.withRank(1, 4).shape;
  op.withRank(2, 4);
  op.checkCount(0, 4);
  const Shape result = op.shapeOperand(0);
  return {2,
          3,
          kOhwi,
          result,
          {{result[1], filter[1], options.strideH, 1, options.padding},
           {result[2], filter[2], options.strideW, 1, options.padding}}};
}

Transposed builtin3D(const OpView& op) {
  op.withRank(2, 5);
  op.checkCount(0, 5);
  const Shape result = op.shapeOperand(0);
  return {2, 3, kDhwoi, result,
          window3D(result, op.withRank(1, 5).shape, op.options<Conv3DOptions>())};
}

/// The options are three int32: padding (1 SAME, 2 VALID), stride width and stride height.
Transposed mediaPipe(const OpView& op) {
  const Bytes options = Bytes::copyOf(op.node().customOptions);
  require(options.size() >= 12, "the custom options have {} bytes where 12 are needed",
          options.size());
  const Padding padding = options.read<int32_t>(0) == 1 ? Padding::Same : Padding::Valid;
  const Shape& input = op.withRank(0, 4).shape;
  const Shape& filter = op.withRank(1, 4).shape;
  Transposed transposed{0, 2, kOhwi, {input[0], 0, 0, filter[0]}, {}};
  for (const int axis : {1, 2}) {
    const int64_t stride = options.read<int32_t>(axis == 1 ? 8 : 4);
    const int64_t trimmed =
        padding == Padding::Same
            ? std::max<int64_t>(0,
                                filter[axis] - (input[axis] - 1) % std::max<int64_t>(stride, 1) - 1)
            : 0;
    transposed.result[axis] = stride * (input[axis] - 1) + filter[axis] - trimmed;
    transposed.window.emplace_back(transposed.result[axis], filter[axis], stride, 1, padding);
    transposed.window.back().before = trimmed / 2;
  }
  return transposed;
}

template <Transposed (*Describe)(const OpView&)>
Types inferTransposed(const OpView& op) {
  Transposed t = Describe(op);
  const TensorType& input = op.input(t.input);
  const TensorType& filter = op.input(1);
  op.check(filter.dim(t.axes.inputAxis) == input.dim(-1), 1,
           "reads {} channels of an input with {}", filter.dim(t.axes.inputAxis), input.dim(-1));
  op.check(filter.dim(t.axes.outputAxis) == t.result.back(), 1,
           "writes {} channels of an output with {}", filter.dim(t.axes.outputAxis),
           t.result.back());
  op.checkCount(t.bias, t.result.back());
  t.result[0] = input.dim(0);
  return {linearResult(op, t.input, 1, t.result)};
}

/// Along one axis, the taps that reach output positions phase, phase + stride and so on.
struct PhaseAxis {
  PhaseAxis(const WindowAxis& axis, int64_t phase)
      : outputs((axis.input - phase + axis.stride - 1) / axis.stride) {
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      const int64_t distance = phase + axis.before - tap * axis.dilation;
      if (distance % axis.stride == 0) taps.emplace_back(tap, distance / axis.stride);
    }
  }

  int64_t outputs;
  /// Each with the input position that the phase's first output reads through it.
  std::vector<std::pair<int64_t, int64_t>> taps;
};

Kernel transposedKernel(const OpView& op, const Transposed& t) {
  const Shape& input = op.input(t.input).shape;
  const Shape& result = op.output().shape;
  Ints before;
  Shape padded;
  Shape phases;
  for (size_t i = 0; i < t.window.size(); ++i) {
    const WindowAxis& axis = t.window[i];
    before.push_back((axis.reach() - 1) / axis.stride);
    padded.push_back(before.back() +
                     std::max(input[i + 1], (axis.input - 1 + axis.before) / axis.stride + 1));
    phases.push_back(std::min(axis.stride, axis.input));
  }
  LinearPlan plan{.input = t.input,
                  .bias = t.bias,
                  .channelAxis = t.axes.outputAxis,
                  .staging = stagingFor(input, before, padded),
                  .activation = op.fusedActivation(),
                  .quantizesAsymmetrically = true};
  const Ints strides = stridesOf(plan.staging ? plan.staging->shape : input);
  const Ints resultStrides = stridesOf(result);
  const Ints filterStrides = stridesOf(op.input(1).shape);
  plan.quantizedRun = strides[0];

  for (int64_t number = 0; number < elementCount(phases); ++number) {
    const Ints phase = unravel(number, phases);
    Ints taps{0};
    Product product{
        .weights = {result.back(), filterStrides[t.axes.outputAxis], {0}, input.back()}};
    Shape pixels{result[0]};
    View written{0, {resultStrides[0]}};
    for (size_t i = 0; i < phase.size(); ++i) {
      const PhaseAxis axis(t.window[i], phase[i]);
      pixels.push_back(axis.outputs);
      written.offset += phase[i] * resultStrides[i + 1];
      written.strides.push_back(phases[i] * resultStrides[i + 1]);
      Ints inputTaps;
      Ints weightTaps;
      for (size_t k = 0; k < taps.size(); ++k) {
        for (const auto& [tap, position] : axis.taps) {
          inputTaps.push_back(taps[k] + (before[i] + position) * strides[i + 1]);
          weightTaps.push_back(product.weights.taps[k] +
                               tap * filterStrides[t.axes.firstSpatialAxis + i]);
        }
      }
      taps = std::move(inputTaps);
      product.weights.taps = std::move(weightTaps);
    }
    product.groups = {{offsetsOf(pixels, {0, strides}),
                       tapsAt(taps, offsetsOf({std::ssize(taps)}, {0, {1}})),
                       offsetsOf(pixels, written)}};
    plan.products.push_back(std::move(product));
  }
  return linearKernel(op, std::move(plan));
}

template <Transposed (*Describe)(const OpView&)>
constexpr OpDef transposed(Op code, std::string_view inputs, std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Convolution,
          .inputs = inputs,
          .traits = Trait::IsLinearLayer,
          .infer = inferTransposed<Describe>,
          .prepare = [](const OpView& op) { return transposedKernel(op, Describe(op)); },
          .macs =
              [](const OpView& op) {
                const TensorType& input = op.input(Describe(op).input);
                return kSaturatingProduct(input.count() / std::max<int64_t>(input.dim(-1), 1),
                                          op.input(1).count());
              }};
}

constexpr OpDef kOperators[] = {
    transposed<builtin2D>(Op::TransposeConv, "#output_shape *filter input +bias?"),
    transposed<builtin3D>(Op::Conv3DTranspose, "#output_shape *filter input +bias?"),
    transposed<mediaPipe>(Op::Custom, "input *filter +bias?", "Convolution2DTransposeBias"),
};

}  // namespace

Family transposedConvolutions() { return kOperators; }

}  // namespace cs::ops
