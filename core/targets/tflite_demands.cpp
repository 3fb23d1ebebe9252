#include "core/targets/tflite_demands.h"

#include <algorithm>
#include <cmath>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"
#include "core/targets/tflite_tables.h"

namespace cs::tflite {

using namespace kernels;
using namespace types;

bool lacksShape(const OperatorUse& use) {
  const bool hasVector = use.inputIs(1, kI32) && (use.inputShape(1).size() == 1 ||
                                                  !use.around.hasFixedShape(use.node.inputs[1]));
  return !hasVector && use.node.options.as<ReshapeOptions>().newShape.empty() &&
         !use.outputShape().empty();
}

bool cannotShift(const OperatorUse& use) {
  if (!use.outputIs(0, kQ16) || !use.node.options.integer("pot_scale_int16")) return false;
  std::array<double, 3> exponents{};
  for (size_t i = 0; const TensorType* type : {&use.input(0), &use.input(1), &use.output()}) {
    const double exponent = std::log2(type->scale());
    exponents[i] = std::round(exponent);
    // With any other scale, the kernel ignores the option.
    if (!(std::abs(exponent - exponents[i++]) < 1e-3)) return false;
  }
  return std::max(exponents[0], exponents[1]) != exponents[2];
}

namespace demands {

void unitRange(const OperatorUse& use, Objections& objections) {
  if (use.outputIs(0, kQ8s))
    expectResultEncoding(use, objections, 1.0 / 256, use.output().zeroPoint());
  if (use.outputIs(0, kQ16)) expectResultEncoding(use, objections, 1.0 / 32768, 0);
}

void softmax(const OperatorUse& use, Objections& objections) {
  const bool widens = use.inputIs(0, kQ8s) && use.outputIs(0, kQ16);
  objections.expect(widens || use.input().dtype == use.output().dtype,
                    "it changes the element type");
  objections.expect(use.node.options.as<SoftmaxOptions>().beta > 0 || !use.inputIs(0, kQ8s),
                    kReference, "its beta is not positive");
  if (widens) return expectResultEncoding(use, objections, 1.0 / 65536, -32768, 1e-3);
  if (use.outputIs(0, kQ8)) expectResultEncoding(use, objections, 1.0 / 256, -128, 1e-3);
  if (use.outputIs(0, kQ16)) expectResultEncoding(use, objections, 1.0 / 32768, 0, 1e-3);
  if (use.outputIs(0, kQU8))
    expectResultEncoding(use, objections, 1.0 / 256, use.output().zeroPoint(), 2e-3, kReference);
}

void logSoftmax(const OperatorUse& use, Objections& objections) {
  if (use.outputIs(0, kQ8s))
    expectResultEncoding(use, objections, 1.0 / 16, rangeOf(use.output().dtype).highest);
}

void hyperbolicTangent(const OperatorUse& use, Objections& objections) {
  if (use.outputIs(0, kQ16)) expectResultEncoding(use, objections, 1.0 / 32768, 0);
}

void noActivation(const OperatorUse& use, Objections& objections) {
  objections.expect(use.node.options.integer("fused_activation_function") == 0,
                    "it has a fused activation, which the kernel refuses");
}

void l2Normalization(const OperatorUse& use, Objections& objections) {
  noActivation(use, objections);
  if (use.outputIs(0, kQ8s))
    expectResultEncoding(use, objections, 1.0 / 128, use.outputIs(0, kQ8) ? 0 : 128);
}

void localResponse(const OperatorUse& use, Objections& objections) {
  objections.expect(use.node.options.as<LocalResponseNormalizationOptions>().alpha == 0, kReference,
                    "the kernel's window ends one channel early");
}

void addOrSubtract(const OperatorUse& use, Objections& objections) {
  objections.expect(!cannotShift(use),
                    "pot_scale_int16 is set, but no one shift takes its operands to its result");
  if (!use.outputIs(0, kQ8 | kQU8) || !use.input(0).isQuantized() || !use.input(1).isQuantized())
    return;
  // The kernel computes it in float32, for operands that it has shifted left by 20 bits.
  const float multiplier =
      2 * std::max(use.input(0).scale(), use.input(1).scale()) / (0x1p20F * use.output().scale());
  objections.expect(multiplier > 0 && multiplier < 1,
                    "its scales ask for a multiplier of {:.3g}, which must lie between 0 and 1",
                    multiplier);
}

void sameShapes(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.broadcasts(), "its operands differ in shape");
}

void comparesRawInt16(const OperatorUse& use, Objections& objections) {
  objections.expect(
      !use.inputIs(0, kQ16) || sameEncoding(use.input(0), use.input(1)),
      "its int16 operands are quantized differently, and the kernel does not rescale");
}

void sum(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.inputIs(0, kQ16) || sameEncoding(use.input(), use.output()),
                    "its int16 result is quantized differently from its input");
  objections.expect(!use.inputIs(0, kQ8), kReference, "the kernel reads int8 as uint8");
}

void extremeOfBooleans(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.inputIs(0, kBool), kDefault, "its input is bool");
}

void storesZeroAsZero(const OperatorUse& use, Objections& objections) {
  objections.expect(use.output().zeroPoint() == 0, "the kernel ignores its zero point");
}

void power(const OperatorUse& use, Objections& objections) {
  const bool multiplies = use.inputIs(0, kI32) && elementCount(use.inputShape(1)) == 1;
  objections.expect(use.rank() <= 4 || !use.broadcasts() || multiplies,
                    "it broadcasts at rank {}, where the kernel stops at 4", use.rank());
}

