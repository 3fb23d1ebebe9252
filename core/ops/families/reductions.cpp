#include <bit>

#include "core/base/overflow.h"
#include "core/compute/strided.h"
#include "core/compute/summation.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/micro_sum.h"

namespace cs::ops {
namespace {

std::vector<bool> reducedAxes(const OpView& op) {
  std::vector<bool> reduced(op.input().rank());
  if (reduced.empty()) return reduced;
  for (const int64_t axis : op.integers(1)) reduced[op.axis(axis, op.input().rank())] = true;
  return reduced;
}

Shape reducedShape(const OpView& op, bool keepsAxes) {
  Shape shape;
  const std::vector<bool> reduced = reducedAxes(op);
  for (int64_t axis = 0; axis < op.input().rank(); ++axis) {
    if (!reduced[axis] || keepsAxes) shape.push_back(reduced[axis] ? 1 : op.input().dim(axis));
  }
  return shape;
}

Types inferReduction(const OpView& op) {
  const bool keepsAxes = op.node().code == Op::Custom ? op.customOptions().flag("keep_dims")
                                                      : op.options<ReducerOptions>().keepDims;
  return {op.input().withShape(reducedShape(op, keepsAxes))};
}

Types inferLogicalReduction(const OpView& op) {
  op.withType(0, DType::Bool);
  return inferReduction(op);
}

/// How many elements go into each result.
int64_t groupSize(const OpView& op) { return op.input().count() / op.output().count(); }

/// Folds the elements of each result in row-major order.
template <class T>
void reduce(const StridedLoop& loop, const T* in, T* totals, auto combine) {
  const int64_t count = loop.runLength();
  loop.forEachRun([&](const StridedLoop::Offsets& at) {
    const T* run = in + at[0];
    T* __restrict total = totals + at[1];
    if (loop.steps()[1] == 0) {
      for (int64_t i = 0; i < count; ++i) *total = combine(*total, run[i]);
    } else {
      for (int64_t i = 0; i < count; ++i) total[i] = combine(total[i], run[i]);
    }
  });
}

StridedLoop reductionLoop(const OpView& op) {
  const Shape& shape = op.input().shape;
  return {shape, {{0, stridesOf(shape)}, {0, broadcastStrides(reducedShape(op, true), shape)}}};
}

Kernel floatReduction(const OpView& op, float start, auto combine) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  return [=, loop = reductionLoop(op)](Call& call) {
    const std::span<float> totals = call.out<float>();
    std::ranges::fill(totals, start);
    reduce(loop, call.in<float>().data(), totals.data(), combine);
  };
}

/// On the stored values of any integer type or bool.
Kernel integerReduction(const OpView& op, int64_t start, auto combine,
                        const std::function<int64_t(int64_t)>& finish = std::identity()) {
  return [=, loop = reductionLoop(op)](Call& call) {
    Ints totals(call.outputType().count(), start);
    reduce(loop, integersOf(call.input()).data(), totals.data(), combine);
    std::ranges::transform(totals, totals.begin(), finish);
    call.setOutput(0, fromIntegers(call.outputType(), totals));
  };
}

Kernel floatSum(const OpView& op, int64_t divisor) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  if (op.input().count() == 0) return floatReduction(op, divisor == 0 ? NAN : 0, std::plus());
  return [sum = Summation(op.input().shape, reducedAxes(op)), divisor](Call& call) {
    sum(call.input(), call.output().writableBytes(), call.threads());
    for (float& total : call.out<float>()) total /= static_cast<float>(divisor);
  };
}

Kernel sumKernel(const OpView& op, int64_t divisor) {
  if (isPlainInteger(op.input())) {
    return integerReduction(op, 0, kWrappingSum,
                            [=](int64_t sum) { return divisor == 0 ? 0 : sum / divisor; });
  }
  if (!isUniformlyQuantized(op) || op.input().count() == 0) return floatSum(op, divisor);
  // The division is folded into the multiplier.
  const Multiplier ratio = Multiplier::of(double{op.input().scale()} / op.output().scale());
  const int shift = std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor))) - 1,
                             31 + ratio.exponent);
  const Multiplier multiplier{static_cast<int32_t>((int64_t{ratio.mantissa} << shift) / divisor),
                              ratio.exponent - shift};
  return [multiplier, sum = Summation(op.input().shape, reducedAxes(op)),
          narrowing = narrowingFor(op.output()),
          offset = static_cast<int32_t>(-op.input().zeroPoint() * groupSize(op))](Call& call) {
    std::vector<int32_t> sums(call.outputType().count());
    sum(call.input(), reinterpret_cast<std::byte*>(sums.data()), call.threads());
    for (int32_t& total : sums) total = wrappingAdd(total, offset);
    rescale(sums, multiplier);
    narrow(sums, narrowing, call.output().writableBytes());
  };
}

