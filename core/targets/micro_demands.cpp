#include "core/targets/micro_demands.h"

#include <algorithm>

#include "core/format/custom_options.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"
#include "core/targets/tflite_demands.h"
#include "core/targets/tflite_tables.h"

namespace cs::micro::demands {
namespace {

using namespace types;

constexpr double kSlack = 1e-3;

void expectOperand(const OperatorUse& use, size_t index, TypeSet taken, Objections& objections) {
  if (!use.has(index) || use.inputIs(index, taken)) return;
  objections.expect(false, "its {} is {}, where the kernel takes {}", use.role(index),
                    nameOf(use.input(index).dtype), nameOfTypes(taken));
}

void expectResult(const OperatorUse& use, TypeSet taken, Objections& objections) {
  objections.expect(use.outputIs(0, taken), "its result is {}, where the kernel gives {}",
                    nameOf(use.output().dtype), nameOfTypes(taken));
}

void expectStored(const OperatorUse& use, size_t index, Objections& objections) {
  objections.expect(!use.has(index) || use.around.isConstant(use.node.inputs[index]),
                    "its {} is computed, where the kernel needs a constant", use.role(index));
}

void expectNoActivation(const OperatorUse& use, Objections& objections) {
  objections.expect(use.node.options.integer("fused_activation_function") == 0,
                    "it has a fused activation, which the kernel refuses");
}

void expectOneScale(const OperatorUse& use, size_t index, std::string_view consequence,
                    Objections& objections) {
  objections.expect(!use.input(index).isPerChannel(), "its {} has a scale for each channel, {}",
                    use.role(index), consequence);
}

bool hasNegative(const OperatorUse& use, size_t index) {
  const TensorId id = use.node.inputs[index];
  return use.around.isConstant(id) &&
         std::ranges::any_of(integersOf(decodeConstant(use.around.graph(), id)),
                             [](int64_t x) { return x < 0; });
}

}  // namespace

void layer(const OperatorUse& use, Objections& objections) {
  const Op code = use.node.code;
  const tflite::LayerOperands at(operatorOf(use.node));
  objections.expect(code != Op::DepthwiseConv2D || use.has(at.bias),
                    "it has no bias, on which the kernel crashes");
  if (use.inputIs(at.input, kF32)) {
    objections.expect(use.inputIs(at.weights, kF32),
                      "its input is float32 and its weights {}, and it has no such hybrid kernels",
                      nameOf(use.input(at.weights).dtype));
    return expectOperand(use, at.bias, kF32, objections);
  }
  const bool isInt8 = use.inputIs(at.input, kQ8);
  expectOperand(use, at.weights, isInt8 && code != Op::TransposeConv ? kQ8 | kQ4 : kQ8, objections);
  const TypeSet wideBias = code == Op::DepthwiseConv2D ? kI64
                           : code == Op::TransposeConv ? kI64 | kInt16
                                                       : kI64 | kI32;
  expectOperand(use, at.bias, isInt8 ? kI32 : wideBias, objections);
  if (code == Op::FullyConnected && use.inputIs(at.weights, kQ4))
    expectOneScale(use, at.weights, "which the kernel refuses in 4 bits", objections);
  objections.expect(use.node.options.integer("weights_format") == 0,
                    "its weights are shuffled, which the kernel refuses");
  const TensorType& weights = use.input(at.weights);
  objections.expect(weights.zeroPoint() == 0,
                    "its weights have a zero point, which the kernel does not take");
  // Sums of 64 bits are shifted left by 7 at most.
  constexpr float kMostMultiplier = 128;
  if (isInt8 || !weights.isQuantized()) return;
  const float multiplier = use.input(at.input).scale() *
                           std::ranges::max(weights.quantization->scales) / use.output().scale();
  objections.expect(multiplier < kMostMultiplier,
                    "its scales ask for a multiplier of {:.3g}, where the kernel stops at {}",
                    multiplier, kMostMultiplier);
}

void storedIndices(const OperatorUse& use, Objections& objections) {
  for (size_t i = 0; i < use.node.inputs.size(); ++i) {
    if (operatorOf(use.node).kindOf(i) == OperandKind::Index) expectStored(use, i, objections);
  }
}

void storedAxis(const OperatorUse& use, Objections& objections) {
  expectStored(use, 2, objections);
}

void sumsFromZero(const OperatorUse& use, Objections& objections) {
  const TensorType& input = use.input();
  // Any kernel may be a step off.
  objections.expect(
      std::abs(static_cast<float>(input.zeroPoint()) * input.scale()) <= 2 * use.output().scale(),
      "its input has the zero point {}, by which the kernel's sums are off", input.zeroPoint());
}

void addN(const OperatorUse& use, Objections& objections) {
  sumsFromZero(use, objections);
  objections.expect(use.node.inputs.size() >= 2, "it has one operand, where the kernel needs two");
  for (size_t i = 1; i < use.node.inputs.size(); ++i) {
    objections.expect(sameEncoding(use.input(i), use.input()),
                      "its operands are quantized differently, which the kernel refuses");
  }
}

void bilinear(const OperatorUse& use, Objections& objections) {
  storedIndices(use, objections);
  const Options& options = use.node.options;
  objections.expect(!options.integer("align_corners") || !options.integer("half_pixel_centers"),
                    "it has both align_corners and half_pixel_centers, which the kernel refuses");
}

void reshape(const OperatorUse& use, Objections& objections) {
  const Shape& from = use.input().shape;
  const Shape& to = use.output().shape;
  objections.expect(
      !isSaneShape(from) || !isSaneShape(to) || elementCount(from) == elementCount(to),
      "it is declared to make {} of {}, and no tensor is resized", formatShape(to),
      formatShape(from));
}

void loop(const OperatorUse& use, Objections& objections) {
  for (const TensorId id : use.node.outputs) {
    objections.expect(id == kNoTensor || !use.tensor(id).hasUnknownDimension(),
                      "a result grows from one iteration to the next, and no tensor is resized");
  }
}

void cast(const OperatorUse& use, Objections& objections) {
  expectResult(use, kF32 | kInt8 | kInt16 | kI32 | kU32, objections);
}

void concatenation(const OperatorUse& use, Objections& objections) {
  constexpr size_t kMostOperands = 10;
  for (size_t i = 0; i < use.node.inputs.size(); ++i) {
    objections.expect(use.inputShape(i).size() == use.outputShape().size(),
                      "its {} has another rank than its result", use.role(i));
  }
  expectNoActivation(use, objections);
  objections.expect(use.node.inputs.size() <= kMostOperands,
                    "it has {} operands, where the kernel stops at {}", use.node.inputs.size(),
                    kMostOperands);
}

void custom(const OperatorUse& use, Objections& objections) {
  if (use.node.isCustom("SignalRfft") || use.node.isCustom("SignalIrfft")) {
    const int64_t length = CustomOptions(use.node.customOptions).integer("fft_length", 0);
    int64_t rest = length;
    for (const int64_t factor : {2, 3, 5}) {
      while (rest > 0 && rest % factor == 0) rest /= factor;
    }
    objections.expect(length >= 4 && rest == 1,
                      "its length is {}, where the kernel takes products of 2, 3 and 5 from 4 on",
                      length);
  }
  if (!use.node.isCustom("TFLite_Detection_PostProcess")) return;
  for (size_t i = 0; i < use.node.inputs.size(); ++i) expectOperand(use, i, kF32, objections);
}

void dequantize(const OperatorUse& use, Objections& objections) {
  expectResult(use, kF32, objections);
  expectOneScale(use, 0, "where the kernel reads one", objections);
}

void embeddingLookup(const OperatorUse& use, Objections& objections) {
  objections.expect(use.inputShape(1).size() >= 2,
                    "its table has one axis, where the kernel needs two");
  if (use.input(1).dtype == use.output().dtype) {
    objections.expect(
        sameEncoding(use.input(1), use.output()),
        "its result is quantized differently from its table, and the kernel does not rescale");
    return;
  }
  expectResult(use, kF32, objections);
  expectOneScale(use, 1, "where the kernel reads one", objections);
  objections.expect(use.input(1).zeroPoint() == 0,
                    "its table has a zero point, which the kernel refuses");
}

void givesInt32(const OperatorUse& use, Objections& objections) {
  expectResult(use, kI32, objections);
}

void hyperbolicTangent(const OperatorUse& use, Objections& objections) {
  if (use.output().isQuantized())
    expectResultEncoding(use, objections, use.inputIs(0, kQ8) ? 1.0 / 128 : 1.0 / 32768, 0, kSlack);
}

void logistic(const OperatorUse& use, Objections& objections) {
  if (use.inputIs(0, kQ8)) expectResultEncoding(use, objections, 1.0 / 256, -128, kSlack);
  if (use.inputIs(0, kQ16)) expectResultEncoding(use, objections, 1.0 / 32768, 0, kSlack);
}

void l2Normalization(const OperatorUse& use, Objections& objections) {
  expectNoActivation(use, objections);
  if (use.inputIs(0, kQ8)) expectResultEncoding(use, objections, 1.0 / 128, 0, kSlack);
}

void logSoftmax(const OperatorUse& use, Objections& objections) {
  if (use.inputIs(0, kQ8)) expectResultEncoding(use, objections, 16.0 / 256, 127);
}

void softmax(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.inputIs(0, kQ8) || use.node.options.table(), "it has no option table");
  expectResult(use, use.inputIs(0, kQ8) ? kQ8 | kQ16 : typeSetOf(use.input()), objections);
  if (use.inputIs(0, kQ16)) {
    expectResultEncoding(use, objections, 1.0 / 32768, 0, kSlack);
  } else if (use.outputIs(0, kQ16)) {
    expectResultEncoding(use, objections, 1.0 / 65536, -32768, kSlack);
  } else if (use.outputIs(0, kQ8)) {
    expectResultEncoding(use, objections, 1.0 / 256, -128);
  }
}