void keepsStateInVariables(const OperatorUse& use, Objections& objections) {
  for (size_t i = 0; i < use.node.inputs.size(); ++i) {
    if (use.has(i) && operatorOf(use.node).kindOf(i) == OperandKind::State)
      objections.expect(use.tensor(use.node.inputs[i]).isVariable, "its {} is no variable",
                        use.role(i));
  }
}

void concatenation(const OperatorUse& use, Objections& objections) {
  for (const TensorId id : use.node.inputs) {
    objections.expect(!use.around.hasFixedShape(id) ||
                          !use.around.hasFixedShape(use.node.output()) ||
                          use.around.shape(id).size() == use.outputShape().size(),
                      "its operands differ in rank");
  }
  noActivation(use, objections);
  for (size_t i = 0; i < use.node.inputs.size() && use.outputIs(0, kQ8 | kQ16); ++i) {
    objections.expect(sameEncoding(use.input(i), use.output()),
                      "its operands are quantized differently from its result, and the kernel "
                      "rescales only uint8");
  }
}

void reshape(const OperatorUse& use, Objections& objections) {
  constexpr size_t kMostStated = 8;
  const size_t stated = use.node.options.as<ReshapeOptions>().newShape.size();
  objections.expect(stated <= kMostStated, "its new_shape has more than {} axes", kMostStated);
  objections.expect(!lacksShape(use), "it has neither a new_shape nor an int32 vector for a shape");
}

void reverse(const OperatorUse& use, Objections& objections) {
  if (!use.around.isConstant(use.node.inputs[1]) || use.input(1).count() > use.rank()) return;
  Ints axes = integersOf(decodeConstant(use.around.graph(), use.node.inputs[1]));
  for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(use.inputShape()) : 0;
  std::ranges::sort(axes);
  objections.expect(axes.empty() || axes.back() - axes.front() < std::ssize(axes),
                    "the axes that it reverses are not neighbours");
}

void bilinear(const OperatorUse& use, Objections& objections) {
  const auto options = use.node.options.as<ResizeBilinearOptions>();
  objections.expect(!options.alignCorners || !options.halfPixelCenters,
                    "it has both align_corners and half_pixel_centers");
}

void cast(const OperatorUse& use, Objections& objections) {
  objections.expect(use.outputIs(0, use.inputIs(0, kQ4) ? kF32 : kCastable),
                    "the kernel does not make {} from {}", nameOf(use.output().dtype),
                    nameOf(use.input().dtype));
}

void quantize(const OperatorUse& use, Objections& objections) {
  const TypeSet results = use.inputIs(0, kF32)   ? kQuantized
                          : use.inputIs(0, kQ8s) ? kQ8s
                          : use.inputIs(0, kQ16) ? kQ8 | kQ16 | kI32
                                                 : kQ8 | kQ16;
  const bool hasScales =
      use.output().isQuantized() && (use.inputIs(0, kF32) || use.input().isQuantized());
  objections.expect(use.outputIs(0, results) && hasScales, "from {}, the kernel makes only {}",
                    nameOfTypes(typeSetOf(use.input())), nameOfTypes(results));
  if (use.inputIs(0, kF32)) return;
  objections.expect(!use.input().isPerChannel() && !use.output().isPerChannel(),
                    "it requantizes by channel");
  if (use.inputIs(0, kQ16) && use.outputIs(0, kQ16)) {
    objections.expect(use.input().zeroPoint() == 0 && use.output().zeroPoint() == 0,
                      "it requantizes int16 with a zero point");
  }
}

void dequantize(const OperatorUse& use, Objections& objections) {
  objections.expect(use.inputIs(0, kF16 | kQ4 | kQuantized) && use.outputIs(0, kF32),
                    "it makes {} from {}, where the kernel makes float32 from {}",
                    nameOf(use.output().dtype), nameOfTypes(typeSetOf(use.input())),
                    nameOfTypes(kF16 | kQ4 | kQuantized));
  objections.expect(!use.input().isPerChannel() || use.inputIs(0, kQ4 | kQ8s),
                    "its int16 input has a scale for each channel");
}

void embeddingLookup(const OperatorUse& use, Objections& objections) {
  const bool decodes = use.inputIs(1, kQ4 | kQ8s) && use.outputIs(0, kF32);
  const bool copies = use.inputIs(1, kF32 | kBytes) && use.input(1).dtype == use.output().dtype;
  objections.expect(decodes || copies, "the kernel does not make {} from a table of {}",
                    nameOf(use.output().dtype), nameOf(use.input(1).dtype));
  objections.expect(!copies || sameEncoding(use.input(1), use.output()),
                    "its result is quantized differently from its table");
  objections.expect(!decodes || !use.inputIs(1, kQU8), "the kernel reads a uint8 table as int8");
  objections.expect(use.inputShape(0).size() == 1 && use.inputShape(1).size() > 1,
                    "the kernel takes a list of indices and a table of rank 2 or more");
}

void gather(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.inputIs(0, kString) || use.inputShape().size() <= 1,
                    "the kernel gathers strings only from a list");
}

void notOfScalar(const OperatorUse& use, Objections& objections) {
  objections.expect(!use.inputShape().empty() || !use.around.hasFixedShape(use.node.inputs[0]),
                    "its input is a scalar");
}

}  // namespace demands
}  // namespace cs::tflite
