#pragma once

#include "core/ir/tensor_type.h"

namespace cs {

/// The channels that have both a scale and a zero point, which in a damaged file is not all.
int64_t describableChannels(const TensorType& type);

/// Each channel's scale, zero point and real range, separated by tabs, under a header.
std::string channelTable(const TensorType& type);

}  // namespace cs
