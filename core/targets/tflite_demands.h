#pragma once

#include "core/targets/kernel_row.h"

// What TFLite's kernels demand beyond the types, ranks and scales of their rows.

namespace cs::tflite::demands {

constexpr TypeSet kBytes = types::kInt8 | types::kUint8;
constexpr TypeSet kQ8s = types::kQ8 | types::kQU8;
constexpr TypeSet kCastable =
    types::kAny & ~(types::kQ4 | types::kU64 | types::kC128 | types::kString | types::kHandle);

using Demand = void(const OperatorUse&, Objections&);

/// Of the convolutions and FULLY_CONNECTED.
Demand layer;
Demand addOrSubtract;
Demand batchMatmul;
Demand bilinear;
Demand cast;
Demand comparesRawInt16;
Demand concatenation;
Demand dequantize;
Demand embeddingLookup;
Demand extremeOfBooleans;
Demand gather;
Demand hyperbolicTangent;
Demand keepsStateInVariables;
Demand l2Normalization;
Demand localResponse;
Demand logSoftmax;
Demand noActivation;
Demand notOfScalar;
Demand power;
Demand quantize;
Demand reshape;
Demand reverse;
Demand sameShapes;
Demand softmax;
Demand storesZeroAsZero;
Demand sum;
Demand unitRange;

}  // namespace cs::tflite::demands
