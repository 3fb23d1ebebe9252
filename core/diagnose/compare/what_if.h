#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/match/trace.h"

namespace cs {

/// Chooses the tensors to watch. Throws unless the operator has a matched result.
WhatIf askWhatIf(const DataFlow& flow, const Comparison& comparison, NodeId node);

/// Runs one record with the reference's values in place of the operator's, and adds to the errors.
void addWhatIf(const DataFlow& flow, Runner& runner, const RecordValues& record,
               Comparison& comparison);

/// From the errors and the faults, fills in whether the output recovers, and the verdict.
void judgeWhatIf(const DataFlow& flow, Comparison& comparison);

}  // namespace cs
