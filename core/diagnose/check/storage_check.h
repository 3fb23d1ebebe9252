#pragma once

#include "core/diagnose/check/value_paths.h"
#include "core/run/observer.h"

namespace cs {

/// What an operator has just lost by storing its result quantized: a NaN that integers hide, values
/// past the range, or values between too few levels.
///
/// A result that looks suspect is computed again in float, from the same operands. So a mask that
/// has two levels by nature, or a RELU6 that is meant to clip, loses nothing.
std::optional<Finding> checkStorage(const ModelFacts& facts, const ValuePaths& paths,
                                    const OperatorEvent& event);

}  // namespace cs
