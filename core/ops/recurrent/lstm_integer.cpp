#include "core/ops/kit/fused_activation.h"
#include "core/ops/linear/weight_matrix.h"
#include "core/ops/recurrent/lstm_cell.h"

namespace cs::ops {
namespace {

using Vector = std::vector<int16_t>;

/// Of the node's intermediate tensors, four give the gates' scales and this one the hidden
/// vector's.
constexpr int kHidden = 4;

const TensorType& intermediate(const OpView& op, int index) {
  return op.graph().tensors[op.node().intermediates[index]].type;
}

/// Some converters declare these intermediates float32, with the scale all the same.
float sumScaleOf(const OpView& op, Gate gate) {
  return TensorType{DType::Int16, {}, intermediate(op, gate).quantization}.scale();
}

/// The cell state's scale is a power of two, which this many bits before the point stand for.
int cellIntegerBits(const OpView& op, const LstmCell& cell) {
  return static_cast<int>(
             saturate(std::round(std::log2(op.input(cell.cellState()).scale())), {-64, 64})) +
         15;
}

Vector centred(std::span<const int8_t> stored, int64_t zeroPoint) {
  Vector result(stored.size());
  widen(std::as_bytes(stored).data(), DType::Int8, static_cast<int32_t>(zeroPoint), result);
  return result;
}

std::span<const int32_t> biasOf(const Call& call, int operand) {
  return call.has(operand) ? call.in<int32_t>(operand) : std::span<const int32_t>();
}

int32_t at(std::span<const int32_t> bias, size_t index) { return bias.empty() ? 0 : bias[index]; }

struct GateScales {
  Multiplier input;
  Multiplier recurrent;
  Multiplier peephole;
  Multiplier norm;
  int32_t smallestVariance;
};

GateScales gateScales(const OpView& op, const LstmCell& cell, Gate gate) {
  const auto scale = [&](int operand) {
    return op.has(operand) ? op.input(operand).scale() : 1.0F;
  };
  const float sumScale = op.has(cell.norm(gate)) ? sumScaleOf(op, gate) : 0x1p-12F;
  return {Multiplier::of(scale(cell.inputWeights(gate)) * scale(0) / sumScale),
          Multiplier::of(scale(cell.recurrentWeights(gate)) * scale(cell.outputState) / sumScale),
          Multiplier::of(std::ldexp(scale(cell.peephole(gate)), cellIntegerBits(op, cell) - 15) /
                         sumScale),
          Multiplier::of(scale(cell.norm(gate))).timesPowerOfTwo(12),
          static_cast<int32_t>(saturate(10000 * scale(cell.norm(gate)), {1, INT32_MAX}))};
}

/// Layer normalization with 10 fractional bits, to Q3.12.
void normalize(Vector& values, std::span<const int16_t> gains, std::span<const int32_t> bias,
               const GateScales& scales) {
  int64_t sum = 0;
  int64_t squares = 0;
  for (const int64_t x : values) {
    sum += x;
    squares += x * x;
  }
  const int64_t count = std::max<int64_t>(std::ssize(values), 1);
  const int64_t mean = sum * 1024 / count;
  const auto variance =
      static_cast<int32_t>((squares * ((1 << 20) / count) - mean * mean) / (1 << 20));
  const Multiplier inverse = inverseSquareRoot(variance < 1 ? scales.smallestVariance : variance);
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t scaled =
        int64_t{rescale(static_cast<int32_t>(1024L * values[i] - mean), inverse)} * gains[i] +
        at(bias, i);
    values[i] = saturateToInt16(
        rescale(static_cast<int32_t>((scaled + (scaled > 0 ? 512 : -512)) / 1024), scales.norm));
  }
}

class IntegerLstm {
 public:
  IntegerLstm(const OpView& op, const LstmCell& cell, LstmClips clips)
      : cell_(cell),
        sequence_(op),
        units_(cell.units(op)),
        outputs_(cell.outputs(op)),
        cellBits_(cellIntegerBits(op, cell)),
        followsTflite_(op.followsTflite()),
        matrices_(op),
        hiddenRange_(narrowingFor(intermediate(op, kHidden))),
        outputRange_(narrowingFor(op.input(cell.outputState))) {
    for (const Gate gate : {kInputGate, kForgetGate, kCellGate, kOutputGate})
      scales_[gate] = gateScales(op, cell, gate);
    const float hiddenScale = intermediate(op, kHidden).scale();
    toHidden_ = Multiplier::of(static_cast<float>(0x1p-30 / hiddenScale));
    if (op.has(cell.projectionWeights())) {
      toOutput_ = Multiplier::of(op.input(cell.projectionWeights()).scale() * hiddenScale /
                                 op.input(cell.outputState).scale());
    }
    cellLimit_ = saturate(clips.cell / op.input(cell.cellState()).scale(), {0, INT16_MAX});
    outputLimit_ = saturate(clips.projection / op.output().scale(), {0, INT8_MAX});
  }

