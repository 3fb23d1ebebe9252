#pragma once

#include "core/ops/kit/kernel_kit.h"

// What the families of TFLite Micro's Signal operators share.

namespace cs::ops {

/// A custom option, which must be from `lowest` to `highest`.
int64_t optionIn(const OpView& op, const char* key, int64_t lowest, int64_t highest = INT32_MAX);
/// A custom option that a 32-bit number is shifted by.
int shiftOption(const OpView& op, const char* key);

/// The length of operand `index`, which must be a vector of that type.
int64_t vectorLength(const OpView& op, int index, DType dtype);
/// The first operand's shape, with `tail` in place of its last `replaced` axes.
Shape withLastAxes(const OpView& op, int64_t replaced, const Shape& tail);

/// The state of an operator that has no operand to keep it in.
class OwnMemory {
 public:
  explicit OwnMemory(const OpView& op);

  /// Empty at the first execution.
  Value recall(const Call& call) const;
  /// A copy to write to: zeros at the first execution, or if it was of another shape.
  Value recallOrZeros(const Call& call, const TensorType& type) const;
  void keep(Call& call, Value value) const { call.setMemory({owner_, std::move(value)}); }

 private:
  TensorRef owner_;
};

}  // namespace cs::ops
