#pragma once

#include "core/base/function_ref.h"
#include "core/diagnose/evaluate/evaluation.h"

namespace cs {

/// Fills in what a sample of the records would score under each usual normalization and the other
/// channel order. It does nothing for data that are not pixels in one of those ranges.
void tryPreprocessing(const Records& records, Evaluation& evaluation,
                      FunctionRef<double(RecordsPtr)> accuracyOn);

}  // namespace cs
