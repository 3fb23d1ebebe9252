#pragma once

#include "core/analysis/model_facts.h"
#include "core/compute/tensor_view.h"

namespace cs {

/// What the nearest convolution, pool, resize or FULLY_CONNECTED makes of the tensor's axes, seen
/// through TRANSPOSE and operators that keep the axes. A matrix is HW unless shown otherwise.
StoredLayout inferLayout(const ModelFacts& facts, TensorRef tensor);

}  // namespace cs
