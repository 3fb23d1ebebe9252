#include "core/compute/float_vectors.h"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/float_vectors.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"
// After foreach_target.h, as all that is compiled for each instruction set.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

template <Binary RewriterNode>
HWY_INLINE Floats combineLanes(Floats a, Floats b) {
  switch (RewriterNode) {
    case Binary::Add: return a + b;
    case Binary::Subtract: return a - b;
    case Binary::Multiply: return a * b;
    case Binary::Divide: return a / b;
    case Binary::SquaredDifference: return (a - b) * (a - b);
    case Binary::Maximum: return hn::IfThenElse(a > b, a, b);
    case Binary::Minimum: return hn::IfThenElse(a < b, a, b);
    case Binary::Prelu: return hn::IfThenElse(a >= spread(0.0F), a, a * b);
  }
}

template <Binary RewriterNode>
void combineWith(OperandRows a, OperandRows b, int64_t rows, int64_t length, Clamp range,
                 float* results) {
  const LaneClamp clamp(range);
  for (; rows > 0; --rows, a.data += a.rowStep, b.data += b.rowStep, results += length) {
    forEachVector<float>(length, [=](int64_t i, auto lanes) CS_LANES {
      prefetchResults(results + i);
      const Floats x = a.moves ? load(lanes, a.data + i) : spread(*a.data);
      const Floats y = b.moves ? load(lanes, b.data + i) : spread(*b.data);
      store(lanes, clamp(combineLanes<RewriterNode>(x, y)), results + i);
    });
  }
}

void combineRows(Binary operation, OperandRows a, OperandRows b, int64_t rows, int64_t length,
                 Clamp clamp, float* results) {
  using enum Binary;
  static constexpr decltype(&combineWith<Add>) kLoops[] = {combineWith<Add>,
                                                           combineWith<Subtract>,
                                                           combineWith<Multiply>,
                                                           combineWith<Divide>,
                                                           combineWith<SquaredDifference>,
                                                           combineWith<Maximum>,
                                                           combineWith<Minimum>,
                                                           combineWith<Prelu>};
  kLoops[static_cast<int>(operation)](a, b, rows, length, clamp, results);
}

/// The coefficients start with the highest power's. Even and odd powers are two chains of half the
/// length, which the processor overlaps.
template <size_t Count>
HWY_INLINE Floats polynomial(const float (&coefficients)[Count], Floats x) {
  static_assert(Count % 2 == 1);
  Floats even = spread(coefficients[0]);
  Floats odd = spread(coefficients[1]);
#pragma GCC unroll 4
  for (size_t i = 2; i < Count; i += 2) {
    even = hn::MulAdd(even, x * x, spread(coefficients[i]));
    if (i + 1 < Count) odd = hn::MulAdd(odd, x * x, spread(coefficients[i + 1]));
  }
  return hn::MulAdd(odd, x, even);
}

/// e^x = 2^n · e^r, with the whole number n that leaves r smallest.
HWY_INLINE Floats exponential(Floats x) {
  // (e^r - 1 - r) / r², as a least-squares fit that gives e^r within 4e-9.
  constexpr float kFit[] = {0.0013751314F, 0.008368942F, 0.041669536F, 0.16666518F, 0.49999988F};
  // ln 2 in two parts, of which the first has an exact product with n.
  constexpr float kLn2High = 0x1.62ep-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  const Floats rounder = spread(0x1.8p23F);
  x = LaneClamp({-110, 100})(x);
  const Floats rounded = hn::MulAdd(x, spread(std::numbers::log2e_v<float>), rounder);
  const Floats n = rounded - rounder;
  const Floats r = hn::NegMulAdd(n, spread(kLn2Low), hn::NegMulAdd(n, spread(kLn2High), x));
  const Floats power = hn::MulAdd(r * r, polynomial(kFit, r), r) + spread(1.0F);
#if HWY_TARGET <= HWY_AVX3
  return Floats{_mm512_maskz_scalef_ps(0xFFFF, power.raw, n.raw)};
#else
  // Two factors reach the subnormal numbers and infinity.
  const Integers whole =
      hn::BitCast(Tag<int32_t>(), rounded) - hn::BitCast(Tag<int32_t>(), rounder);
  const Integers half = hn::ShiftRight<1>(whole);
  return power * powersOfTwo(half) * powersOfTwo(whole - half);
#endif
}

HWY_INLINE Floats logistic(Floats x) {
  return spread(1.0F) / (spread(1.0F) + exponential(hn::Neg(x)));
}

/// The share of a standard normal distribution that lies below x.
HWY_INLINE Floats normalShare(Floats x) {
  // erfc(z) = exp(-z²) · t · P(t) with t = 1 / (1 + z / 2). P is a least-squares fit at Chebyshev
  // nodes for z up to 10.2, past which erfc underflows. Its relative error is below 6e-8.
  constexpr float kFit[] = {-0.06015494F, 0.28966594F, -0.49727187F, 0.2890051F, -0.033724613F,
                            0.2054928F,   0.24244736F, 0.28245804F,  0.28208214F};
  const Floats half = spread(0.5F);
  const Floats one = spread(1.0F);
  const Floats t = one / hn::MulAdd(hn::Abs(x), spread(std::numbers::sqrt2_v<float> / 4), one);
  const Floats tail = exponential(hn::Neg(half) * x * x) * (half * t * polynomial(kFit, t));
  return hn::IfThenElse(x < spread(0.0F), tail, one - tail);
}

