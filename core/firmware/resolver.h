#pragma once

#include "core/ir/model.h"

namespace cs {

/// The calls of MicroMutableOpResolver that register the model's operators, each once and in
/// alphabetical order: "AddConv2D". Throws for a custom operator that TFLite Micro does not bring.
std::vector<std::string> resolverCalls(const Model& model);

}  // namespace cs
