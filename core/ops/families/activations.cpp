#include <numbers>

#include "core/compute/fixed_activations.h"
#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

Kernel clampKernel(const OpView& op, Clamp clamp) {
  if (isAllFloat32(op)) return mapFloats(Unary::Identity, clamp);
  if (!isUniformlyQuantized(op)) return throughFloat(op);
  return mapQuantized(op, [ratio = scaleRatio(op)](int32_t x) { return rescale(x, ratio); }, clamp);
}

template <Activation Kind>
Kernel prepareRelu(const OpView& op) {
  return clampKernel(op, clampOf(Kind));
}

Kernel prepareRelu0To1(const OpView& op) { return clampKernel(op, {0, 1}); }

Kernel prepareLeakyRelu(const OpView& op) {
  const float alpha = op.options<LeakyReluOptions>().alpha;
  if (isAllFloat32(op)) return mapElements<float>([=](float x) { return x > 0 ? x : x * alpha; });
  if (!isUniformlyQuantized(op)) return throughFloat(op);
  const Multiplier positive = scaleRatio(op);
  const Multiplier negative = Multiplier::of(op.input().scale() * alpha / op.output().scale());
  return mapQuantized(op, [=](int32_t x) { return rescale(x, x >= 0 ? positive : negative); });
}

/// TFLite's int16 logistic and tanh exist for a Q0.15 result only. ONE has none.
bool isInt16ToQ15(const OpView& op) {
  return op.followsTflite() && isUniformlyQuantized(op) && op.input().dtype == DType::Int16 &&
         op.input().zeroPoint() == 0 && std::abs(op.output().scale() * 32768 - 1) < 1e-6F;
}

Kernel prepareLogistic(const OpView& op) {
  if (isInt16ToQ15(op)) return mapQuantized(op, Int16Sigmoid(op.input().scale(), false));
  return realFunction(op, Unary::Logistic, [](float x) { return logistic(x); });
}

Kernel prepareTanh(const OpView& op) {
  if (isInt16ToQ15(op)) return mapQuantized(op, Int16Sigmoid(op.input().scale(), true));
  return realFunction(op, Unary::Tanh, [](float x) { return std::tanh(x); });
}

Kernel prepareElu(const OpView& op) {
  return realFunction(op, Unary::Elu, [](float x) { return x < 0 ? std::expm1(x) : x; });
}

Kernel prepareGelu(const OpView& op) {
  const auto exact = [](float x) {
    return 0.5F * x * std::erfc(-x / std::numbers::sqrt2_v<float>);
  };
  const auto approximate = [](float x) {
    constexpr float kSqrtOf2OverPi =
        std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    return 0.5F * x * (1 + std::tanh(kSqrtOf2OverPi * (x + 0.044715F * x * x * x)));
  };
  return op.options<GeluOptions>().approximate
             ? realFunction(op, Unary::TanhGelu, approximate, Int16Method::InterpolatedTable)
             : realFunction(op, Unary::Gelu, exact, Int16Method::InterpolatedTable);
}

Kernel prepareHardSwish(const OpView& op) {
  if (isUniformlyQuantized(op) && op.input().dtype != DType::Int16) {
    return mapQuantized(op, FixedHardSwish(op.input().scale(), op.output().scale()));
  }
  return realFunction(op, Unary::HardSwish, [](float x) { return x * Clamp{0, 6}(x + 3) / 6; });
}

constexpr OpDef activation(Op code, Kernel (*prepare)(const OpView&), Trait more = Trait::None) {
  return {.code = code,
          .category = Category::Activation,
          .traits = Trait::Elementwise | more,
          .infer = sameAsInput,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    activation(Op::Relu, prepareRelu<Activation::Relu>, Trait::PassesChannelFactors),
    activation(Op::Relu6, prepareRelu<Activation::Relu6>),
    activation(Op::ReluN1To1, prepareRelu<Activation::ReluN1To1>),
    activation(Op::Relu0To1, prepareRelu0To1),
    activation(Op::LeakyRelu, prepareLeakyRelu, Trait::PassesChannelFactors),
    withScaling(activation(Op::Logistic, prepareLogistic, Trait::HasFixedRange), Scaling::Unit),
    withScaling(activation(Op::Tanh, prepareTanh, Trait::HasFixedRange), Scaling::SignedUnit),
    activation(Op::Elu, prepareElu),
    activation(Op::Gelu, prepareGelu),
    activation(Op::HardSwish, prepareHardSwish),
};

}  // namespace

Family activations() { return kOperators; }

}  // namespace cs::ops
