#pragma once

#include "core/base/function_ref.h"
#include "core/compute/float_vectors.h"
#include "core/ops/kit/fused_activation.h"
#include "core/ops/kit/kernel_kit.h"

// Elementwise operators with one operand.

namespace cs {

template <class In>
Kernel mapElements(auto function) {
  return [function](Call& call) {
    using Out = decltype(function(In()));
    std::ranges::transform(call.in<In>(), call.out<Out>().begin(), function);
  };
}

Kernel mapFloats(Unary function, Clamp clamp = {});

/// For integers of any width, computed as int64.
Kernel mapIntegers(int64_t (*function)(int64_t));

/// For an operand with one scale. `function` maps stored values less their zero point to the same.
/// 8-bit operands go through a table.
Kernel mapQuantized(const OpView& op, std::function<int32_t(int32_t)> function, Clamp clamp = {});

enum class Int16Method : uint8_t { ThroughFloat, InterpolatedTable };

/// For a quantized operand, with `function` on real numbers: 8 bits go through a table of it.
Kernel mapReals(const OpView& op, FunctionRef<float(float)> function,
                Int16Method method = Int16Method::ThroughFloat);

/// An operator that is `vector` on float32, and mapReals with `exact` otherwise. Tables are made
/// with <cmath>, as TFLite's are, since a last bit can tip the rounding of an entry.
Kernel realFunction(const OpView& op, Unary vector, FunctionRef<float(float)> exact,
                    Int16Method method = Int16Method::ThroughFloat);

/// The input's scale over the output's, divided in float as TFLite does.
inline Multiplier scaleRatio(const OpView& op) {
  return Multiplier::of(op.input().scale() / op.output().scale());
}

}  // namespace cs
