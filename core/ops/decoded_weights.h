#pragma once

#include "core/ir/topology.h"

// Weights that reach their layer through DEQUANTIZE or DENSIFY are weights all the same.

namespace cs {

/// The constant that such operators make the tensor from; kNoTensor for any other tensor.
TensorId storedWeightsOf(const Graph& graph, const Topology& topology, TensorId tensor);

}  // namespace cs
