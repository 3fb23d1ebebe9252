// TFLite Micro's integer LSTM. It chains its kernels for FULLY_CONNECTED, LOGISTIC, TANH and MUL,
// so it narrows to int16 after each of them, and needs no intermediate tensors.

#include "core/base/overflow.h"
#include "core/compute/fixed_activations.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/recurrent/lstm_cell.h"

namespace cs::ops {
namespace {

constexpr Gate kGates[] = {kInputGate, kForgetGate, kCellGate, kOutputGate};
/// What a gate's activation function takes, and what it gives.
constexpr float kSumScale = 0x1p-12F;
constexpr double kGateScale = 0x1p-15;

class MicroLstm {
 public:
  MicroLstm(const OpView& op, const LstmCell& cell, LstmClips clips)
      : cell_(cell),
        sequence_(op),
        units_(cell.units(op)),
        squash_(std::exp2(std::round(std::log2(op.input(cell.cellState()).scale()))), true),
        hiddenRange_(narrowingFor(op.input(cell.outputState))),
        toHidden_(Multiplier::of(kGateScale * kGateScale / op.input(cell.outputState).scale())) {
    const double cellScale = op.input(cell.cellState()).scale();
    toCell_ = Multiplier::of(kGateScale * kGateScale / cellScale);
    if (clips.cell > 0) {
      const int64_t limit = saturate(clips.cell / cellScale, {0, INT16_MAX});
      cellRange_ = {-limit, limit};
    }
  }

  void operator()(Call& call) const {
    const Ints inputs = integersOf(call.input());
    const int64_t depth = call.input().type().dim(-1);
    Ints hidden = integersOf(call.input(cell_.outputState));
    Ints memory = integersOf(call.input(cell_.cellState()));
    Ints results(call.outputType().count());
    sequence_.forEachStep(false, [&](int64_t entry, int64_t row) {
      const std::span state = std::span(hidden).subspan(entry * units_, units_);
      step(call, std::span(inputs).subspan(row * depth, depth), state,
           std::span(memory).subspan(entry * units_, units_));
      std::ranges::copy(state, results.begin() + row * units_);
    });
    call.setOutput(0, fromIntegers(call.outputType(), results));
    call.update(cell_.outputState, fromIntegers(call.input(cell_.outputState).type(), hidden));
    call.update(cell_.cellState(), fromIntegers(call.input(cell_.cellState()).type(), memory));
  }

 private:
  /// Adds operand `weights` times `x`, which holds stored values of operand `source`, to `sums`,
  /// and narrows those to the scale that activation functions take.
  static Ints fullyConnected(const Call& call, int weights, int source, std::span<const int64_t> x,
                             Ints sums) {
    const TensorType& type = call.input(source).type();
    const int64_t zeroPoint = type.zeroPoint();
    const Multiplier multiplier =
        Multiplier::of(double{type.scale() * call.input(weights).type().scale()} / kSumScale);
    const int8_t* weight = call.in<int8_t>(weights).data();
    for (int64_t& sum : sums) {
      int64_t dot = 0;
      for (const int64_t stored : x) dot += *weight++ * (stored - zeroPoint);
      sum = kWrappingSum(sum, dot);
      sum = saturateToInt16(type.dtype == DType::Int16
                                ? rescaleWide(sum, multiplier)
                                : rescale(static_cast<int32_t>(sum), multiplier));
    }
    return sums;
  }

  void step(const Call& call, std::span<const int64_t> input, std::span<int64_t> hidden,
            std::span<int64_t> memory) const {
    std::array<std::vector<int32_t>, 4> gates;
    for (const Gate gate : kGates) {
      const Ints ofInput = fullyConnected(call, cell_.inputWeights(gate), 0, input,
                                          integersOf(call.input(cell_.bias(gate))));
      const Ints ofHidden = fullyConnected(call, cell_.recurrentWeights(gate), cell_.outputState,
                                           hidden, Ints(units_));
      const Int16Sigmoid& activation = gate == kCellGate ? tanh_ : logistic_;
      for (int64_t i = 0; i < units_; ++i)
        gates[gate].push_back(activation(saturateToInt16(ofInput[i] + ofHidden[i])));
    }
    for (int64_t i = 0; i < units_; ++i) {
      const int64_t kept = saturateToInt16(
          rescale(gates[kForgetGate][i] * static_cast<int32_t>(memory[i]), toKept_));
      const int64_t added =
          saturateToInt16(rescale(gates[kInputGate][i] * gates[kCellGate][i], toCell_));
      memory[i] = std::clamp(kept + added, cellRange_.lowest, cellRange_.highest);
      hidden[i] = hiddenRange_(
          rescale(squash_(static_cast<int32_t>(memory[i])) * gates[kOutputGate][i], toHidden_));
    }
  }

  LstmCell cell_;
  Sequence sequence_;
  int64_t units_;
  Int16Sigmoid logistic_{kSumScale, false};
  Int16Sigmoid tanh_{kSumScale, true};
  Int16Sigmoid squash_;
  IntegerRange cellRange_{INT16_MIN, INT16_MAX};
  Narrowing hiddenRange_;
  Multiplier toKept_ = Multiplier::of(kGateScale);
  Multiplier toCell_;
  Multiplier toHidden_;
};

}  // namespace

bool isMicroLstm(const OpView& op, const LstmCell& cell) {
  const DType dtype = op.input().dtype;
  const auto isScaled = [&](int operand, DType wanted) {
    return op.has(operand) && op.input(operand).dtype == wanted && hasOneScale(op.input(operand));
  };
  const auto isPlainGate = [&](Gate gate) {
    return isScaled(cell.inputWeights(gate), DType::Int8) &&
           isScaled(cell.recurrentWeights(gate), DType::Int8) &&
           op.input(cell.recurrentWeights(gate)).rank() == 2 && op.has(cell.bias(gate)) &&
           op.input(cell.bias(gate)).dtype ==
               (dtype == DType::Int8 ? DType::Int32 : DType::Int64) &&
           !op.has(cell.peephole(gate)) && !op.has(cell.norm(gate));
  };
  return op.node().code == Op::UnidirectionalSequenceLstm &&
         (dtype == DType::Int8 || dtype == DType::Int16) && isScaled(0, dtype) &&
         op.output().dtype == dtype && isScaled(cell.outputState, dtype) &&
         isScaled(cell.cellState(), DType::Int16) && !op.has(cell.projectionWeights()) &&
         op.fusedActivation() == Activation::Tanh && std::ranges::all_of(kGates, isPlainGate);
}

Kernel microLstm(const OpView& op, const LstmCell& cell, LstmClips clips) {
  return MicroLstm(op, cell, clips);
}

}  // namespace cs::ops
