#pragma once

#include "core/targets/kernel_row.h"

// What TFLite Micro's kernels demand beyond the types, ranks and scales of their rows.

namespace cs::micro::demands {

using Demand = void(const OperatorUse&, Objections&);

/// Of the convolutions and FULLY_CONNECTED.
Demand layer;
/// That every operand which steers is a constant, and that the axis of a SPLIT_V is.
Demand storedIndices;
Demand storedAxis;
Demand addN;
Demand bilinear;
Demand cast;
Demand concatenation;
Demand custom;
Demand dequantize;
Demand embeddingLookup;
Demand givesInt32;
Demand hyperbolicTangent;
Demand l2Normalization;
Demand logistic;
Demand logSoftmax;
Demand lstm;
Demand loop;
Demand pad;
Demand prelu;
Demand quantize;
Demand reshape;
Demand reverse;
Demand softmax;
Demand spaceToBatch;
Demand stridedSlice;
Demand sumsFromZero;
Demand svdf;
Demand transpose;
Demand zerosLike;

}  // namespace cs::micro::demands
