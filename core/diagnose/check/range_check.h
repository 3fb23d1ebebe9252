#pragma once

#include "core/diagnose/check/value_paths.h"

namespace cs {

/// What the scales and the bias of a valid operator must lose, whatever the input. Throws if a
/// constant cannot be read.
std::vector<Finding> checkRanges(const ModelFacts& facts, const ValuePaths& paths, NodeRef node);

}  // namespace cs
