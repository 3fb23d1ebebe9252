// LSTM with the BASIC kernel type: one weight matrix for all four gates, applied to the input
// joined with the previous output. The joined vector and the gates' sums are results too.

#include <numeric>

#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"
#include "core/ops/linear/weight_matrix.h"

namespace cs::ops {
namespace {

enum Operand : uint8_t { kInput, kPreviousOutput, kWeights, kBias, kPreviousState };
enum Result : uint8_t { kOutput, kState, kJoined, kSums };

Types inferBasicLstm(const OpView& op) {
  const TensorType& input = op.withRank(kInput, 2);
  const int64_t batch = input.dim(0);
  const int64_t units = op.withRank(kPreviousOutput, 2).dim(1);
  op.checkTypeMatches(kPreviousOutput, kInput);
  op.withShape(kWeights, {4 * units, input.dim(1) + units});
  op.checkCount(kBias, 4 * units);
  const TensorType& state = op.withShape(kPreviousState, {batch, units});
  return {op.withShape(kPreviousOutput, {batch, units}), state,
          input.withShape({batch, input.dim(1) + units}), state.withShape({batch, 4 * units})};
}

/// Calls `step` with each batch entry's slices of the joined vector, the sums, the previous state,
/// the state and the output. `Data` and `State` are the element types.
template <class Data, class State>
void forEachEntry(Call& call, auto step) {
  const int64_t batch = call.input().shape()[0];
  const int64_t depth = call.input().shape()[1];
  const int64_t units = call.outputType().dim(1);
  const int64_t width = depth + units;
  Value& joined = call.output(kJoined);
  copyElements({batch, depth}, call.input(), {0, {depth, 1}}, joined, {0, {width, 1}});
  copyElements({batch, units}, call.input(kPreviousOutput), {0, {units, 1}}, joined,
               {depth, {width, 1}});
  for (int64_t entry = 0; entry < batch; ++entry) {
    const auto slice = [=](auto all, int64_t size) { return all.subspan(entry * size, size); };
    step(slice(joined.as<Data>(), width), slice(call.out<State>(kSums), 4 * units),
         slice(call.in<State>(kPreviousState), units), slice(call.out<State>(kState), units),
         slice(call.out<Data>(kOutput), units));
  }
  call.update(kPreviousOutput, call.output(kOutput));
  call.update(kPreviousState, call.output(kState));
}

Kernel floatKernel(const OpView& op) {
  return [matrices = WeightMatrices(op)](Call& call) mutable {
    forEachEntry<float, float>(call,
                               [&](auto joined, auto sums, auto previous, auto state, auto output) {
                                 std::ranges::copy(call.in<float>(kBias), sums.begin());
                                 matrices.accumulate(call, kWeights, joined, sums);
                                 for (size_t i = 0, units = state.size(); i < units; ++i) {
                                   state[i] = logistic(sums[i]) * std::tanh(sums[units + i]) +
                                              logistic(sums[2 * units + i]) * previous[i];
                                   output[i] = logistic(sums[3 * units + i]) * std::tanh(state[i]);
                                 }
                               });
  };
}

int32_t productQ15(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }

/// The data is Q0.7 around 128, the sums are Q3.12 and the state is Q4.11.
Kernel integerKernel(const OpView& op) {
  return [matrices = WeightMatrices(op), toSums = Multiplier::of(4096 * op.input(kBias).scale()),
          zeroPoint = static_cast<int32_t>(op.input(kWeights).zeroPoint())](Call& call) mutable {
    forEachEntry<uint8_t, int16_t>(
        call, [&](auto joined, auto sums, auto previous, auto state, auto output) {
          std::vector<int16_t> x(joined.size());
          widen(std::as_bytes(joined).data(), DType::Uint8, 128, x);
          const int32_t excess =
              wrappingMultiply(-zeroPoint, std::accumulate(x.begin(), x.end(), 0, wrappingAdd));
          const std::span<const int32_t> dots = matrices.multiply(call, kWeights, x);
          for (size_t i = 0; i < sums.size(); ++i) {
            const int32_t bias = wrappingAdd(call.in<int32_t>(kBias)[i], excess);
            sums[i] = saturateToInt16(rescale(wrappingAdd(dots[i], bias), toSums));
          }
          for (size_t i = 0, units = state.size(); i < units; ++i) {
            const int32_t added = productQ15(logisticQ15(sums[i]), tanhQ15(sums[units + i], 3));
            const int32_t kept = productQ15(logisticQ15(sums[2 * units + i]), previous[i]);
            state[i] = saturateToInt16(roundingShift(added, 4) + kept);
            const int32_t result = productQ15(logisticQ15(sums[3 * units + i]),
                                              tanhQ15(saturateToInt16(2 * state[i]), 3));
            output[i] = static_cast<uint8_t>(std::min(128 + roundingShift(result, 8), 255));
          }
        });
  };
}

Kernel prepareBasicLstm(const OpView& op) {
  if (isAllFloat32(op)) return floatKernel(op);
  const bool hasIntegerReference =
      op.input().dtype == DType::Uint8 && op.input(kWeights).dtype == DType::Uint8 &&
      op.input(kBias).dtype == DType::Int32 && op.output(kState).dtype == DType::Int16 &&
      std::abs(op.output(kState).scale() * 2048 - 1) < 1e-3F;
  return hasIntegerReference ? integerKernel(op) : throughFloat(op, firstNonFloat(op));
}

constexpr OpDef kOperators[] = {
    {.code = Op::Lstm,
     .customCode = kBasicLstm,
     .category = Category::Recurrent,
     .inputs = "input previous_output *weights +bias previous_state",
     .outputs = "output state joined_input gate_sums",
     .traits = Trait::HasState,
     .infer = inferBasicLstm,
     .prepare = prepareBasicLstm,
     .macs = [](const OpView& op) { return op.input().dim(0) * op.input(kWeights).count(); }},
};

}  // namespace

Family lstmBasic() { return kOperators; }

}  // namespace cs::ops
