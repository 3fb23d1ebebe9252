#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

// Between a constant as the file stores it (packed, sparse, in blocks, compressed) and as a Value.

namespace cs {

/// The type that the tensor's Value has. Weights stored in blocks become float32.
TensorType valueTypeOf(const Tensor& tensor);

/// Throws if the stored data cannot be what the tensor declares. It reads no weights.
void checkConstant(const Graph& graph, TensorId id);

/// Shares the stored bytes where they are plain. A tensor without data gives zeros.
Value decodeConstant(const Graph& graph, TensorId id);

/// The same, but a matrix in 8 bits or fewer is expanded only if its elements are asked for.
Value constantAsStored(const Graph& graph, TensorId id);

Tensor makeConstant(std::string name, const Value& value);

}  // namespace cs
