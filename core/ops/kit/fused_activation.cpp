#include "core/ops/kit/fused_activation.h"

#include "core/base/error.h"
#include "core/compute/float_vectors.h"
#include "core/ir/convert.h"

namespace cs {

Clamp clampOf(Activation activation) {
  switch (activation) {
    case Activation::Relu: return {0, INFINITY};
    case Activation::ReluN1To1: return {-1, 1};
    case Activation::Relu6: return {0, 6};
    case Activation::None:
    case Activation::Tanh:
    case Activation::SignBit: return {};
  }
  fail("fused activation {} is unknown", static_cast<int>(activation));
}

Narrowing narrowingFor(const TensorType& output, Clamp clamp) {
  // The margin leaves room to subtract a zero point.
  IntegerRange range = rangeOf(output.dtype);
  const int64_t margin = std::abs(output.zeroPoint());
  range = {std::max(range.lowest, INT32_MIN + margin), std::min(range.highest, INT32_MAX - margin)};
  const auto stored = [&](float real, int64_t unbounded) {
    return static_cast<int32_t>(
        std::isinf(real) ? unbounded
                         : quantizeNumber(real, output.scale(), output.zeroPoint(), range));
  };
  return {memoryType(output.dtype), static_cast<int32_t>(output.zeroPoint()),
          stored(clamp.lowest, range.lowest), stored(clamp.highest, range.highest)};
}

float activate(Activation activation, float x) {
  if (activation == Activation::Tanh) return std::tanh(x);
  if (activation == Activation::SignBit) return std::signbit(x) ? 1 : 0;
  return clampOf(activation)(x);
}

void activate(Activation activation, std::span<float> values) {
  if (activation == Activation::Tanh) return apply(Unary::Tanh, values, {}, values.data());
  for (float& x : values) x = activate(activation, x);
}

}  // namespace cs
