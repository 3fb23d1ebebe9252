#pragma once

#include "core/ir/value.h"

namespace cs {

/// The elements that a file stores as `stored`. GGML blocks and 8-bit floats come out as float32.
Value unpackElements(const TensorType& type, const Bytes& stored);

/// The value's elements as a file stores them.
Bytes packElements(const Value& value);

}  // namespace cs
