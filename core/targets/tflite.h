#pragma once

#include "core/targets/objections.h"
#include "core/targets/operator_use.h"

// What TFLite 2.19 runs. tests/targets holds these tables against the runtime itself.

namespace cs::tflite {

/// It loads no file with another, such as the 0 of Circle files.
constexpr uint32_t kSchemaVersion = 3;

/// What it has against the operator, were that stored with this version.
Objections objectionsTo(const OperatorUse& use, int32_t version);

/// Why it would not load a file with this tensor, used or not; empty if it would.
std::string flawIn(const Tensor& tensor);

/// The version that tells an older runtime that it lacks the kernel, as TensorFlow's converter
/// would write it. An operator that TFLite does not know keeps the one that it has.
int32_t neededVersion(const OperatorUse& use);

}  // namespace cs::tflite
