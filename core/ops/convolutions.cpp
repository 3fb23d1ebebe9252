#include <utility>

#include "core/ops/convolution_geometry.h"
#include "core/ops/kernel_kit.h"

namespace cs::ops {
namespace {

Window window2D(const Shape& image, const Shape& filter, const auto& options) {
  return {{image[1], filter[1], options.strideH, options.dilationHFactor, options.padding},
          {image[2], filter[2], options.strideW, options.dilationWFactor, options.padding}};
}

/// Neighbouring outputs along one axis, whose windows have the same taps inside the input.
struct Stretch {
  int64_t firstOutput;
  int64_t outputs;
  int64_t firstTap;
  int64_t taps;
};

std::vector<Stretch> stretchesOf(const WindowAxis& axis) {
  const auto tapsBelow = [&](int64_t distance) {
    return std::clamp<int64_t>((distance + axis.dilation - 1) / axis.dilation, 0, axis.size);
  };
  std::vector<Stretch> stretches;
  for (int64_t output = 0; output < axis.output; ++output) {
    const int64_t start = output * axis.stride - axis.before;
    const int64_t first = tapsBelow(-start);
    const int64_t taps = tapsBelow(axis.input - start) - first;
    if (stretches.empty() || stretches.back().firstTap != first || stretches.back().taps != taps)
      stretches.push_back({output, 0, first, taps});
    ++stretches.back().outputs;
  }
  return stretches;
}

/// One group for each combination of the axes' stretches.
std::vector<RowGroup> slidingGroups(const Window& window, const Shape& input, const Shape& output) {
  const Ints strides = stridesOf(input);
  const Ints outputStrides = stridesOf(output);
  std::vector<std::vector<Stretch>> stretches;
  Shape counts;
  Shape sizes;
  for (const WindowAxis& axis : window) {
    counts.push_back(std::ssize(stretches.emplace_back(stretchesOf(axis))));
    sizes.push_back(axis.size);
  }
  std::vector<RowGroup> groups;
  for (int64_t number = 0; number < elementCount(counts); ++number) {
    const Ints choice = unravel(number, counts);
    Shape pixels{input[0]};
    View read{0, {strides[0]}};
    View written{0, subShape(outputStrides, 0, std::ssize(output) - 1)};
    Shape taps;
    View tapOffsets;
    View tapIndices{0, stridesOf(sizes)};
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      const Stretch& stretch = stretches[i][choice[i]];
      pixels.push_back(stretch.outputs);
      written.offset += stretch.firstOutput * outputStrides[i + 1];
      taps.push_back(stretch.taps);
      tapOffsets.strides.push_back(stretch.taps > 1 ? strides[i + 1] * axis.dilation : 0);
      tapIndices.offset += stretch.firstTap * tapIndices.strides[i];
      // A row starts under its first tap. Without taps it reads nothing, and stays in its batch.
      const int64_t start =
          stretch.firstOutput * axis.stride - axis.before + stretch.firstTap * axis.dilation;
      if (stretch.taps > 0) read.offset += start * strides[i + 1];
      read.strides.push_back(stretch.taps > 0 && stretch.outputs > 1 ? strides[i + 1] * axis.stride
                                                                     : 0);
    }
    groups.push_back({offsetsOf(pixels, read),
                      tapsAt(offsetsOf(taps, tapOffsets), offsetsOf(taps, tapIndices)),
                      offsetsOf(pixels, written)});
  }
  return groups;
}

/// A plan with one product over a sliding window. Padding is left out of the sums, unless that
/// makes very many groups or `prefersPadding`; then the staging adds it.
LinearPlan slidingPlan(const OpView& op, Window window, int64_t repeats, bool prefersPadding) {
  constexpr int64_t kMostGroups = 100;
  int64_t groups = 1;
  for (const WindowAxis& axis : window) groups *= std::ssize(stretchesOf(axis));
  Ints before;
  Shape spatial;
  for (WindowAxis& axis : window) {
    const bool pads = prefersPadding || groups > kMostGroups;
    if (pads) axis.input = axis.padded();
    before.push_back(pads ? std::exchange(axis.before, 0) : 0);
    spatial.push_back(axis.input);
  }
  LinearPlan plan{.staging = stagingFor(op.input().shape, before, spatial, repeats),
                  .activation = op.fusedActivation()};
  const Shape& staged = plan.staging ? plan.staging->shape : op.input().shape;
  plan.quantizedRun = stridesOf(staged)[0];
  plan.products.push_back({.groups = slidingGroups(window, staged, op.output().shape)});
  return plan;
}

/// Neighbouring taps that follow each other in both operands become one longer tap.
void mergeTaps(Product& product, int64_t width) {
  WeightLayout& weights = product.weights;
  std::vector<Tap>& taps = product.groups[0].taps;
  if (width == 1 || product.groups.size() > 1 || taps.size() != weights.taps.size() ||
      taps[1].offset != weights.depth ||
      weights.taps[1] - weights.taps[0] != weights.depth * weights.depthStride) {
    return;
  }
  const size_t count = taps.size() / width;
  for (size_t i = 0; i < count; ++i) {
    taps[i].offset = taps[i * width].offset;
    weights.taps[i] = weights.taps[i * width];
  }
  taps.resize(count);
  weights.taps.resize(count);
  weights.depth *= width;
}

Types inferConvolution(const OpView& op, const Window& window, FilterAxes axes) {
  const TensorType& input = op.input();
  const int64_t depth = op.input(1).dim(axes.inputAxis);
  const int64_t channels = op.input(1).dim(axes.outputAxis);
  op.check(depth > 0 && input.dim(-1) >= depth && input.dim(-1) % depth == 0 &&
               channels % (input.dim(-1) / depth) == 0,
           1, "reads {} channels into {}, which does not fit an input with {}", depth, channels,
           input.dim(-1));
  op.checkCount(2, channels);
  return {linearResult(op, 0, 1, windowedShape(input.dim(0), window, channels))};
}

Kernel convolutionKernel(const OpView& op, const Window& window, FilterAxes axes) {
  const TensorType& filter = op.input(1);
  const Ints strides = stridesOf(filter.shape);
  const int64_t depth = filter.dim(axes.inputAxis);
  const int64_t groups = op.input().dim(-1) / depth;
  const int64_t spatialEnd = axes.firstSpatialAxis + std::ssize(window);

  // Taps of a few channels are too short a loop, and padding lets them be merged.
  LinearPlan plan = slidingPlan(op, window, 1, depth < 16);
  plan.channelAxis = axes.outputAxis;
  plan.quantizesAsymmetrically =
      filter.isPerChannel() &&
      std::ranges::adjacent_find(filter.quantization->scales, std::not_equal_to()) !=
          filter.quantization->scales.end();
  Product first = std::move(plan.products[0]);
  first.weights = {.columns = filter.dim(axes.outputAxis) / groups,
                   .columnStride = strides[axes.outputAxis],
                   .taps = offsetsOf(subShape(filter.shape, axes.firstSpatialAxis, spatialEnd),
                                     {0, subShape(strides, axes.firstSpatialAxis, spatialEnd)}),
                   .depth = depth,
                   .depthStride = strides[axes.inputAxis]};
  mergeTaps(first, window.back().size);
  plan.products.assign(groups, first);
  for (int64_t group = 1; group < groups; ++group) {
    Product& product = plan.products[group];
    product.firstChannel = group * product.weights.columns;
    product.weights.offset = product.firstChannel * product.weights.columnStride;
    for (RowGroup& rows : product.groups) {
      for (Tap& tap : rows.taps) tap.offset += group * depth;
      for (int64_t& row : rows.outputRows) row += product.firstChannel;
    }
  }
  return linearKernel(op, std::move(plan));
}

Window conv2DWindow(const OpView& op) {
  return window2D(op.withRank(0, 4).shape, op.withRank(1, 4).shape, op.options<Conv2DOptions>());
}

Window conv3DWindow(const OpView& op) {
  return window3D(op.withRank(0, 5).shape, op.withRank(1, 5).shape, op.options<Conv3DOptions>());
}

Window depthwiseWindow(const OpView& op) {
  return window2D(op.withRank(0, 4).shape, op.withRank(1, 4).shape,
                  op.options<DepthwiseConv2DOptions>());
}

Types inferDepthwise(const OpView& op) {
  const Window window = depthwiseWindow(op);
  const int64_t depth = op.input().dim(3);
  const int64_t channels = op.input(1).dim(3);
  if (op.input(1).dim(0) != 1 || depth == 0 || channels % depth != 0) {
    op.reject(1, fmt::format("has shape {} where 1, height, width and a multiple of {} are needed",
                             formatShape(op.input(1).shape), depth));
  }
  op.checkCount(2, channels);
  return {linearResult(op, 0, 1, windowedShape(op.input().dim(0), window, channels))};
}

Kernel prepareDepthwise(const OpView& op) {
  const int64_t channels = op.output().dim(3);
  LinearPlan plan = slidingPlan(op, depthwiseWindow(op), channels / op.input().dim(3), false);
  plan.channelAxis = 3;
  plan.isDepthwise = true;
  plan.quantizesAsymmetrically = true;
  plan.products[0].weights = {
      .columns = channels, .taps = {0}, .depth = op.input(1).count() / channels};
  return linearKernel(op, std::move(plan));
}

/// Each result takes all of the filter's weights for its channel.
int64_t convolutionMacs(const OpView& op) {
  return op.output().count() * (op.input(1).count() / std::max<int64_t>(op.output().dim(-1), 1));
}

constexpr OpDef kOperators[] = {
    {.code = Op::Conv2D,
     .category = Category::Convolution,
     .inputs = "input filter bias?",
     .infer = [](const OpView& op) { return inferConvolution(op, conv2DWindow(op), kOhwi); },
     .prepare = [](const OpView& op) { return convolutionKernel(op, conv2DWindow(op), kOhwi); },
     .macs = convolutionMacs},
    {.code = Op::Conv3D,
     .category = Category::Convolution,
     .inputs = "input filter bias?",
     .infer = [](const OpView& op) { return inferConvolution(op, conv3DWindow(op), kDhwio); },
     .prepare = [](const OpView& op) { return convolutionKernel(op, conv3DWindow(op), kDhwio); },
     .macs = convolutionMacs},
    {.code = Op::DepthwiseConv2D,
     .category = Category::Convolution,
     .inputs = "input filter bias?",
     .infer = inferDepthwise,
     .prepare = prepareDepthwise,
     .macs = convolutionMacs},
};

}  // namespace

Family convolutions() { return kOperators; }

}  // namespace cs::ops
