#pragma once

#include "core/ir/value.h"

namespace cs {

/// A tensor that holds one picture, as uint8 RGB [height, width, 3]. Its range is taken for that of
/// the usual normalization that holds it, or else stretched. Empty if it is no picture.
Value rgbOf(const Value& tensor, bool isBgr = false);

}  // namespace cs
