#include "core/base/overflow.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/linear/convolution_geometry.h"
#include "core/ops/linear/sliding_plan.h"

namespace cs::ops {
namespace {

Window window2D(const Shape& image, const Shape& filter, const auto& options) {
  return {{image[1], filter[1], options.strideH, options.dilationHFactor, options.padding},
          {image[2], filter[2], options.strideW, options.dilationWFactor, options.padding}};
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
  for (auto axis = window.rbegin(); axis != window.rend(); ++axis) mergeTaps(first, axis->size);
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
  return kSaturatingProduct(op.output().count(),
                            op.input(1).count() / std::max<int64_t>(op.output().dim(-1), 1));
}

constexpr OpDef kOperators[] = {
    {.code = Op::Conv2D,
     .category = Category::Convolution,
     .inputs = "input *filter +bias?",
     .traits = Trait::IsLinearLayer,
     .infer = [](const OpView& op) { return inferConvolution(op, conv2DWindow(op), kOhwi); },
     .prepare = [](const OpView& op) { return convolutionKernel(op, conv2DWindow(op), kOhwi); },
     .macs = convolutionMacs},
    {.code = Op::Conv3D,
     .category = Category::Convolution,
     .inputs = "input *filter +bias?",
     .traits = Trait::IsLinearLayer,
     .infer = [](const OpView& op) { return inferConvolution(op, conv3DWindow(op), kDhwio); },
     .prepare = [](const OpView& op) { return convolutionKernel(op, conv3DWindow(op), kDhwio); },
     .macs = convolutionMacs},
    {.code = Op::DepthwiseConv2D,
     .category = Category::Convolution,
     .inputs = "input *filter +bias?",
     .traits = Trait::IsLinearLayer,
     .infer = inferDepthwise,
     .prepare = prepareDepthwise,
     .macs = convolutionMacs},
};

}  // namespace

Family convolutions() { return kOperators; }

}  // namespace cs::ops
