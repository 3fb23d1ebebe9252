#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// From the measurements, fills in each tensor's fault, the culprit and the verdict.
/// `referenceFlow` is null for a dump.
void judge(const DataFlow& flow, const Reference& reference, const DataFlow* referenceFlow,
           Comparison& comparison);

/// Whether the culprit's fault is in a part or a channel of a result that looks healthy.
bool hidesInWhole(const Comparison& comparison);

}  // namespace cs
