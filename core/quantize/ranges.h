#pragma once

#include "core/quantize/calibration.h"

// From what calibration saw to the range that each tensor gets.

namespace cs {

/// Empty for a tensor that was never computed, or that was not finite.
using Ranges = ByTensor<Range>;

Ranges observedRanges(const Model& model, const Calibration& calibration);

/// Cuts each channel's range where going further changes what its elementwise readers make of it by
/// less than half a step of 8 bits: at 0 before a RELU, near -6 before a swish.
void stopAtSaturation(const Model& model, Calibration& calibration);

/// Cuts the ends that cost 8 bits more in rounding than they save in clipping, but not of outputs,
/// nor before an operator that is steep near an end.
void clipForLeastError(const ModelPtr& model, const Samples& samples, Ranges& ranges);

/// Widens the ends that calibration found, and that no activation or saturation has set.
void addHeadroom(const Model& model, const Calibration& asObserved, Ranges& ranges);

}  // namespace cs
