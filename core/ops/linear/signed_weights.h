#pragma once

#include "core/ops/op_view.h"

// TensorFlow 1 wrote symmetric dynamic-range weights as uint8, and TFLite still reads them as int8.

namespace cs {

bool hasSignedWeightsInUint8(const OpView& op);

/// The operator's kernel, with those weights seen as int8.
Kernel withSignedWeights(const OpView& op);

}  // namespace cs