template <Unary Function>
HWY_INLINE Floats applyToLanes(Floats x) {
  constexpr float kSqrtOf8OverPi =
      2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  switch (Function) {
    case Unary::Identity: return x;
    case Unary::Sqrt: return hn::Sqrt(x);
    case Unary::Rsqrt: return spread(1.0F) / hn::Sqrt(x);
    case Unary::Exp: return exponential(x);
    case Unary::Logistic: return logistic(x);
    case Unary::Tanh: return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(Tag<float>(), x));
    case Unary::Elu: return hn::IfThenElse(x < spread(0.0F), hn::Expm1(Tag<float>(), x), x);
    case Unary::Gelu: return x * normalShare(x);
    case Unary::TanhGelu:
      return x * logistic(spread(kSqrtOf8OverPi) * (x + spread(0.044715F) * x * x * x));
    case Unary::HardSwish: return x * LaneClamp({0, 6})(x + spread(3.0F)) / spread(6.0F);
  }
}

template <Unary Function>
void applyWith(std::span<const float> reals, Clamp range, float* results) {
  const LaneClamp clamp(range);
  forEachVector<float>(std::ssize(reals), [=](int64_t i, auto lanes) CS_LANES {
    prefetchResults(results + i);
    store(lanes, clamp(applyToLanes<Function>(load(lanes, &reals[i]))), results + i);
  });
}

void applyToAll(Unary function, std::span<const float> reals, Clamp clamp, float* results) {
  using enum Unary;
  static constexpr decltype(&applyWith<Exp>) kLoops[] = {
      applyWith<Identity>, applyWith<Sqrt>,     applyWith<Rsqrt>, applyWith<Exp>,
      applyWith<Logistic>, applyWith<Tanh>,     applyWith<Elu>,   applyWith<Gelu>,
      applyWith<TanhGelu>, applyWith<HardSwish>};
  kLoops[static_cast<int>(function)](reals, clamp, results);
}

HWY_INLINE Floats largestOf(std::span<const float> row) {
  Floats largest = spread(-INFINITY);
  forEachVector<float>(std::ssize(row), [&](int64_t i, auto lanes) CS_LANES {
    largest = hn::Max(lanes.orElse(load(lanes, &row[i]), largest), largest);
  });
  return hn::MaxOfLanes(Tag<float>(), largest);
}

/// Writes e^(beta · (x - largest)), and returns their sum in every lane.
HWY_INLINE Floats exponentiate(std::span<const float> row, Floats largest, float beta,
                               float* results) {
  Floats sum = spread(0.0F);
  forEachVector<float>(std::ssize(row), [&](int64_t i, auto lanes) CS_LANES {
    const Floats power = exponential((load(lanes, &row[i]) - largest) * spread(beta));
    store(lanes, power, results + i);
    prefetchResults(results + i);
    sum += lanes.orElse(power, spread(0.0F));
  });
  return hn::SumOfLanes(Tag<float>(), sum);
}

void softmaxOfRow(std::span<const float> row, float beta, float* results) {
  const Floats sum = exponentiate(row, largestOf(row), beta, results);
  forEachVector<float>(std::ssize(row), [=](int64_t i, auto lanes) CS_LANES {
    store(lanes, load(lanes, results + i) / sum, results + i);
  });
}

void logSoftmaxOfRow(std::span<const float> row, float* results) {
  const Floats largest = largestOf(row);
  const Floats logOfSum = spread(std::log(hn::GetLane(exponentiate(row, largest, 1, results))));
  forEachVector<float>(std::ssize(row), [=](int64_t i, auto lanes) CS_LANES {
    store(lanes, load(lanes, &row[i]) - largest - logOfSum, results + i);
  });
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(combineRows);
HWY_EXPORT(applyToAll);
HWY_EXPORT(softmaxOfRow);
HWY_EXPORT(logSoftmaxOfRow);

}  // namespace

void combine(Binary operation, OperandRows a, OperandRows b, int64_t rows, int64_t length,
             Clamp clamp, float* results) {
  HWY_DYNAMIC_DISPATCH(combineRows)(operation, a, b, rows, length, clamp, results);
}

void apply(Unary function, std::span<const float> reals, Clamp clamp, float* results) {
  HWY_DYNAMIC_DISPATCH(applyToAll)(function, reals, clamp, results);
}

void softmax(std::span<const float> row, float beta, float* results) {
  HWY_DYNAMIC_DISPATCH(softmaxOfRow)(row, beta, results);
}

void logSoftmax(std::span<const float> row, float* results) {
  HWY_DYNAMIC_DISPATCH(logSoftmaxOfRow)(row, results);
}

}  // namespace cs
#endif
