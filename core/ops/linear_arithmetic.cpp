#include "core/ops/linear_arithmetic.h"

#include "core/ir/convert.h"

namespace cs {
namespace {

/// Output channels are the last axis of every linear operator's result.
int64_t channelCount(const Call& call) { return call.outputType().dim(-1); }

/// 8-bit elements less their zero points.
Value centredInt16(const Value& value) {
  Value lanes = Value::allocate({DType::Int16, value.shape()});
  const auto [outer, channels, inner] = value.type().channels();
  for (int64_t run = 0; run < outer * channels; ++run) {
    widen(value.bytes().data() + run * inner, memoryType(value.dtype()),
          static_cast<int32_t>(value.type().zeroPoint(run % channels)),
          lanes.writable<int16_t>().subspan(run * inner, inner));
  }
  return lanes;
}

Value centredDoubles(const Value& value) {
  Value lanes = Value::allocate({DType::Float64, value.shape()});
  const std::span<double> numbers = lanes.writable<double>();
  readNumbers(value, 0, numbers);
  const auto [outer, channels, inner] = value.type().channels();
  for (int64_t run = 0; run < outer * channels; ++run) {
    const auto zeroPoint = static_cast<double>(value.type().zeroPoint(run % channels));
    for (double& number : numbers.subspan(run * inner, inner)) number -= zeroPoint;
  }
  return lanes;
}

}  // namespace

FloatArithmetic::Constants::Constants(const LinearPlan& plan, const Call& call)
    : biases(channelCount(call)), clamp(Clamp::of(plan.activation)) {
  if (!call.has(plan.bias)) return;
  const Value bias = dequantize(call.input(plan.bias));
  std::ranges::copy(bias.as<float>(), biases.begin());
}

FloatArithmetic::FloatArithmetic(const Constants& constants, const LinearPlan&, const Value& staged,
                                 Call& call)
    : constants_(constants), input_(staged.as<float>().data()), output_(call.out<float>().data()) {}

Value FloatArithmetic::weightLanes(const Value& weights) { return dequantize(weights); }

void FloatArithmetic::finish(std::span<float> sums, const RowPlace& place) const {
  const float* biases = constants_.biases.data() + place.channel;
  const Clamp clamp = constants_.clamp;
  float* __restrict results = output_ + place.output;
  for (size_t i = 0; i < sums.size(); ++i) results[i] = clamp(sums[i] + biases[i]);
}

DynamicRangeArithmetic::Constants::Constants(const LinearPlan& plan, const Call& call)
    : FloatArithmetic::Constants(plan, call) {
  for (int64_t channel = 0; channel < channelCount(call); ++channel) {
    weightScales.push_back(call.input(plan.weights).type().scale(channel));
  }
}

DynamicRangeArithmetic::DynamicRangeArithmetic(const Constants& constants, const LinearPlan& plan,
                                               const Value& staged, Call& call)
    : constants_(constants),
      groupSize_(plan.groupSize),
      input_(staged.count()),
      output_(call.out<float>().data()) {
  for (int64_t at = 0; at < std::ssize(input_); at += groupSize_) {
    groupScales_.push_back(quantizeByOwnRange(staged.as<float>().subspan(at, groupSize_),
                                              plan.quantizesAsymmetrically, &input_[at]));
  }
}

Value DynamicRangeArithmetic::weightLanes(const Value& weights) { return centredInt16(weights); }

void DynamicRangeArithmetic::finish(std::span<int32_t> sums, const RowPlace& place) const {
  const float inputScale = groupScales_[place.input / groupSize_];
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t channel = place.channel + i;
    const float real =
        static_cast<float>(sums[i]) * (inputScale * constants_.weightScales[channel]);
    output_[place.output + i] = constants_.clamp(real + constants_.biases[channel]);
  }
}

Requantization::Requantization(const LinearPlan& plan, const Call& call)
    : wideBiases(call.has(plan.bias) ? integersOf(call.input(plan.bias))
                                     : Ints(channelCount(call))),
      biases(wideBiases.begin(), wideBiases.end()),
      narrowing(narrowingFor(call.outputType(), Clamp::of(plan.activation))),
      hasInt32Bias(plan.hasInt32Bias) {
  const float inputScale = call.input(plan.input).type().scale();
  const TensorType& weights = call.input(plan.weights).type();
  const bool multipliesInFloat =
      !weights.isPerChannel() && (plan.isMatrix || weights.dtype == DType::Uint8);
  for (int64_t channel = 0; channel < channelCount(call); ++channel) {
    const double exact = double{inputScale} * weights.scale(channel);
    const double product = multipliesInFloat ? static_cast<float>(exact) : exact;
    const Multiplier multiplier =
        Multiplier::of(call.outputType().isQuantized() ? product / call.outputType().scale() : 1);
    mantissas.push_back(multiplier.mantissa);
    exponents.push_back(multiplier.exponent);
  }
}

NarrowArithmetic::NarrowArithmetic(const Constants& constants, const LinearPlan&,
                                   const Value& staged, Call& call)
    : constants_(constants), input_(centredInt16(staged)), output_(call.output().writableBytes()) {}

Value NarrowArithmetic::weightLanes(const Value& weights) { return centredInt16(weights); }

void NarrowArithmetic::finish(std::span<int32_t> sums, const RowPlace& place) const {
  rescale(sums, {&constants_.biases[place.channel], &constants_.mantissas[place.channel],
                 &constants_.exponents[place.channel]});
  narrow(sums, constants_.narrowing,
         output_ + place.output * elementSize(constants_.narrowing.dtype));
}

WideArithmetic::WideArithmetic(const Constants& constants, const LinearPlan&, const Value& staged,
                               Call& call)
    : constants_(constants), input_(centredDoubles(staged)), output_(call.out<int16_t>().data()) {}

Value WideArithmetic::weightLanes(const Value& weights) { return centredDoubles(weights); }

void WideArithmetic::finish(std::span<double> sums, const RowPlace& place) const {
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t channel = place.channel + i;
    const int64_t sum = saturate(sums[i] + static_cast<double>(constants_.wideBiases[channel]),
                                 {INT64_MIN, INT64_MAX});
    const Multiplier multiplier{constants_.mantissas[channel], constants_.exponents[channel]};
    const int32_t scaled = constants_.hasInt32Bias ? rescale(static_cast<int32_t>(sum), multiplier)
                                                   : rescaleWide(sum, multiplier);
    output_[place.output + i] = static_cast<int16_t>(constants_.narrowing(scaled));
  }
}

}  // namespace cs
