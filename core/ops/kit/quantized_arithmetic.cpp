#include "core/ops/kit/quantized_arithmetic.h"

#include <bit>

#include "core/compute/byte_sums.h"
#include "core/compute/threads.h"
#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/fused_activation.h"

namespace cs::ops {
namespace {

using Run = std::span<int32_t>;

Kernel overRuns(const OpView& op, RunFunction function) {
  return quantizedBinary(op, narrowingFor(op.output(), clampOf(op.fusedActivation())),
                         std::move(function));
}

Kernel overElements(const OpView& op, auto function) {
  return overRuns(op,
                  [function](Run a, Run b) { std::ranges::transform(a, b, a.begin(), function); });
}

/// Twice the coarser of the operands' scales.
double commonScale(const OpView& op) {
  return 2 * std::max(op.input(0).scale(), op.input(1).scale());
}

/// TFLite Micro's SUB divides its scales in float.
Multiplier ratioOf(const OpView& op, double from, double to) {
  const bool isFloat = op.followsMicro() && op.node().code == Op::Sub;
  return Multiplier::of(isFloat ? static_cast<float>(from) / static_cast<float>(to) : from / to);
}

/// The input's scale times `factor`, over the output's: in float in TFLite's MUL and PRELU, and in
/// double in TFLite Micro's.
Multiplier productRatio(const OpView& op, float factor) {
  const float from = op.input().scale();
  const float to = op.output().scale();
  return Multiplier::of(op.followsMicro() ? double{from} * factor / to : from * factor / to);
}

CommonScale toCommonScale(const OpView& op, int headroom) {
  return {headroom, ratioOf(op, op.input(0).scale(), commonScale(op)),
          ratioOf(op, op.input(1).scale(), commonScale(op))};
}

/// Picks by the run's rounding. XNNPACK has kernels for 8 bits only.
Kernel byRounding(const OpView& op, Kernel twice, RunFunction once) {
  if (elementSize(op.output().dtype) > 1) return twice;
  return [twice = std::move(twice), once = overRuns(op, std::move(once))](Call& call) {
    (call.rounding() == Rounding::Single ? once : twice).run(call);
  };
}

/// For operands that need no broadcasting.
Kernel plainByteSum(const OpView& op, const CommonScale& common, Multiplier toOutput) {
  const ByteSum sum{static_cast<int32_t>(op.input(0).zeroPoint()),
                    static_cast<int32_t>(op.input(1).zeroPoint()),
                    common,
                    op.node().code == Op::Sub,
                    toOutput,
                    narrowingFor(op.output(), clampOf(op.fusedActivation()))};
  return [sum](Call& call) {
    std::byte* results = call.output().writableBytes();
    forEachRange(call.input().count(), call.threads(), [&](int64_t first, int64_t count) {
      addBytes(sum, call.input(0).bytes().data() + first, call.input(1).bytes().data() + first,
               count, results + first);
    });
  };
}

/// XNNPACK's sum: the larger factor has 21 bits, and the one rounding takes ties up.
RunFunction sumRoundedOnce(const OpView& op, bool subtracts) {
  const float first = op.input(0).scale() / op.output().scale();
  const float second = op.input(1).scale() / op.output().scale();
  const int shift = 20 - std::clamp(std::ilogb(std::max(first, second)), -11, 19);
  const auto fixed = [=](float factor) {
    return saturate(std::nearbyint(std::ldexp(factor, shift)), {0, INT32_MAX});
  };
  return [=, m = fixed(first), n = (subtracts ? -1 : 1) * fixed(second)](Run a, Run b) {
    for (size_t i = 0; i < a.size(); ++i)
      a[i] = static_cast<int32_t>((a[i] * m + b[i] * n + (int64_t{1} << (shift - 1))) >> shift);
  };
}

/// How far to shift the operand right, if its scale and the result's are powers of two.
std::optional<int32_t> powerOfTwoShift(const OpView& op, int operand) {
  const auto exponent = [](float scale) {
    const float power = std::log2(scale);
    return std::abs(power - std::round(power)) < 1e-3F ? std::round(power) : NAN;
  };
  const float shift = exponent(op.output().scale()) - exponent(op.input(operand).scale());
  return shift >= 0 && shift <= 31 ? std::optional(static_cast<int32_t>(shift)) : std::nullopt;
}

/// What TFLite's rounding shift gives on x86-64 for a shift past 31 bits, of which the
/// processor takes the remainder. The result is far off, and it is what the device computes.
int32_t overlongShift(int32_t x, int shift) { return (x >> shift % 32) + (x >= 0 ? 1 : 0); }

}  // namespace

Kernel quantizedSum(const OpView& op) {
  const bool subtracts = op.node().code == Op::Sub;
  const bool isInt16 = op.output().dtype == DType::Int16;
  const auto firstShift = powerOfTwoShift(op, 0);
  const auto secondShift = powerOfTwoShift(op, 1);
  if (isInt16 && op.node().options.integer("pot_scale_int16") != 0 && firstShift && secondShift &&
      std::min(*firstShift, *secondShift) == 0) {
    return overElements(op, [subtracts, i = *firstShift, j = *secondShift](int32_t a, int32_t b) {
      return roundingShift(a, i) + (subtracts ? -1 : 1) * roundingShift(b, j);
    });
  }
  const int int16Headroom = op.followsTflite() || subtracts ? 15 : 12;
  const CommonScale common = toCommonScale(op, isInt16 ? int16Headroom : 20);
  const Multiplier toOutput =
      ratioOf(op, commonScale(op), std::ldexp(op.output().scale(), common.headroom));
  const auto twice = [=](Run a, Run b) {
    addAtCommonScale(a, b.data(), common, subtracts);
    rescale(a, toOutput);
  };
  const bool isPlain = !isInt16 && op.input(0).count() == op.output().count() &&
                       op.input(1).count() == op.output().count();
  return byRounding(op, isPlain ? plainByteSum(op, common, toOutput) : overRuns(op, twice),
                    sumRoundedOnce(op, subtracts));
}

Kernel quantizedProduct(const OpView& op) {
  const float factor = op.input(0).scale() * op.input(1).scale() / op.output().scale();
  const auto twice = [toOutput = productRatio(op, op.input(1).scale())](Run a, Run b) {
    multiplyElements(a, b.data());
    rescale(a, toOutput);
  };
  return byRounding(op, overRuns(op, twice), [=](Run a, Run b) {
    multiplyElements(a, b.data());
    rescaleInFloat(a, factor);
  });
}

Kernel quantizedQuotient(const OpView& op) {
  if (op.output().dtype == DType::Int16) return throughFloat(op);
  const Multiplier toOutput =
      Multiplier::of(op.input(0).scale() / (op.input(1).scale() * op.output().scale()));
  return overElements(op, [=, followsTflite = op.followsTflite()](int32_t a, int32_t b) {
    if (b == 0) return a * (1 << 16);
    if (b < 0) a = -a;
    const Multiplier inverse = reciprocal(std::abs(b), 31);
    const int headroom = std::countl_zero(static_cast<uint32_t>(a < 0 ? ~a : a)) - 1;
    const Multiplier rest = toOutput.timesPowerOfTwo(inverse.exponent - headroom);
    const int32_t quotient = rescale(a, {inverse.mantissa, headroom});
    if (rest.exponent >= -31) return rescale(quotient, rest);
    return followsTflite ? overlongShift(highProduct(quotient, rest.mantissa), -rest.exponent) : 0;
  });
}

Kernel quantizedSquaredDifference(const OpView& op) {
  const bool isInt16 = op.output().dtype == DType::Int16 && op.followsMicro();
  if (op.output().dtype != DType::Int8 && !isInt16) return throughFloat(op);
  const CommonScale common = toCommonScale(op, isInt16 ? 0 : 7);
  const Multiplier toOutput = Multiplier::of(commonScale(op) * commonScale(op) /
                                             std::ldexp(op.output().scale(), 2 * common.headroom));
  return overRuns(op, [=](Run a, Run b) {
    addAtCommonScale(a, b.data(), common, true);
    multiplyElements(a, a.data());
    rescale(a, toOutput);
  });
}

Kernel quantizedPrelu(const OpView& op) {
  const Multiplier positive = productRatio(op, 1);
  const Multiplier negative = productRatio(op, op.input(1).scale());
  return overElements(op, [=](int32_t x, int32_t alpha) {
    return x >= 0 ? rescale(x, positive) : rescale(wrappingMultiply(x, alpha), negative);
  });
}

Kernel perChannelPrelu(const OpView& op) {
  const TensorType& alpha = op.input(1);
  const AxisSplit split = alpha.channels();
  std::vector<Multiplier> negative;
  Ints places;
  for (int64_t i = 0; i < alpha.count(); ++i) {
    const double alphaScale = alpha.scale(i / split.inner % split.size);
    negative.push_back(Multiplier::of(op.input().scale() * alphaScale / op.output().scale()));
    places.push_back(i);
  }
  return [=, positive = Multiplier::of(op.input().scale() / op.output().scale()),
          narrowing = narrowingFor(op.output()), loop = broadcastLoop(op)](Call& call) {
    const std::span<const int16_t> alphas = call.in<int16_t>(1);
    broadcast(loop, integersOf(call.input()).data(), places.data(), call.out<int16_t>().data(),
              [&](int64_t stored, int64_t place) {
                const auto x = static_cast<int32_t>(stored);
                return static_cast<int16_t>(narrowing(
                    x >= 0 ? rescale(x, positive) : rescale(x * alphas[place], negative[place])));
              });
  };
}

}  // namespace cs::ops
