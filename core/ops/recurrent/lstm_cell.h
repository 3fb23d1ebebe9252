#pragma once

#include "core/ops/recurrent/sequence.h"

namespace cs::ops {

enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

/// Where the operands of one direction of an LSTM are. Without weights for the input gate, that
/// gate is one minus the forget gate.
struct LstmCell {
  int first;
  int outputState;
  /// Beyond the last operand where the operator has none.
  int firstNorm;
  int firstAuxiliary;

  int inputWeights(Gate gate) const { return first + gate; }
  int recurrentWeights(Gate gate) const { return first + 4 + gate; }
  int peephole(Gate gate) const {
    return gate == kCellGate ? INT32_MAX : first + 8 + std::min<int>(gate, 2);
  }
  int bias(Gate gate) const { return first + 11 + gate; }
  int projectionWeights() const { return first + 15; }
  int projectionBias() const { return first + 16; }
  int cellState() const { return outputState + 1; }
  int norm(Gate gate) const { return firstNorm + gate; }
  int auxiliaryWeights(Gate gate) const { return firstAuxiliary + gate; }

  int64_t units(const OpView& op) const { return op.withRank(inputWeights(kOutputGate), 2).dim(0); }
  int64_t outputs(const OpView& op) const {
    return op.has(projectionWeights()) ? op.withRank(projectionWeights(), 2).dim(0) : units(op);
  }
};

/// The clipping limits that all three option tables have; 0 for none.
struct LstmClips {
  float cell;
  float projection;
};

Kernel floatLstm(const OpView& op, const LstmCell& cell, const Pass& pass, LstmClips clips);

/// TFLite's 8x8→16 kernel: int8 input, weights and output, with int16 gates and cell state.
bool isIntegerLstm(const OpView& op, const LstmCell& cell);
Kernel integerLstm(const OpView& op, const LstmCell& cell, LstmClips clips);

/// TFLite Micro's kernel: int8 or int16 input, with no peepholes, projection or normalization.
bool isMicroLstm(const OpView& op, const LstmCell& cell);
Kernel microLstm(const OpView& op, const LstmCell& cell, LstmClips clips);

}  // namespace cs::ops
