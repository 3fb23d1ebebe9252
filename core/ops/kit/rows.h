#pragma once

#include "core/compute/quantized_vectors.h"
#include "core/ops/op_view.h"

// Operators that work along the last axis, and whose result has the input's shape.

namespace cs {

Types inferRows(const OpView& op);

/// Several threads may call `function` at once.
Kernel mapFloatRows(std::function<void(std::span<const float>, std::span<float>)> function);

/// `function` works in place on a row less its zero point. The input has one scale.
Kernel mapQuantizedRows(const Narrowing& narrowing,
                        std::function<void(std::span<int32_t>)> function);

}  // namespace cs