void lstm(const OperatorUse& use, Objections& objections) {
  constexpr size_t kOperands = 24;
  constexpr size_t kFirstWeights = 1;
  constexpr size_t kLastWeights = 8;
  /// Peepholes, the projection, and the layer norms.
  constexpr size_t kIgnored[] = {9, 10, 11, 16, 17, 20, 21, 22, 23};
  objections.expect(use.node.inputs.size() == kOperands,
                    "it has {} operands, where the kernel takes {}", use.node.inputs.size(),
                    kOperands);
  for (size_t i = kFirstWeights; i <= kLastWeights; ++i) {
    objections.expect(use.has(i), "it lacks its {}, which the kernel needs", use.role(i));
    expectOperand(use, i, use.inputIs(0, kF32) ? kF32 : kQ8, objections);
  }
  for (const size_t i : kIgnored)
    objections.expect(!use.has(i), "it has {}, which the kernel does not take", use.role(i));
}

void svdf(const OperatorUse& use, Objections& objections) {
  expectOperand(use, 1, typeSetOf(use.input()), objections);
  expectOperand(use, 2, use.inputIs(0, kF32) ? kF32 : kQ8 | kQ16, objections);
}

void pad(const OperatorUse& use, Objections& objections) {
  storedIndices(use, objections);
  objections.expect(!use.inputIs(0, kQ16) || use.has(2) || use.output().zeroPoint() == 0,
                    "it pads int16 with the stored value 0, where its zero point is {}",
                    use.output().zeroPoint());
}

