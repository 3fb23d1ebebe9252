#pragma once

#include "core/compute/patches.h"

namespace cs {

/// The depthwise product: column c sums element c of each tap, times the weight at
/// tap.index · weightStride + c. Patches of int8_t or uint8_t take int16_t weights, and those of
/// float or double their own type. A pass of its inner loop is one vector of one row.
void multiplyByChannel(const Patches& patches, const std::byte* weights, int64_t weightStride,
                       int64_t columns, const Destination& destination, Lookahead& lookahead);

}  // namespace cs
