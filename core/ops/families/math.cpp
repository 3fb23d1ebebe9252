#include "core/base/overflow.h"
#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

int64_t negated(int64_t x) { return kWrappingDifference(0, x); }

/// For functions with no integer reference.
template <auto Function>
Kernel prepareReal(const OpView& op) {
  return isAllFloat32(op) ? mapElements<float>(Function) : throughFloat(op);
}

Kernel prepareSqrt(const OpView& op) {
  return isAllFloat32(op) ? mapFloats(Unary::Sqrt) : throughFloat(op);
}

Kernel prepareExp(const OpView& op) {
  return realFunction(
      op, Unary::Exp, [](float x) { return std::exp(x); }, Int16Method::InterpolatedTable);
}

Kernel prepareLog(const OpView& op) {
  if (isAllFloat32(op)) return mapElements<float>([](float x) { return std::log(x); });
  // A finite value, which takes part in the correction of the table's sample at zero.
  const float lowest = INT16_MIN * op.output().scale();
  return mapReals(
      op, [=](float x) { return x <= 0 ? lowest : std::log(x); }, Int16Method::InterpolatedTable);
}

Kernel prepareAbs(const OpView& op) {
  if (isPlainInteger(op.input()))
    return mapIntegers([](int64_t x) { return x < 0 ? negated(x) : x; });
  if (!isUniformlyQuantized(op)) return prepareReal<[](float x) { return std::abs(x); }>(op);
  return mapQuantized(op,
                      [ratio = scaleRatio(op)](int32_t x) { return rescale(std::abs(x), ratio); });
}

Kernel prepareNeg(const OpView& op) {
  return isPlainInteger(op.input()) ? mapIntegers(negated)
                                    : prepareReal<[](float x) { return -x; }>(op);
}

Kernel prepareSquare(const OpView& op) {
  if (!isPlainInteger(op.input())) return prepareReal<[](float x) { return x * x; }>(op);
  return mapIntegers([](int64_t x) { return kWrappingProduct(x, x); });
}

Kernel prepareSign(const OpView& op) {
  constexpr auto kSign = []<class T>(T x) { return static_cast<T>((x > 0) - (x < 0)); };
  if (op.input().dtype == DType::Float64) return mapElements<double>(kSign);
  return isPlainInteger(op.input()) ? mapIntegers(kSign) : prepareReal<kSign>(op);
}

Kernel prepareRsqrt(const OpView& op) {
  if (isAllFloat32(op)) return mapFloats(Unary::Rsqrt);
  const DType dtype = op.input().dtype;
  const bool isFixed = dtype == DType::Int8 || (dtype == DType::Int16 && op.followsMicro());
  if (!isUniformlyQuantized(op) || !isFixed) {
    const float largest = INT16_MAX * op.output().scale();
    return mapReals(
        op, [=](float x) { return x <= 0 ? largest : 1 / std::sqrt(x); },
        Int16Method::InterpolatedTable);
  }
  constexpr int kFractionBits = 20;
  const Multiplier toOutput =
      Multiplier::of(1.0 / (std::sqrt(op.input().scale()) * op.output().scale()))
          .timesPowerOfTwo(-kFractionBits);
  return mapQuantized(op, [=](int32_t x) {
    if (x <= 0) return int32_t{INT16_MAX};
    return rescale(rescale(1, inverseSquareRoot(x).timesPowerOfTwo(kFractionBits)), toOutput);
  });
}

constexpr OpDef function(Op code, Kernel (*prepare)(const OpView&),
                         std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Arithmetic,
          .traits = Trait::Elementwise,
          .infer = sameAsInput,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    function(Op::Abs, prepareAbs),
    function(Op::Neg, prepareNeg),
    function(Op::Sign, prepareSign),
    function(Op::Square, prepareSquare),
    function(Op::Rsqrt, prepareRsqrt),
    function(Op::Sqrt, prepareSqrt),
    function(Op::Exp, prepareExp),
    function(Op::Log, prepareLog),
    function(Op::Sin, prepareReal<[](float x) { return std::sin(x); }>),
    function(Op::Cos, prepareReal<[](float x) { return std::cos(x); }>),
    function(Op::Floor, prepareReal<[](float x) { return std::floor(x); }>),
    function(Op::Ceil, prepareReal<[](float x) { return std::ceil(x); }>),
    function(Op::Round, prepareReal<[](float x) { return std::nearbyint(x); }>),
    function(Op::Custom, prepareReal<[](float x) { return std::erf(x); }>, "Erf"),
};

}  // namespace

Family math() { return kOperators; }

}  // namespace cs::ops
