#include "core/ops/linear/linear.h"

#include "core/ops/kit/float_path.h"
#include "core/ops/linear/linear_loop.h"
#include "core/ops/linear/row_loop.h"

namespace cs {

LinearPath linearPath(const LinearTypes& types, int64_t channelAxis, bool followsTflite) {
  const auto& [input, weights, bias, output] = types;
  const bool scalesFitChannels =
      hasOneScale(weights) || (weights.isPerChannel() && weights.channelAxis() == channelAxis);
  const bool hasByteWeights = scalesFitChannels && elementSize(weights.dtype) == 1;
  if (input.dtype == DType::Float32 && output.dtype == DType::Float32) {
    const bool quantizesInput = followsTflite && hasByteWeights &&
                                memoryType(weights.dtype) == DType::Int8 && input.count() > 0;
    return quantizesInput ? LinearPath::DynamicRange : LinearPath::Float;
  }
  const bool isPlainProduct = input.dtype == DType::Int8 && weights.dtype == DType::Int8 &&
                              output.dtype == DType::Int32 && !input.isQuantized() &&
                              !weights.isQuantized() && !bias;
  if (isPlainProduct) return LinearPath::Narrow;
  if (!hasOneScale(input) || (bias && !isInteger(bias->dtype))) return LinearPath::None;

  const bool hasByteOutput = hasOneScale(output) && elementSize(output.dtype) == 1;
  const bool hasInt16Output = hasOneScale(output) && output.dtype == DType::Int16;
  const bool hasRawOutput = output.dtype == DType::Int32 && !output.isPerChannel();
  if (elementSize(input.dtype) == 1 && hasByteWeights &&
      (hasByteOutput || hasInt16Output || hasRawOutput)) {
    return LinearPath::Narrow;
  }
  const bool isWide = input.dtype == DType::Int16 && scalesFitChannels &&
                      elementSize(weights.dtype) <= 2 && hasInt16Output;
  return isWide ? LinearPath::Wide : LinearPath::None;
}

Kernel linearKernel(const OpView& op, LinearPlan plan) {
  const TensorType* bias = op.has(plan.bias) ? &op.input(plan.bias) : nullptr;
  const LinearPath path =
      linearPath({op.input(plan.input), op.input(plan.weights), bias, op.output()},
                 plan.channelAxis, op.followsTflite());
  if (path == LinearPath::None) return throughFloat(op, plan.input);
  const auto statedBias = static_cast<DType>(op.node().options.integer("quantized_bias_type"));
  plan.hasInt32Bias = (bias ? bias->dtype : statedBias) == DType::Int32;
  plan.hasConstantWeights = op.isConstant(plan.weights);
  if (path == LinearPath::Narrow && suitsRowLoop(plan, op.input(plan.weights)))
    return rowLoop(std::move(plan));
  return linearLoop(std::move(plan), path);
}

TensorType linearResult(const OpView& op, int input, int weights, Shape shape) {
  for (const int index : {input, weights}) {
    if (!isFloat(op.input(index).dtype)) op.withIntegers(index);
  }
  const bool sumsToInt32 = isInteger(op.input(input).dtype) && op.output().dtype == DType::Int32;
  return (sumsToInt32 ? op.output() : op.input(input)).withShape(std::move(shape));
}

}  // namespace cs
