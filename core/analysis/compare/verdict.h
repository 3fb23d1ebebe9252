#pragma once

#include "core/analysis/compare/comparison.h"

namespace cs {

/// From the measurements, fills in each tensor's fault, the culprit and the verdict.
void judge(const DataFlow& flow, Comparison& comparison);

}  // namespace cs