  void operator()(Call& call) {
    Value hidden = call.input(cell_.outputState).clone();
    Value memory = call.input(cell_.cellState()).clone();
    sequence_.forEachStep(false, [&](int64_t entry, int64_t row) {
      const std::span<int8_t> state = hidden.writable<int8_t>().subspan(entry * outputs_, outputs_);
      const Step s{call, entry,
                   centred(Pass().row<int8_t>(call, 0, row), call.input().type().zeroPoint()),
                   centred(state, outputRange_.zeroPoint),
                   memory.writable<int16_t>().subspan(entry * units_, units_)};
      updateMemory(s);
      writeOutput(s, state);
      std::ranges::copy(state, Pass().resultRow<int8_t>(call, row));
    });
    call.update(cell_.outputState, hidden);
    call.update(cell_.cellState(), memory);
  }

 private:
  struct Step {
    const Call& call;
    int64_t entry;
    Vector input;
    Vector hidden;
    std::span<int16_t> memory;
  };

  static int64_t clip(int64_t x, int64_t limit) {
    return limit > 0 ? std::clamp(x, -limit, limit) : x;
  }

  /// Which peephole weight a unit gets, or -1 for none. TFLite walks the cell states of a step as
  /// if each had the length of the output, which a projection makes shorter.
  int64_t peepholeOf(int64_t entry, int64_t unit) const {
    if (!followsTflite_ || outputs_ >= units_) return unit;
    const bool stepsTogether = !sequence_.hasTimeAxis || sequence_.isTimeMajor;
    const int64_t position = (stepsTogether ? entry * units_ : 0) + unit;
    return position < (stepsTogether ? sequence_.batch : 1) * outputs_ ? position % outputs_ : -1;
  }

  /// In Q0.15.
  Vector gate(Gate which, const Step& s) {
    const GateScales& scales = scales_[which];
    const bool normalizes = s.call.has(cell_.norm(which));
    const std::span<const int32_t> bias = biasOf(s.call, cell_.bias(which));
    Vector sums(units_);
    const auto add = [&](int64_t i, int32_t term, Multiplier multiplier) {
      sums[i] = saturateToInt16(int64_t{sums[i]} + rescale(term, multiplier));
    };
    std::span<const int32_t> dots = matrices_.multiply(s.call, cell_.inputWeights(which), s.input);
    for (int64_t i = 0; i < units_; ++i)
      add(i, wrappingAdd(dots[i], normalizes ? 0 : at(bias, i)), scales.input);
    dots = matrices_.multiply(s.call, cell_.recurrentWeights(which), s.hidden);
    for (int64_t i = 0; i < units_; ++i) add(i, dots[i], scales.recurrent);
    for (int64_t i = 0; i < units_ && s.call.has(cell_.peephole(which)); ++i) {
      if (const int64_t weight = peepholeOf(s.entry, i); weight >= 0)
        add(i, s.call.in<int16_t>(cell_.peephole(which))[weight] * s.memory[i], scales.peephole);
    }
    if (normalizes) normalize(sums, s.call.in<int16_t>(cell_.norm(which)), bias, scales);
    for (int16_t& x : sums) x = which == kCellGate ? tanhQ15(x, 3) : logisticQ15(x);
    return sums;
  }

