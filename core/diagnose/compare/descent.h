#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// Where both the culprit and its counterpart call subgraphs, compares those on the values that the
/// reference passes to them, iteration by iteration. Null if that finds no culprit.
std::shared_ptr<const Comparison> compareInside(const Comparison& outer, const Reference& reference,
                                                const TrialSetup& setup);

}  // namespace cs
