#pragma once

#include "core/passes/pass.h"

// The rules of the family for TFLite Micro that have a file of their own.

namespace cs::passes {

Outcome inlineComposite(Match& m);
int64_t emptyIfUncalled(Rewriter& rewriter, const PassSettings& settings);

Outcome computeInInt8(Match& m);

int64_t orderForLeastPeak(Rewriter& rewriter, const PassSettings& settings);

}  // namespace cs::passes
