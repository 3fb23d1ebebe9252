#pragma once

#include "core/ir/model.h"

namespace cs::tflite {

/// Makes a Circle model a TFLite one: gives each operator the version that it needs, and mends the
/// operands and options that TFLite would refuse where that keeps every value and operator.
/// Operators and tensors keep their indices. Returns a line for each kind of repair.
std::vector<std::string> adopt(Model& model);

}  // namespace cs::tflite