/// TFLite's reference reads signed elements as uint8, so those follow its optimized kernel.
/// TFLite Micro has the reference without that fault.
Kernel prepareSum(const OpView& op) {
  if (!isUniformlyQuantized(op) || op.input().dtype == DType::Uint8 || op.followsMicro())
    return sumKernel(op, 1);
  const float ratio = op.input().scale() / op.output().scale();
  const float bias =
      static_cast<float>(-op.input().zeroPoint()) * ratio * static_cast<float>(groupSize(op));
  return integerReduction(
      op, 0, kWrappingSum, [=, narrowing = narrowingFor(op.output())](int64_t sum) {
        const float steps = std::round(static_cast<float>(sum) * ratio + bias);
        return narrowing(static_cast<int32_t>(saturate(steps, {INT32_MIN, INT32_MAX})));
      });
}

Kernel prepareProduct(const OpView& op) {
  if (isPlainInteger(op.input())) return integerReduction(op, 1, kWrappingProduct);
  if (!isUniformlyQuantized(op) || groupSize(op) == 0)
    return floatReduction(op, 1, std::multiplies());
  // Each factor brings in the same root of the output's scale, which keeps the product in range.
  const Multiplier perFactor =
      Multiplier::of(op.input().scale() / std::pow(double{op.output().scale()},
                                                   1.0 / static_cast<double>(groupSize(op))));
  constexpr int64_t kNoFactorYet = INT64_MIN;
  const auto multiply = [=, zeroPoint = op.input().zeroPoint()](int64_t product,
                                                                int64_t x) -> int64_t {
    return product == kNoFactorYet ? x - zeroPoint
                                   : rescaleWide(product * (x - zeroPoint), perFactor);
  };
  return integerReduction(op, kNoFactorYet, multiply,
                          [=, narrowing = narrowingFor(op.output())](int64_t product) {
                            return narrowing(rescaleWide(product, perFactor));
                          });
}

template <bool IsMaximum>
Kernel prepareExtreme(const OpView& op) {
  const auto pick = [](auto a, auto b) { return IsMaximum ? std::max(a, b) : std::min(a, b); };
  const DType dtype = op.input().dtype;
  if (dtype != DType::Bool && !isInteger(dtype))
    return floatReduction(op, IsMaximum ? -INFINITY : INFINITY, pick);
  const IntegerRange range = dtype == DType::Bool ? IntegerRange{0, 1} : rangeOf(dtype);
  return integerReduction(op, IsMaximum ? range.lowest : range.highest, pick);
}

Types inferCumsum(const OpView& op) {
  op.withIntegers(1);
  op.checkCount(1, 1);
  return {op.withRankAtLeast(0, 1)};
}

template <class T>
void accumulate(std::span<T> values, AxisSplit split, CumsumOptions options, auto add) {
  for (int64_t line = 0; line < split.outer * split.inner; ++line) {
    T* start = values.data() + line / split.inner * split.size * split.inner + line % split.inner;
    T total = 0;
    for (int64_t i = 0; i < split.size; ++i) {
      T& x = start[(options.reverse ? split.size - 1 - i : i) * split.inner];
      const T before = std::exchange(total, add(total, x));
      x = options.exclusive ? before : total;
    }
  }
}

Kernel prepareCumsum(const OpView& op) {
  const AxisSplit split = splitAt(op.input().shape, op.axis(op.integer(1), op.input().rank()));
  const auto options = op.options<CumsumOptions>();
  if (isPlainInteger(op.input())) {
    return [=](Call& call) {
      Ints values = integersOf(call.input());
      accumulate<int64_t>(values, split, options, kWrappingSum);
      call.setOutput(0, fromIntegers(call.outputType(), values));
    };
  }
  if (MicroSum::appliesTo(op)) {
    return [=, micro = MicroSum(op)](Call& call) {
      Ints sums = micro.termsOf(call.input());
      accumulate<int64_t>(sums, split, options, kWrappingSum);
      micro.store(std::move(sums), call);
    };
  }
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  return [=](Call& call) {
    std::ranges::copy(call.in<float>(), call.out<float>().begin());
    accumulate(call.out<float>(), split, options, std::plus());
  };
}

constexpr OpDef reduction(Op code, Kernel (*prepare)(const OpView&), Trait trait = Trait::None) {
  return {.code = code,
          .category = Category::Reduction,
          .inputs = "input #axes",
          .traits = trait,
          .infer = inferReduction,
          .prepare = prepare};
}

constexpr OpDef logicalReduction(Op code, Kernel (*prepare)(const OpView&),
                                 std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Reduction,
          .inputs = "input #axes",
          .infer = inferLogicalReduction,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    reduction(Op::Sum, prepareSum),
    reduction(
        Op::Mean, [](const OpView& op) { return sumKernel(op, groupSize(op)); },
        Trait::PassesChannelFactors),
    reduction(Op::ReduceProd, prepareProduct),
    reduction(Op::ReduceMax, prepareExtreme<true>, Trait::MovesData),
    reduction(Op::ReduceMin, prepareExtreme<false>, Trait::MovesData),
    logicalReduction(Op::ReduceAny, prepareExtreme<true>),
    logicalReduction(Op::ReduceAll, prepareExtreme<false>),
    logicalReduction(Op::Custom, prepareExtreme<false>, "All"),
    {.code = Op::Cumsum,
     .category = Category::Reduction,
     .inputs = "input #axis",
     .infer = inferCumsum,
     .prepare = prepareCumsum},
};

}  // namespace

Family reductions() { return kOperators; }

}  // namespace cs::ops
