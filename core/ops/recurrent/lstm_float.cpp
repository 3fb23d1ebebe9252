#include <numeric>

#include "core/compute/float_vectors.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/real_operands.h"
#include "core/ops/linear/weight_matrix.h"
#include "core/ops/recurrent/lstm_cell.h"

namespace cs::ops {
namespace {

using Vector = std::vector<float>;

Clamp clipAt(float limit) { return limit > 0 ? Clamp{-limit, limit} : Clamp(); }

void normalize(Vector& values) {
  const auto count = static_cast<float>(values.size());
  const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
  for (float& x : values) x -= mean;
  const float variance =
      std::inner_product(values.begin(), values.end(), values.begin(), 0.0F) / count;
  const float inverse = 1 / std::sqrt(variance + 1e-8F);
  for (float& x : values) x *= inverse;
}

class FloatLstm {
 public:
  FloatLstm(const OpView& op, const LstmCell& cell, const Pass& pass, LstmClips clips)
      : cell_(cell),
        pass_(pass),
        sequence_(op),
        units_(cell.units(op)),
        outputs_(cell.outputs(op)),
        activation_(op.fusedActivation()),
        clips_(clips),
        matrices_(op) {}

  void operator()(Call& call) {
    Vector hidden = realsOf(call, cell_.outputState);
    Vector memory = realsOf(call, cell_.cellState());
    sequence_.forEachStep(pass_.backwards, [&](int64_t entry, int64_t row) {
      step({call, row, std::span(hidden).subspan(entry * outputs_, outputs_),
            std::span(memory).subspan(entry * units_, units_)});
    });
    updateFromReals(call, cell_.outputState, hidden);
    updateFromReals(call, cell_.cellState(), memory);
  }

 private:
  struct Step {
    Call& call;
    int64_t row;
    std::span<float> hidden;
    std::span<float> memory;
  };

  Vector gate(Gate which, const Step& s) {
    const Vector bias = realsOf(s.call, cell_.bias(which), units_);
    const bool normalizes = s.call.has(cell_.norm(which));
    Vector sums = normalizes ? Vector(units_) : bias;
    matrices_.accumulate(s.call, cell_.inputWeights(which),
                         pass_.row<float>(s.call, pass_.input, s.row), sums);
    if (pass_.auxiliaryInput >= 0) {
      matrices_.accumulate(s.call, cell_.auxiliaryWeights(which),
                           pass_.row<float>(s.call, pass_.auxiliaryInput, s.row), sums);
    }
    matrices_.accumulate(s.call, cell_.recurrentWeights(which), s.hidden, sums);
    const Vector peephole = realsOf(s.call, cell_.peephole(which));
    for (size_t i = 0; i < peephole.size(); ++i) sums[i] += peephole[i] * s.memory[i];
    if (normalizes) {
      normalize(sums);
      const Vector gain = realsOf(s.call, cell_.norm(which));
      for (int64_t i = 0; i < units_; ++i) sums[i] = sums[i] * gain[i] + bias[i];
    }
    which == kCellGate ? activate(activation_, sums)
                       : apply(Unary::Logistic, sums, {}, sums.data());
    return sums;
  }

  void step(const Step& s) {
    const Vector forget = gate(kForgetGate, s);
    const Vector candidate = gate(kCellGate, s);
    const Vector admit =
        s.call.has(cell_.inputWeights(kInputGate)) ? gate(kInputGate, s) : Vector();
    for (int64_t i = 0; i < units_; ++i) {
      s.memory[i] = clipAt(clips_.cell)(s.memory[i] * forget[i] +
                                        candidate[i] * (admit.empty() ? 1 - forget[i] : admit[i]));
    }
    Vector result = gate(kOutputGate, s);
    Vector recalled(s.memory.begin(), s.memory.end());
    activate(activation_, recalled);
    for (int64_t i = 0; i < units_; ++i) result[i] *= recalled[i];
    if (s.call.has(cell_.projectionWeights())) {
      Vector projected = realsOf(s.call, cell_.projectionBias(), outputs_);
      matrices_.accumulate(s.call, cell_.projectionWeights(), result, projected);
      std::ranges::transform(projected, projected.begin(), clipAt(clips_.projection));
      result = std::move(projected);
    }
    std::ranges::copy(result, s.hidden.begin());
    std::ranges::copy(result, pass_.resultRow<float>(s.call, s.row));
  }

  LstmCell cell_;
  Pass pass_;
  Sequence sequence_;
  int64_t units_;
  int64_t outputs_;
  Activation activation_;
  LstmClips clips_;
  WeightMatrices matrices_;
};

}  // namespace

Kernel floatLstm(const OpView& op, const LstmCell& cell, const Pass& pass, LstmClips clips) {
  return FloatLstm(op, cell, pass, clips);
}

}  // namespace cs::ops
