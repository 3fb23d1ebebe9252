#pragma once

#include "core/analysis/model_facts.h"
#include "core/passes/diff/change.h"

namespace cs {

/// Adds how the type, the quantization and the stored values of two tensors differ.
void addTensorChanges(const ModelFacts& before, TensorRef was, const ModelFacts& after,
                      TensorRef is, const std::string& role, std::vector<Change::Detail>& details);

}  // namespace cs
