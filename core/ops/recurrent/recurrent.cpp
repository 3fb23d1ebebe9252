#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/real_operands.h"
#include "core/ops/linear/weight_matrix.h"
#include "core/ops/recurrent/sequence.h"

namespace cs::ops {
namespace {

/// The operands of one direction of a plain RNN.
struct RnnCell {
  int weights;
  int auxiliaryWeights = -1;

  int recurrentWeights() const { return weights + 1; }
  int bias() const { return weights + 2; }
  int state() const { return weights + 3; }
  int64_t units(const OpView& op) const { return op.withRank(weights, 2).dim(0); }

  void check(const OpView& op, const Pass& pass) const {
    const int64_t count = units(op);
    op.withShape(weights, {count, op.input(pass.input).dim(-1)});
    op.withShape(recurrentWeights(), {count, count});
    if (pass.auxiliaryInput >= 0)
      op.withShape(auxiliaryWeights, {count, op.input(pass.auxiliaryInput).dim(-1)});
    op.checkCount(bias(), count);
    op.checkCount(state(), Sequence(op).batch * count);
  }

  Kernel kernel(const OpView& op, const Pass& pass) const {
    return [*this, pass, sequence = Sequence(op), count = units(op),
            activation = op.fusedActivation(), matrices = WeightMatrices(op)](Call& call) mutable {
      const std::vector<float> biases = realsOf(call, bias());
      std::vector<float> states = realsOf(call, state());
      sequence.forEachStep(pass.backwards, [&](int64_t entry, int64_t row) {
        const std::span<float> hidden = std::span(states).subspan(entry * count, count);
        std::vector<float> sums = biases;
        matrices.accumulate(call, weights, pass.row<float>(call, pass.input, row), sums);
        if (pass.auxiliaryInput >= 0) {
          matrices.accumulate(call, auxiliaryWeights,
                              pass.row<float>(call, pass.auxiliaryInput, row), sums);
        }
        matrices.accumulate(call, recurrentWeights(), hidden, sums);
        std::ranges::transform(sums, hidden.begin(),
                               [&](float x) { return activate(activation, x); });
        std::ranges::copy(hidden, pass.resultRow<float>(call, row));
      });
      updateFromReals(call, state(), states);
    };
  }
};

constexpr RnnCell kForward{1, 10};
constexpr RnnCell kBackward{5, 11};

Types inferRnn(const OpView& op) {
  const Sequence sequence(op);
  kForward.check(op, {});
  return {op.input().withShape(sequence.shapeWith(kForward.units(op)))};
}

Kernel prepareRnn(const OpView& op) {
  return op.input().dtype == DType::Float32 ? kForward.kernel(op, {}) : throughFloat(op);
}

std::array<Pass, 2> rnnPasses(const OpView& op) {
  return bidirectionalPasses(op, 9, 10, kForward.units(op));
}

Types inferBidirectionalRnn(const OpView& op) {
  const Types results = bidirectionalResults(op, kForward.units(op), kBackward.units(op));
  kForward.check(op, rnnPasses(op)[0]);
  kBackward.check(op, rnnPasses(op)[1]);
  return results;
}

Kernel prepareBidirectionalRnn(const OpView& op) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  return [forward = kForward.kernel(op, rnnPasses(op)[0]),
          backward = kBackward.kernel(op, rnnPasses(op)[1])](Call& call) {
    forward.run(call);
    backward.run(call);
  };
}

Types inferGru(const OpView& op) {
  const TensorType& input = op.withRank(0, 3);
  const int64_t units = op.withRank(1, 2).dim(1);
  op.withShape(1, {3 * units, units});
  op.withShape(3, {3 * units, input.dim(2)});
  op.checkCount(2, 3 * units);
  op.checkCount(4, 3 * units);
  op.checkCount(5, input.dim(1) * units);
  return {input.withShape(
      {op.options<GRUOptions>().returnSequences ? input.dim(0) : 1, input.dim(1), units})};
}

/// Keras's GRU with reset_after. As in ONE, axis 0 is time and the state is not written back.
Kernel prepareGru(const OpView& op) {
  return [shape = op.input().shape, units = op.output().dim(2),
          matrices = WeightMatrices(op)](Call& call) mutable {
    std::vector<float> states = realsOf(call, 5);
    const std::span<float> out = call.out<float>();
    for (int64_t row = 0; row < shape[0] * shape[1]; ++row) {
      const std::span<float> hidden = std::span(states).subspan(row % shape[1] * units, units);
      std::vector<float> past = realsOf(call, 2, 3 * units);
      std::vector<float> present = realsOf(call, 4, 3 * units);
      matrices.accumulate(call, 1, hidden, past);
      matrices.accumulate(call, 3, call.in<float>().subspan(row * shape[2], shape[2]), present);
      for (int64_t i = 0; i < units; ++i) {
        const float update = logistic(past[i] + present[i]);
        const float reset = logistic(past[units + i] + present[units + i]);
        hidden[i] = update * hidden[i] +
                    (1 - update) * std::tanh(reset * past[2 * units + i] + present[2 * units + i]);
      }
      if (out.size() > states.size()) std::ranges::copy(hidden, &out[row * units]);
    }
    if (out.size() == states.size()) std::ranges::copy(states, out.begin());
  };
}

constexpr OpDef rnn(Op code) {
  return {.code = code,
          .category = Category::Recurrent,
          .inputs = "input *weights *recurrent_weights +bias @state",
          .traits = Trait::HasState,
          .infer = inferRnn,
          .prepare = prepareRnn,
          .macs = recurrentMacs};
}

constexpr OpDef kOperators[] = {
    rnn(Op::Rnn),
    rnn(Op::UnidirectionalSequenceRnn),
    {.code = Op::BidirectionalSequenceRnn,
     .category = Category::Recurrent,
     .inputs = "input *fw_weights *fw_recurrent_weights +fw_bias @fw_state *bw_weights "
               "*bw_recurrent_weights +bw_bias "
               "@bw_state aux_input? *fw_aux_weights? *bw_aux_weights?",
     .outputs = "fw_output bw_output?",
     .traits = Trait::HasState,
     .infer = inferBidirectionalRnn,
     .prepare = prepareBidirectionalRnn,
     .macs = recurrentMacs},
    {.code = Op::Gru,
     .category = Category::Recurrent,
     .inputs = "input *recurrent_weights +recurrent_bias? *input_weights +input_bias? @state",
     .traits = Trait::HasState,
     .infer = inferGru,
     .prepare = inFloat<prepareGru>,
     .macs = recurrentMacs},
};

}  // namespace

Family recurrent() { return kOperators; }

}  // namespace cs::ops
