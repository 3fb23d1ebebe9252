#pragma once

#include "core/ir/value.h"

namespace cs {

/// The same real numbers, as nearly as `encoding` can hold them. The shape stays.
Value encodedAs(const Value& value, const TensorType& encoding);

}  // namespace cs
