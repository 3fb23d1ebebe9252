#pragma once

#include <cmath>

#include "core/compute/clamp.h"
#include "core/compute/quantized_vectors.h"
#include "core/ir/options.gen.h"
#include "core/ir/tensor_type.h"

namespace cs {

/// TANH and SIGN_BIT do not clamp: outside recurrent operators, TFLite ignores them.
Clamp clampOf(Activation activation);

/// How results are stored in a quantized `output`.
Narrowing narrowingFor(const TensorType& output, Clamp clamp = {});

/// For recurrent operators, which apply any of the activations.
float activate(Activation activation, float x);
void activate(Activation activation, std::span<float> values);

inline float logistic(float x) { return 1 / (1 + std::exp(-x)); }

}  // namespace cs
