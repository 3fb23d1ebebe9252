#include "core/ops/kit/signal_kit.h"

#include "core/ops/resource_state.h"

namespace cs::ops {

int64_t optionIn(const OpView& op, const char* key, int64_t lowest, int64_t highest) {
  const int64_t value = op.customOptions().integer(key);
  require(value >= lowest, "{} is {}, but must be at least {}", key, value, lowest);
  require(value <= highest, "{} is {}, but must be at most {}", key, value, highest);
  return value;
}

int shiftOption(const OpView& op, const char* key) {
  return static_cast<int>(optionIn(op, key, 0, 31));
}

int64_t vectorLength(const OpView& op, int index, DType dtype) {
  op.withType(index, dtype);
  return op.withRank(index, 1).count();
}

Shape withLastAxes(const OpView& op, int64_t replaced, const Shape& tail) {
  const TensorType& input = op.withRankAtLeast(0, replaced);
  return joinShapes(subShape(input.shape, 0, input.rank() - replaced), tail);
}

OwnMemory::OwnMemory(const OpView& op)
    : owner_{static_cast<int32_t>(&op.graph() - op.model().graphs.data()), op.node().output()} {}

Value OwnMemory::recall(const Call& call) const {
  const auto found = call.resources().memories.find(owner_);
  return found == call.resources().memories.end() ? Value() : found->second;
}

Value OwnMemory::recallOrZeros(const Call& call, const TensorType& type) const {
  const Value kept = recall(call);
  const bool fits = kept && kept.dtype() == type.dtype && kept.shape() == type.shape;
  return fits ? kept.clone() : Value::zeros(type);
}

}  // namespace cs::ops
