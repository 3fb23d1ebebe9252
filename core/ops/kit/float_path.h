#pragma once

#include "core/ops/op_view.h"

namespace cs {

/// Serves what has no kernel of its own: it turns quantized and 16-bit float operands into
/// float32, prepares the operator for that, and converts the results back. Where there is nothing
/// to turn, it rejects the type of operand `culprit`.
Kernel throughFloat(const OpView& op, int culprit = 0);

inline bool hasOneScale(const TensorType& type) {
  return type.isQuantized() && !type.isPerChannel();
}
inline bool isPlainInteger(const TensorType& type) {
  return isInteger(type.dtype) && !type.isQuantized();
}

/// Whether all operands that are present, and all results, are float32.
bool isAllFloat32(const OpView& op);
/// The first operand that is not float32, or 0.
int firstNonFloat(const OpView& op);

/// `Prepare` for an operator that only computes in float32.
template <Kernel (*Prepare)(const OpView&)>
Kernel inFloat(const OpView& op) {
  return isAllFloat32(op) ? Prepare(op) : throughFloat(op, firstNonFloat(op));
}

/// Whether the first `count` operands and the result have one scale each, and the same element
/// type, which is int8, uint8 or int16.
bool isUniformlyQuantized(const OpView& op, int count = 1);

}  // namespace cs
