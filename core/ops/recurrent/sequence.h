#pragma once

#include "core/base/function_ref.h"
#include "core/ops/kit/kernel_kit.h"

// What RNN and LSTM operators share: one step, a sequence, or a sequence in both directions.

namespace cs {

/// The steps and batch entries of operand 0: [batch, depth], or rank 3 with a time axis.
struct Sequence {
  explicit Sequence(const OpView& op);

  Shape shapeWith(int64_t depth) const;
  /// Calls `step` with each batch entry and row of the input, in time order or against it.
  void forEachStep(bool backwards, FunctionRef<void(int64_t entry, int64_t row)> step) const;

  bool hasTimeAxis;
  bool isTimeMajor;
  int64_t steps;
  int64_t batch;
};

/// One pass over the sequence: which operands it reads, and where in which result it writes.
struct Pass {
  int input = 0;
  /// -1 if there is none.
  int auxiliaryInput = -1;
  bool backwards = false;
  int output = 0;
  int64_t firstColumn = 0;

  template <class T>
  std::span<const T> row(const Call& call, int operand, int64_t index) const {
    if (operand < 0) return {};
    const int64_t depth = call.input(operand).type().dim(-1);
    return call.in<T>(operand).subspan(index * depth, depth);
  }
  template <class T>
  T* resultRow(Call& call, int64_t index) const {
    return call.out<T>(output).data() + index * call.outputType(output).dim(-1) + firstColumn;
  }
};

/// The forward and the backward pass. An auxiliary input without weights of its own is the
/// backward pass's input.
std::array<Pass, 2> bidirectionalPasses(const OpView& op, int auxiliaryInput, int auxiliaryWeights,
                                        int64_t forwardUnits);
Types bidirectionalResults(const OpView& op, int64_t forwardUnits, int64_t backwardUnits);

/// Every weight matrix, once per step.
int64_t recurrentMacs(const OpView& op);

}  // namespace cs
