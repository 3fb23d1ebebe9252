#pragma once

#include "core/ir/value.h"

namespace cs {

struct Sound {
  /// Float32 [frames, channels], from -1 to 1.
  Value samples;
  /// Frames in a second.
  int64_t rate = 0;
};

Sound decodeSound(const Bytes& file);

/// The mean of the channels at another rate, as float32 [frames].
Value monoAt(const Sound& sound, int64_t rate);

}  // namespace cs
