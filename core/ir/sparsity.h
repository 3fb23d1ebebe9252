#pragma once

#include "core/ir/tensor.h"
#include "core/ir/value.h"

namespace cs {

/// The number of elements stored. Throws unless the layout is consistent and fits `shape`.
int64_t checkSparsity(const Sparsity& sparsity, const Shape& shape);

/// Spreads the `stored` elements over a value of `type`. The layout must have passed the check.
Value densify(const Sparsity& sparsity, const Value& stored, const TensorType& type);

}  // namespace cs
