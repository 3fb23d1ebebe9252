#pragma once

#include "core/ops/kit/window.h"
#include "core/ops/linear/linear.h"

namespace cs {

/// A plan with one product over a sliding window. Padding is left out of the sums, unless that
/// makes very many groups or `prefersPadding`; then the staging adds it. It also repeats each
/// channel of the input.
LinearPlan slidingPlan(const OpView& op, Window window, int64_t repeats, bool prefersPadding);

/// Neighbouring taps that follow each other in both operands become one longer tap.
void mergeTaps(Product& product, int64_t width);

}  // namespace cs
