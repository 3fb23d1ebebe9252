#pragma once

#include "core/analysis/model_facts.h"
#include "core/ir/value.h"

namespace cs {

/// Says if the floats given to an input cannot be what the model was made for. The finding is at
/// the first operator that reads them. `value` is as it was given, before any quantizing.
std::optional<Finding> checkInput(const ModelFacts& facts, TensorRef input, const Value& value);

}  // namespace cs
