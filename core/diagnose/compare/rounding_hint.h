#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// For a comparison with a dump: a sentence if more of its integer tensors come out bit for bit
/// under the other rounding, and else nothing. It runs the model only if some differ.
std::string roundingHint(const Comparison& comparison, TrialSetup setup);

}  // namespace cs
