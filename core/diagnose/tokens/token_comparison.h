#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/evaluate/evaluation.h"

// What `compare` and `evaluate` do where the records are a prompt. docs/language-models.md gives
// the rules.

namespace cs {

/// That of the turn that is to blame, or else of the worst that was examined.
Comparison compareTokens(const ModelPtr& model, const Reference& reference, const TrialSetup& setup,
                         const CompareRequest& request);

/// Each position is a record, whose label is the token that follows.
Evaluation evaluateTokens(const Reference* reference, const TrialSetup& setup,
                          const EvaluationRequest& request);

}  // namespace cs
