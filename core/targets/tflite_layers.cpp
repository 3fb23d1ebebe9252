// What TFLite demands of operators with weights.

#include <algorithm>

#include "core/ops/kit/window.h"
#include "core/targets/tflite_demands.h"
#include "core/targets/tflite_tables.h"

namespace cs::tflite {
namespace {

using namespace kernels;
using namespace types;

/// XNNPACK refuses a model in which a layer scales its sums by this much.
constexpr double kMostMultiplier = 256;

TypeSet weightTypes(Op code, TypeSet input) {
  if (input == kQU8) return kQU8;
  const bool takesInt4 = code == Op::DepthwiseConv2D ? input == kQ8 : code != Op::TransposeConv;
  return kQ8 | (takesInt4 ? kQ4 : 0) | (input == kF32 ? kF32 : 0);
}

void checkWeights(const OperatorUse& use, const LayerOperands& at, Objections& objections) {
  const Op code = use.node.code;
  const TypeSet input = typeSetOf(use.input(at.input));
  const TensorType& weights = use.input(at.weights);
  if (!use.inputIs(at.weights, weightTypes(code, input))) {
    objections.expect(false, "its weights are {}, where the kernel takes {} with {} input",
                      nameOf(weights.dtype), nameOfTypes(weightTypes(code, input)),
                      nameOf(use.input(at.input).dtype));
  }
  objections.expect(!use.tensor(use.node.inputs[at.weights]).sparsity || code == Op::FullyConnected,
                    "its weights are sparse, without a DENSIFY");
  if (!weights.isQuantized()) return;
  if (input == kQU8) {
    objections.expect(!weights.isPerChannel(), "its uint8 weights have a scale for each channel");
    return;
  }
  const bool subtractsZeroPoint =
      code == Op::FullyConnected && input != kF32 && !weights.isPerChannel();
  objections.expect(std::ranges::count(weights.quantization->zeroPoints, 0) ==
                        std::ssize(weights.quantization->zeroPoints),
                    !subtractsZeroPoint ? kAll
                    : input == kQ8      ? kXnnpack
                                        : 0,
                    "its weights have a zero point");
  objections.expect(
      !weights.isPerChannel() || weights.channelAxis() == (code == Op::DepthwiseConv2D ? 3 : 0),
      "its weights' scales are not along the result's channels");
  if (input != kF32 || weights.isPerChannel()) return;
  objections.expect(code != Op::DepthwiseConv2D,
                    "its input is float and its weights lack a scale for each channel");
  objections.expect(weights.dtype != DType::Int4 || code != Op::FullyConnected, kXnnpack,
                    "its int4 weights lack a scale for each channel");
}

void checkBias(const OperatorUse& use, const LayerOperands& at, Objections& objections) {
  const Op code = use.node.code;
  const bool isWide = use.inputIs(at.input, kQ16);
  if (!use.has(at.bias)) {
    const bool isLeftOff = use.node.inputs.size() <= at.bias;
    if (code == Op::DepthwiseConv2D && isLeftOff) {
      objections.expect(isWide, kDefault, "it has no bias");
    } else {
      objections.expect(code != Op::Conv2D && code != Op::DepthwiseConv2D, "it has no bias");
    }
    return;
  }
  const TensorType& bias = use.input(at.bias);
  const auto stated = static_cast<DType>(use.node.options.integer("quantized_bias_type"));
  const bool isStated = isWide && stated != DType::Float32;
  const DType wanted = isStated ? stated : usualBiasType(use);
  // The optimized FULLY_CONNECTED goes by the tensor.
  const bool isFound =
      isWide && !isStated && code == Op::FullyConnected && bias.dtype == DType::Int32;
  objections.expect(bias.dtype == wanted, isFound ? kReference : kAll,
                    "its bias is {}, where the kernel reads {}", nameOf(bias.dtype),
                    nameOf(wanted));
  objections.expect(code != Op::DepthwiseConv2D || bias.rank() == 1, "its bias is not a vector");
  objections.expect(bias.isPerChannel() || bias.zeroPoint() == 0, "its bias has a zero point");
}

void checkResult(const OperatorUse& use, const LayerOperands& at, Objections& objections) {
  const TensorType& input = use.input(at.input);
  const TensorType& result = use.output();
  const bool widens = use.inputIs(at.input, kQU8) && use.outputIs(0, kQ16);
  objections.expect(widens || typeSetOf(input) == typeSetOf(result),
                    "its input is {} and its result {}", nameOf(input.dtype), nameOf(result.dtype));
  objections.expect(widens || !use.outputIs(0, kQ16) || result.zeroPoint() == 0,
                    "its result is int16 with a zero point");
  const TensorType& weights = use.input(at.weights);
  if (!use.outputIs(0, kQ8 | kQU8) || !weights.isQuantized()) return;
  const double multiplier =
      double{input.scale()} * std::ranges::max(weights.quantization->scales) / result.scale();
  objections.expect(
      multiplier < kMostMultiplier || !use.around.isConstant(use.node.inputs[at.weights]), kXnnpack,
      "its result's scale is so fine that it multiplies its sums by {:.3g}", multiplier);
}

/// The other kernels work out the padding from the result's size, as a convolution back would.
void checkTransposedSizes(const OperatorUse& use, Objections& objections) {
  const Shape& input = use.inputShape(2);
  const Shape& filter = use.inputShape(1);
  const Shape& result = use.outputShape();
  if (!use.around.hasFixedShape(use.node.outputs[0]) || elementCount(result) == 0) return;
  const auto options = use.node.options.as<TransposeConvOptions>();
  for (const auto& [axis, stride] : {std::pair(1, options.strideH), {2, options.strideW}}) {
    const int64_t starts = result[axis] - (options.padding == Padding::Same ? 1 : filter[axis]);
    objections.expect(starts >= 0 && starts / stride + 1 == input[axis], kDefault,
                      "its result's size and its padding do not imply its input's size");
  }
}

/// Whether a layer's weights are float16 to XNNPACK and its bias is not, or the reverse.
bool mixesFloat16(const OperatorUse& use) {
  const LayerOperands at(operatorOf(use.node));
  if (!use.has(at.bias)) return false;
  const TensorId weights = use.node.inputs[at.weights];
  const TensorId bias = use.node.inputs[at.bias];
  // XNNPACK leaves a layer to the other kernels unless both are known before the run, and it
  // decodes sparse weights to fit their bias.
  const auto isStatic = [&](TensorId id) {
    const Surroundings& around = use.around;
    return around.isConstant(id) ||
           (around.isDecodedFloat16(id) && around.isConstant(around.producer(id)->input(0)));
  };
  if (!isStatic(weights) || !isStatic(bias)) return false;
  if (use.around.staysFloat16(bias)) return !use.around.staysFloat16(weights);
  return use.around.staysFloat16(weights) && use.node.code != Op::FullyConnected;
}

}  // namespace

DType usualBiasType(const OperatorUse& use) {
  const size_t input = LayerOperands(operatorOf(use.node)).input;
  return use.inputIs(input, kF32)   ? DType::Float32
         : use.inputIs(input, kQ16) ? DType::Int64
                                    : DType::Int32;
}

void demands::layer(const OperatorUse& use, Objections& objections) {
  const LayerOperands at(operatorOf(use.node));
  checkWeights(use, at, objections);
  checkBias(use, at, objections);
  checkResult(use, at, objections);
  objections.expect(!mixesFloat16(use), kXnnpack,
                    "one of its weights and its bias is stored as float16, and the other is not");
  if (use.node.code == Op::TransposeConv) checkTransposedSizes(use, objections);
  objections.expect(
      use.node.options.as<FullyConnectedOptions>().fusedActivationFunction <= Activation::Relu6 ||
          (use.inputIs(0, kF32) && !use.inputIs(1, kF32)),
      "its fused activation is not a clamp");
  objections.expect(use.node.options.table() || !use.inputIs(at.input, kQ16),
                    "it has no option table");
}

void demands::batchMatmul(const OperatorUse& use, Objections& objections) {
  const TypeSet left = typeSetOf(use.input(0));
  const bool isWhole = left == kQ8 && use.outputIs(0, kI32);
  objections.expect(
      use.inputIs(1, left == kF32 ? kF32 | kQ8 : left) && (isWhole || use.outputIs(0, left)),
      "the kernel does not make {} from {} and {}", nameOf(use.output().dtype),
      nameOf(use.input(0).dtype), nameOf(use.input(1).dtype));
  objections.expect(!use.input(1).isPerChannel(),
                    "its second operand has a scale for each channel, where the kernel reads one");
  objections.expect(
      left != kQ16 || (use.input(1).zeroPoint() == 0 && use.output().zeroPoint() == 0),
      "it has int16 with a zero point");
  objections.expect(left != kF32 || use.input(1).zeroPoint() == 0, "its weights have a zero point");
}

}  // namespace cs::tflite
