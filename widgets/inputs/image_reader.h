#pragma once

#include "core/ir/value.h"

namespace cs {

/// The ImageReader for setImageReader. It needs no display and no application object, and turns a
/// photograph upright as its EXIF data says.
Value readImage(const Bytes& file);

}  // namespace cs
