#pragma once

#include "core/ir/value.h"

namespace cs {

/// The ImageReader of every front. It starts Python if need be, but imports nothing but Pillow.
Value readWithPillow(const Bytes& file);

}  // namespace cs
