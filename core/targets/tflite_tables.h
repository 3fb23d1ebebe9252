#pragma once

#include "core/ops/registry.h"
#include "core/targets/kernel_row.h"

// What the files that describe TFLite share.

namespace cs::tflite {

/// Null for an operator that it has no kernel for.
const KernelRow* findKernel(Op code);

struct VersionRange {
  int8_t oldest = 1;
  int8_t newest = 1;
  /// Of the reference kernels; 0 if they lack the operator.
  int8_t newestReference = newest;
};
VersionRange registeredVersions(Op code);

/// The operands of a convolution or FULLY_CONNECTED.
struct LayerOperands {
  explicit LayerOperands(const OpEntry& entry)
      : input(entry.find(OperandKind::Data)),
        weights(entry.find(OperandKind::Weights)),
        bias(entry.find(OperandKind::Bias)) {}
  size_t input;
  size_t weights;
  size_t bias;
};

/// The element type that the kernel reads the bias as, unless an option says otherwise.
DType usualBiasType(const OperatorUse& use);
/// Whether the kernel of a RESHAPE would find no shape.
bool lacksShape(const OperatorUse& use);
/// Whether ADD or SUB is told to shift its int16 operands, and cannot.
bool cannotShift(const OperatorUse& use);

}  // namespace cs::tflite