  void updateMemory(const Step& s) {
    const Vector forget = gate(kForgetGate, s);
    const Vector candidate = gate(kCellGate, s);
    const Vector admit =
        s.call.has(cell_.inputWeights(kInputGate)) ? gate(kInputGate, s) : Vector();
    for (int64_t i = 0; i < units_; ++i) {
      const int32_t kept = roundingShift(forget[i] * s.memory[i], 15);
      const int32_t added = roundingShift(
          (admit.empty() ? INT16_MAX - forget[i] : admit[i]) * candidate[i], 15 + cellBits_);
      s.memory[i] = saturateToInt16(clip(kept + added, cellLimit_));
    }
  }

  void writeOutput(const Step& s, std::span<int8_t> state) {
    Vector hidden = gate(kOutputGate, s);
    const bool projects = s.call.has(cell_.projectionWeights());
    for (int64_t i = 0; i < units_; ++i) {
      const int32_t steps = rescale(hidden[i] * tanhQ15(s.memory[i], cellBits_), toHidden_);
      if (!projects) state[i] = static_cast<int8_t>(hiddenRange_(steps));
      // Before a projection, TFLite gives the zero point the opposite sign, and so clamps
      // elsewhere.
      hidden[i] = static_cast<int16_t>(
          std::clamp(steps, INT8_MIN + hiddenRange_.zeroPoint, INT8_MAX + hiddenRange_.zeroPoint));
    }
    if (!projects) return;
    const std::span<const int32_t> dots =
        matrices_.multiply(s.call, cell_.projectionWeights(), hidden);
    for (int64_t i = 0; i < outputs_; ++i) {
      const int32_t sum = wrappingAdd(dots[i], at(biasOf(s.call, cell_.projectionBias()), i));
      state[i] = static_cast<int8_t>(clip(outputRange_(rescale(sum, toOutput_)), outputLimit_));
    }
  }

  LstmCell cell_;
  Sequence sequence_;
  int64_t units_;
  int64_t outputs_;
  int cellBits_;
  bool followsTflite_;
  WeightMatrices matrices_;
  Narrowing hiddenRange_;
  Narrowing outputRange_;
  std::array<GateScales, 4> scales_{};
  Multiplier toHidden_;
  Multiplier toOutput_;
  int64_t cellLimit_;
  int64_t outputLimit_;
};

}  // namespace

bool isIntegerLstm(const OpView& op, const LstmCell& cell) {
  const std::vector<TensorId>& intermediates = op.node().intermediates;
  const auto isQuantizedAs = [&](int operand, DType dtype) {
    return op.input(operand).dtype == dtype && op.input(operand).isQuantized();
  };
  if (intermediates.size() != kHidden + 1 ||
      !std::ranges::all_of(intermediates, [&](TensorId id) { return op.graph().hasTensor(id); })) {
    return false;
  }
  const TensorType& hidden = intermediate(op, kHidden);
  return isUniformlyQuantized(op) && isQuantizedAs(0, DType::Int8) &&
         isQuantizedAs(cell.outputState, DType::Int8) &&
         isQuantizedAs(cell.recurrentWeights(kOutputGate), DType::Int8) &&
         op.input(cell.recurrentWeights(kOutputGate)).rank() == 2 &&
         isQuantizedAs(cell.cellState(), DType::Int16) && hidden.dtype == DType::Int8 &&
         hidden.zeroPoint() >= INT8_MIN && hidden.zeroPoint() <= INT8_MAX &&
         cellIntegerBits(op, cell) >= 0 && cellIntegerBits(op, cell) <= 6;
}

Kernel integerLstm(const OpView& op, const LstmCell& cell, LstmClips clips) {
  return IntegerLstm(op, cell, clips);
}

}  // namespace cs::ops
