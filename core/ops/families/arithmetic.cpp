#include "core/base/overflow.h"
#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/micro_sum.h"
#include "core/ops/kit/quantized_arithmetic.h"

namespace cs::ops {
namespace {

int64_t quotient(int64_t a, int64_t b) {
  require(b != 0, "y holds a zero, and integers cannot be divided by it");
  return b == -1 ? kWrappingDifference(0, a) : a / b;
}

int64_t floorQuotient(int64_t a, int64_t b) {
  const int64_t truncated = quotient(a, b);
  return truncated - (b != -1 && a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

int64_t power(int64_t base, int64_t exponent) {
  require(exponent >= 0, "y holds {}, and integers have no negative powers", exponent);
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2, base = kWrappingProduct(base, base)) {
    if (exponent % 2 == 1) result = kWrappingProduct(result, base);
  }
  return result;
}

Kernel floatKernel(const OpView& op, Binary operation) { return floatBinary(op, operation); }
Kernel floatKernel(const OpView& op, auto function) { return binary<float>(op, function); }

/// `real`, a Binary or a function, serves float32; `integer` every plain integer type; and
/// `quantized` what TFLite has an integer reference for. The last two may be null.
Kernel arithmeticKernel(const OpView& op, auto real, int64_t (*integer)(int64_t, int64_t),
                        Kernel (*quantized)(const OpView&) = nullptr) {
  if (isAllFloat32(op)) return floatKernel(op, real);
  if (quantized && isUniformlyQuantized(op, 2)) return quantized(op);
  const bool isPlain = isPlainInteger(op.input(0)) && !op.input(1).isQuantized();
  if (!integer || !isPlain) return throughFloat(op);
  const Clamp clamp = clampOf(op.fusedActivation());
  return integerBinary(op, [=](int64_t a, int64_t b) { return clamp(integer(a, b)); });
}

Kernel prepareAdd(const OpView& op) {
  return arithmeticKernel(op, Binary::Add, kWrappingSum, quantizedSum);
}

Kernel prepareSub(const OpView& op) {
  return arithmeticKernel(op, Binary::Subtract, kWrappingDifference, quantizedSum);
}

Kernel prepareMul(const OpView& op) {
  if (op.input().dtype == DType::Complex64) {
    return binary<Complex>(op, [](Complex a, Complex b) {
      return Complex{a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
    });
  }
  return arithmeticKernel(op, Binary::Multiply, kWrappingProduct, quantizedProduct);
}

Kernel prepareDiv(const OpView& op) {
  return arithmeticKernel(op, Binary::Divide, quotient, quantizedQuotient);
}

Kernel prepareFloorDiv(const OpView& op) {
  return arithmeticKernel(
      op, [](float a, float b) { return static_cast<float>(std::floor(double{a} / b)); },
      floorQuotient);
}

Kernel prepareFloorMod(const OpView& op) {
  const auto real = [](float a, float b) {
    const float rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  return arithmeticKernel(op, real, [](int64_t a, int64_t b) {
    return kWrappingDifference(a, kWrappingProduct(floorQuotient(a, b), b));
  });
}

Kernel preparePow(const OpView& op) {
  return arithmeticKernel(op, [](float a, float b) { return std::pow(a, b); }, power);
}

Kernel prepareSquaredDifference(const OpView& op) {
  return arithmeticKernel(
      op, Binary::SquaredDifference,
      [](int64_t a, int64_t b) { return power(kWrappingDifference(a, b), 2); },
      quantizedSquaredDifference);
}

Kernel prepareAtan2(const OpView& op) {
  const auto angle = [](auto y, auto x) { return std::atan2(y, x); };
  if (op.input().dtype == DType::Float64) return binary<double>(op, angle);
  return arithmeticKernel(op, angle, nullptr);
}

template <class Beats, Binary Real>
Kernel prepareExtreme(const OpView& op) {
  const auto pick = [](int64_t a, int64_t b) { return Beats()(a, b) ? a : b; };
  if (isInteger(op.input().dtype)) return integerBinary(op, pick);
  return arithmeticKernel(op, Real, nullptr);
}

Kernel preparePrelu(const OpView& op) {
  const auto isSymmetricInt16 = [](const TensorType& type) {
    return type.dtype == DType::Int16 && type.isQuantized() &&
           std::ranges::all_of(type.quantization->zeroPoints, std::logical_not());
  };
  if (isUniformlyQuantized(op) && op.input(1).isPerChannel() && isSymmetricInt16(op.input(0)) &&
      isSymmetricInt16(op.input(1))) {
    return perChannelPrelu(op);
  }
  const bool isMicros16By8 = op.followsMicro() && isUniformlyQuantized(op) &&
                             op.input().dtype == DType::Int16 && op.input(1).dtype == DType::Int8 &&
                             hasOneScale(op.input(1));
  if (isMicros16By8) return quantizedPrelu(op);
  return arithmeticKernel(op, Binary::Prelu, nullptr, quantizedPrelu);
}

Kernel prepareXor(const OpView& op) {
  op.withIntegers(0);
  return integerBinary(op, std::bit_xor());
}

Kernel prepareRightShift(const OpView& op) {
  const int64_t widest = 8 * elementSize(op.withIntegers(0).dtype) - 1;
  return integerBinary(
      op, [=](int64_t a, int64_t b) { return a >> std::clamp<int64_t>(b, 0, widest); });
}

Types inferAddN(const OpView& op) {
  for (int i = 1; i < op.inputCount(); ++i) {
    op.checkTypeMatches(i, 0);
    op.withShape(i, op.input().shape);
  }
  return sameAsInput(op);
}

Kernel prepareAddN(const OpView& op) {
  if (isAllFloat32(op)) {
    return [](Call& call) {
      const std::span<float> sums = call.out<float>();
      std::ranges::fill(sums, 0);
      for (int i = 0; i < call.inputCount(); ++i) {
        std::ranges::transform(sums, call.in<float>(i), sums.begin(), std::plus());
      }
    };
  }
  if (MicroSum::appliesTo(op)) {
    return [micro = MicroSum(op)](Call& call) {
      Ints sums(call.input().count());
      for (int i = 0; i < call.inputCount(); ++i)
        std::ranges::transform(sums, micro.termsOf(call.input(i)), sums.begin(), std::plus());
      micro.store(std::move(sums), call);
    };
  }
  if (!isPlainInteger(op.input())) return throughFloat(op);
  return [](Call& call) {
    Ints sums(call.input().count());
    for (int i = 0; i < call.inputCount(); ++i) {
      std::ranges::transform(sums, integersOf(call.input(i)), sums.begin(), kWrappingSum);
    }
    call.setOutput(0, fromIntegers(call.outputType(), sums));
  };
}

constexpr OpDef binaryOp(Op code, Kernel (*prepare)(const OpView&), Trait more = Trait::None) {
  return {.code = code,
          .category = Category::Arithmetic,
          .inputs = "x y",
          .traits = Trait::Elementwise | more,
          .infer = inferBroadcast,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    binaryOp(Op::Add, prepareAdd, Trait::Commutes),
    binaryOp(Op::Sub, prepareSub),
    binaryOp(Op::Mul, prepareMul, Trait::Commutes),
    binaryOp(Op::Div, prepareDiv),
    binaryOp(Op::FloorDiv, prepareFloorDiv),
    binaryOp(Op::FloorMod, prepareFloorMod),
    binaryOp(Op::Pow, preparePow),
    binaryOp(Op::SquaredDifference, prepareSquaredDifference, Trait::Commutes),
    binaryOp(Op::Maximum, prepareExtreme<std::greater<>, Binary::Maximum>,
             Trait::MovesData | Trait::Commutes),
    binaryOp(Op::Minimum, prepareExtreme<std::less<>, Binary::Minimum>,
             Trait::MovesData | Trait::Commutes),
    binaryOp(Op::BitwiseXor, prepareXor),
    binaryOp(Op::RightShift, prepareRightShift),
    {.code = Op::Atan2,
     .category = Category::Arithmetic,
     .inputs = "y x",
     .traits = Trait::Elementwise,
     .infer = inferBroadcast,
     .prepare = prepareAtan2},
    {.code = Op::Prelu,
     .category = Category::Activation,
     .inputs = "input *alpha",
     .traits = Trait::Elementwise | Trait::PassesChannelFactors,
     .infer = inferBroadcast,
     .prepare = preparePrelu},
    {.code = Op::AddN,
     .category = Category::Arithmetic,
     .inputs = "input...",
     .traits = Trait::Elementwise,
     .infer = inferAddN,
     .prepare = prepareAddN},
    {.code = Op::Custom,
     .customCode = "AddV2",
     .category = Category::Arithmetic,
     .inputs = "x y",
     .traits = Trait::Elementwise,
     .infer = inferBroadcast,
     .prepare = prepareAdd},
};

}  // namespace

Family arithmetic() { return kOperators; }

}  // namespace cs::ops
