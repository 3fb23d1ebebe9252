#pragma once

#include "core/compute/error_sums.h"
#include "core/diagnose/compare/record_values.h"
#include "core/diagnose/match/data_flow.h"

namespace cs {

/// By tensor: makes what stands in for it from its value before rounding.
using Mends = std::map<TensorId, std::function<Value(const Value& unrounded)>>;

/// A run of the model with some tensors mended. Where the fault is a tensor's scale, storing the
/// mended values would spoil them again. So their readers compute in float, and so do those of
/// results that inherit the scale.
Trace runMended(const DataFlow& flow, Runner& runner, const RecordInputs& inputs,
                const Mends& mends);

/// The error of each operand's part, if a quantized CONCATENATION makes the tensor, so that scores
/// are not measured on the scale of boxes; else of the whole. Nothing if the sizes differ.
std::vector<ErrorSums> errorsByPart(const DataFlow& flow, TensorId tensor, const Value& own,
                                    const Value& reference);
/// Adds them, part by part.
void addParts(std::vector<ErrorSums>& sums, const std::vector<ErrorSums>& more);

}  // namespace cs
