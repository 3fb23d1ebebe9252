#pragma once

#include "core/passes/edit_log.h"
#include "core/quantize/calibration.h"

namespace cs {

/// Brings the channels of each activation to like ranges, by factors that the constants before and
/// after it make up for. The float results stay, but for values beyond those of the calibration
/// before a RELU6. With `passesGates`, a swish or hard swish gets more operators for it. `rewrites`
/// counts the sets of tensors.
PassResult equalize(const Model& model, const Calibration& calibration, bool passesGates);

/// Whether it is the name of an operator that equalizing adds to a gate. On other data, it may not.
bool namesGateOperator(std::string_view name);

}  // namespace cs
