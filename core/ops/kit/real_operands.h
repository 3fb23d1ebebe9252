#pragma once

#include "core/ops/call.h"

// For kernels that compute with floats, however their operands are stored.

namespace cs {

/// The operand's real numbers; zeros of that count if it is absent.
std::vector<float> realsOf(const Call& call, int operand, int64_t count = 0);
/// Call::update, with the reals in the operand's shape and encoding.
void updateFromReals(Call& call, int operand, const std::vector<float>& reals);

}  // namespace cs
