#pragma once

#include "core/ops/op_view.h"

// Kernels for weights that stay as their file stores them. Each leaves to `general` the calls that
// bring others.

namespace cs {

/// Whether the node takes this operand as stored.
bool readsAsStored(const Node& node, size_t operand);

/// For a FULLY_CONNECTED that quantizes a float input row by row.
Kernel withStoredProducts(const OpView& op, Kernel general);
/// For an operator that picks rows of a table. Any other keeps its kernel.
Kernel withStoredRows(const OpView& op, Kernel general);

}  // namespace cs
