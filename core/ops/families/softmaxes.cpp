#include "core/compute/fixed_softmax.h"
#include "core/compute/float_vectors.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/rows.h"

namespace cs::ops {
namespace {

using Row = std::span<int32_t>;

/// The integer references take the result's scale for granted. ONE writes 1/255 where they assume
/// 1/256, and runs them all the same.
bool hasOutputScale(const OpView& op, float scale) {
  return hasOneScale(op.input()) && hasOneScale(op.output()) &&
         std::abs(op.output().scale() / scale - 1) < 0.005F;
}

bool is8Bit(DType dtype) { return dtype == DType::Int8 || dtype == DType::Uint8; }

Kernel prepareSoftmax(const OpView& op) {
  const float beta = op.options<SoftmaxOptions>().beta;
  if (isAllFloat32(op)) {
    return mapFloatRows(
        [=](std::span<const float> in, std::span<float> out) { softmax(in, beta, out.data()); });
  }
  const TensorType& input = op.input();
  const TensorType& output = op.output();
  const int bits = output.dtype == DType::Int16 ? 16 : 8;
  if (is8Bit(input.dtype) && (is8Bit(output.dtype) || bits == 16) &&
      (op.followsTflite() ? output.isQuantized() && !input.isPerChannel()
                          : hasOutputScale(op, std::ldexp(1.0F, -bits)))) {
    Narrowing narrowing = narrowingFor(output);
    narrowing.zeroPoint = narrowing.lowest;
    return mapQuantizedRows(narrowing, [bits, fixed = Softmax8(input.scale(), beta)](Row row) {
      fixed.softmax(row, bits);
    });
  }
  if (input.dtype == DType::Int16 && output.dtype == DType::Int16 && op.followsTflite() &&
      hasOutputScale(op, 1.0F / 32768)) {
    return mapQuantizedRows(narrowingFor(output, {0, INFINITY}),
                            [beta, scale = input.scale(), followsMicro = op.followsMicro()](
                                Row row) { softmax16(row, scale, beta, followsMicro); });
  }
  return throughFloat(op);
}

Kernel prepareLogSoftmax(const OpView& op) {
  if (isAllFloat32(op)) {
    return mapFloatRows(
        [](std::span<const float> in, std::span<float> out) { logSoftmax(in, out.data()); });
  }
  if (!is8Bit(op.input().dtype) || !is8Bit(op.output().dtype) || !hasOutputScale(op, 1.0F / 16)) {
    return throughFloat(op);
  }
  return mapQuantizedRows(narrowingFor(op.output()), [fixed = Softmax8(op.input().scale(), 1)](
                                                         Row row) { fixed.logSoftmax(row); });
}

constexpr OpDef kOperators[] = {
    {.code = Op::Softmax,
     .category = Category::Activation,
     .traits = Trait::HasFixedRange,
     .infer = inferRows,
     .prepare = prepareSoftmax,
     .scaling = Scaling::Unit},
    {.code = Op::LogSoftmax,
     .category = Category::Activation,
     .infer = inferRows,
     .prepare = prepareLogSoftmax,
     .scaling = Scaling::LogUnit},
};

}  // namespace

Family softmaxes() { return kOperators; }

}  // namespace cs::ops
