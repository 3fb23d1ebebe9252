#include "core/ops/recurrent/lstm_cell.h"

namespace cs::ops {
namespace {

constexpr LstmCell kSingle{1, 18, 20, 24};
constexpr LstmCell kForward{1, 35, 48, 40};
constexpr LstmCell kBackward{18, 37, 48, 44};

void checkCell(const OpView& op, const LstmCell& cell, const Pass& pass) {
  const int64_t units = cell.units(op);
  const int64_t outputs = cell.outputs(op);
  const bool isDiagonal =
      op.options<UnidirectionalSequenceLSTMOptions>().diagonalRecurrentTensors && units == outputs;
  for (const Gate gate : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
    if (gate == kInputGate && !op.has(cell.inputWeights(gate))) continue;
    op.withShape(cell.inputWeights(gate), {units, op.input(pass.input).dim(-1)});
    op.withShape(cell.recurrentWeights(gate), isDiagonal ? Shape{units} : Shape{units, outputs});
    if (pass.auxiliaryInput >= 0)
      op.withShape(cell.auxiliaryWeights(gate), {units, op.input(pass.auxiliaryInput).dim(-1)});
    for (const int vector : {cell.peephole(gate), cell.bias(gate), cell.norm(gate)})
      op.checkCount(vector, units);
  }
  if (op.has(cell.projectionWeights())) op.withShape(cell.projectionWeights(), {outputs, units});
  op.checkCount(cell.projectionBias(), outputs);
  for (const auto& [state, size] :
       {std::pair(cell.outputState, outputs), {cell.cellState(), units}}) {
    op.check(op.has(state), state, "is missing");
    op.checkCount(state, Sequence(op).batch * size);
  }
}

template <class Options>
LstmClips clipsOf(const OpView& op) {
  return {op.options<Options>().cellClip, op.options<Options>().projClip};
}

Types inferLstm(const OpView& op) {
  const Sequence sequence(op);
  checkCell(op, kSingle, {});
  return {op.input().withShape(sequence.shapeWith(kSingle.outputs(op)))};
}

template <class Options>
Kernel prepareLstm(const OpView& op) {
  if (op.followsMicro() && isMicroLstm(op, kSingle))
    return microLstm(op, kSingle, clipsOf<Options>(op));
  if (isIntegerLstm(op, kSingle)) return integerLstm(op, kSingle, clipsOf<Options>(op));
  return op.input().dtype == DType::Float32 ? floatLstm(op, kSingle, {}, clipsOf<Options>(op))
                                            : throughFloat(op);
}

std::array<Pass, 2> passesOf(const OpView& op) {
  return bidirectionalPasses(op, 39, kForward.auxiliaryWeights(kForgetGate), kForward.outputs(op));
}

Types inferBidirectional(const OpView& op) {
  const Types results = bidirectionalResults(op, kForward.outputs(op), kBackward.outputs(op));
  checkCell(op, kForward, passesOf(op)[0]);
  checkCell(op, kBackward, passesOf(op)[1]);
  return results;
}

Kernel prepareBidirectional(const OpView& op) {
  if (op.input().dtype != DType::Float32) return throughFloat(op);
  const LstmClips clips = clipsOf<BidirectionalSequenceLSTMOptions>(op);
  return [forward = floatLstm(op, kForward, passesOf(op)[0], clips),
          backward = floatLstm(op, kBackward, passesOf(op)[1], clips)](Call& call) {
    forward.run(call);
    backward.run(call);
  };
}

// clang-format off
#define CS_LSTM_ROLES(side) \
  " *" side "input_to_input_weights?"     " *" side "input_to_forget_weights" \
  " *" side "input_to_cell_weights"       " *" side "input_to_output_weights" \
  " *" side "recurrent_to_input_weights?" " *" side "recurrent_to_forget_weights" \
  " *" side "recurrent_to_cell_weights"   " *" side "recurrent_to_output_weights" \
  " *" side "input_peephole?"  " *" side "forget_peephole?" " *" side "output_peephole?" \
  " +" side "input_gate_bias?" " +" side "forget_gate_bias" \
  " +" side "cell_gate_bias"   " +" side "output_gate_bias" \
  " *" side "projection_weights?" " +" side "projection_bias?"

constexpr std::string_view kSingleRoles =
    "input" CS_LSTM_ROLES("") " @output_state @cell_state "
    "*input_norm? *forget_norm? *cell_norm? *output_norm?";

constexpr std::string_view kBidirectionalRoles =
    "input" CS_LSTM_ROLES("fw_") CS_LSTM_ROLES("bw_")
    " @fw_output_state @fw_cell_state @bw_output_state @bw_cell_state aux_input? "
    "*fw_aux_to_input_weights? *fw_aux_to_forget_weights? *fw_aux_to_cell_weights? *fw_aux_to_output_weights? "
    "*bw_aux_to_input_weights? *bw_aux_to_forget_weights? *bw_aux_to_cell_weights? *bw_aux_to_output_weights?";
// clang-format on

template <class Options>
constexpr OpDef singleLstm(Op code) {
  return {.code = code,
          .category = Category::Recurrent,
          .inputs = kSingleRoles,
          .traits = Trait::HasState,
          .infer = inferLstm,
          .prepare = prepareLstm<Options>,
          .macs = recurrentMacs};
}

constexpr OpDef kOperators[] = {
    singleLstm<LSTMOptions>(Op::Lstm),
    singleLstm<UnidirectionalSequenceLSTMOptions>(Op::UnidirectionalSequenceLstm),
    {.code = Op::BidirectionalSequenceLstm,
     .category = Category::Recurrent,
     .inputs = kBidirectionalRoles,
     .outputs = "fw_output bw_output?",
     .traits = Trait::HasState,
     .infer = inferBidirectional,
     .prepare = prepareBidirectional,
     .macs = recurrentMacs},
};

}  // namespace

Family lstm() { return kOperators; }

}  // namespace cs::ops