void prelu(const OperatorUse& use, Objections& objections) {
  constexpr int64_t kMostFloatRank = 4;
  objections.expect(!use.inputIs(0, kF32) || use.rank() <= kMostFloatRank,
                    "it has rank {}, where the kernel stops at {}", use.rank(), kMostFloatRank);
  expectOneScale(use, 1, "where the kernel reads one", objections);
  expectOperand(use, 1, use.inputIs(0, kF32) ? kF32 : kQ8, objections);
}

void quantize(const OperatorUse& use, Objections& objections) {
  const TypeSet results = use.inputIs(0, kQ8)    ? kQuantized | kI32
                          : use.inputIs(0, kQ16) ? kQ8 | kQ16 | kI32
                          : use.inputIs(0, kQU8) ? kQ8
                                                 : kQ8 | kQ16;
  expectResult(use, results, objections);
  objections.expect(!use.inputIs(0, kI32) || use.input().isQuantized(),
                    "its input is int32 without a scale");
  objections.expect(!use.output().isPerChannel() && !use.input().isPerChannel(),
                    "it has a scale for each channel, where the kernel reads one");
}

void reverse(const OperatorUse& use, Objections& objections) {
  objections.expect(use.inputShape(1).size() == 1, "its axes are no vector");
  tflite::demands::reverse(use, objections);
}

void spaceToBatch(const OperatorUse& use, Objections& objections) {
  const bool pads = elementCount(use.outputShape()) > elementCount(use.inputShape());
  // Any kernel may be a step off.
  objections.expect(!pads || std::abs(use.output().zeroPoint()) <= 1,
                    "it pads with the stored value 0, where its zero point is {}",
                    use.output().zeroPoint());
}

void stridedSlice(const OperatorUse& use, Objections& objections) {
  storedIndices(use, objections);
  const Options& options = use.node.options;
  objections.expect(use.inputShape(1) == Shape{std::ssize(use.inputShape())},
                    "it has fewer indices than axes, and the kernel reads one for each");
  objections.expect(!options.integer("offset"),
                    "its ends are offsets, which the kernel does not know");
  objections.expect(!options.integer("ellipsis_mask") && !options.integer("new_axis_mask"),
                    "it has an ellipsis or a new axis, which the kernel does not know");
}

void transpose(const OperatorUse& use, Objections& objections) {
  storedIndices(use, objections);
  objections.expect(!hasNegative(use, 1),
                    "its permutation counts from the end, which the kernel refuses");
}

void zerosLike(const OperatorUse& use, Objections& objections) {
  objections.expect(use.output().zeroPoint() == 0,
                    "its result has a zero point, which the kernel ignores");
}

}  // namespace cs::micro::demands
