#pragma once

#include <cmath>

#include "core/compute/quantized_vectors.h"
#include "core/ir/options.gen.h"
#include "core/ir/tensor_type.h"

namespace cs {

/// The range that a fused activation clamps to. NaN passes.
struct Clamp {
  /// TANH and SIGN_BIT do not clamp: outside recurrent operators, TFLite ignores them.
  static Clamp of(Activation activation);

  template <class T>
  T operator()(T x) const {
    if constexpr (std::is_floating_point_v<T>) {
      return std::min<T>(std::max<T>(x, lowest), highest);
    } else {
      if (static_cast<float>(x) < lowest) return static_cast<T>(lowest);
      return static_cast<float>(x) > highest ? static_cast<T>(highest) : x;
    }
  }

  float lowest = -INFINITY;
  float highest = INFINITY;
};

/// How results are stored in a quantized `output`.
Narrowing narrowingFor(const TensorType& output, Clamp clamp = {});

/// For recurrent operators, which apply any of the activations.
float activate(Activation activation, float x);

inline float logistic(float x) { return 1 / (1 + std::exp(-x)); }

}  // namespace cs
