#include "core/ops/recurrent/sequence.h"

#include "core/base/overflow.h"

namespace cs {
namespace {

bool mergesOutputs(const OpView& op) { return op.node().options.integer("merge_outputs") != 0; }

}  // namespace

Sequence::Sequence(const OpView& op)
    : hasTimeAxis(op.input().rank() != 2),
      isTimeMajor(op.node().options.integer("time_major", 1) != 0) {
  const TensorType& input = hasTimeAxis ? op.withRank(0, 3) : op.input();
  steps = hasTimeAxis ? input.dim(isTimeMajor ? 0 : 1) : 1;
  batch = input.dim(hasTimeAxis && isTimeMajor ? 1 : 0);
}

Shape Sequence::shapeWith(int64_t depth) const {
  if (!hasTimeAxis) return {batch, depth};
  return isTimeMajor ? Shape{steps, batch, depth} : Shape{batch, steps, depth};
}

void Sequence::forEachStep(bool backwards, FunctionRef<void(int64_t, int64_t)> step) const {
  for (int64_t entry = 0; entry < batch; ++entry) {
    for (int64_t i = 0; i < steps; ++i) {
      const int64_t time = backwards ? steps - 1 - i : i;
      step(entry, isTimeMajor ? time * batch + entry : entry * steps + time);
    }
  }
}

std::array<Pass, 2> bidirectionalPasses(const OpView& op, int auxiliaryInput, int auxiliaryWeights,
                                        int64_t forwardUnits) {
  // Absent operands are sometimes written as empty tensors.
  const auto isGiven = [&](int index) { return op.has(index) && op.input(index).count() > 0; };
  if (isGiven(auxiliaryInput)) {
    op.withShape(auxiliaryInput,
                 Sequence(op).shapeWith(op.withRankAtLeast(auxiliaryInput, 1).dim(-1)));
  }
  const int auxiliary = isGiven(auxiliaryInput) && isGiven(auxiliaryWeights) ? auxiliaryInput : -1;
  const int backwardInput = isGiven(auxiliaryInput) && auxiliary < 0 ? auxiliaryInput : 0;
  return {Pass{0, auxiliary}, Pass{backwardInput, auxiliary, true, mergesOutputs(op) ? 0 : 1,
                                   mergesOutputs(op) ? forwardUnits : 0}};
}

Types bidirectionalResults(const OpView& op, int64_t forwardUnits, int64_t backwardUnits) {
  const auto result = [&](int64_t units) {
    return op.input().withShape(Sequence(op).shapeWith(units));
  };
  if (mergesOutputs(op)) return {result(forwardUnits + backwardUnits)};
  return {result(forwardUnits), result(backwardUnits)};
}

int64_t recurrentMacs(const OpView& op) {
  int64_t weights = 0;
  for (int i = 1; i < op.inputCount(); ++i) {
    if (op.has(i) && op.definition().kindOf(i) == OperandKind::Weights && op.input(i).rank() > 1)
      weights += op.input(i).count();
  }
  return kSaturatingProduct(weights, elementCount(op.input().shape, 0, op.input().rank() - 1));
}

}  // namespace cs
