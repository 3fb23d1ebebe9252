#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

// Models whose answers are plain to see from their inputs.

namespace cs::test {

/// Its output is its input, of this type.
ModelPtr makeIdentity(const TensorType& type);
/// For a grey picture of 16×16: a mask of the pixels above `threshold`.
ModelPtr makeSegmenter(float threshold);
/// For a grey picture of 16×16, whatever it shows: this result. With `isJoined`, its first four
/// columns and the rest are joined by a CONCATENATION, as a detector's are.
ModelPtr makePointer(const Value& result, bool isJoined);

/// A WAV file of 16-bit samples, with the channels interleaved.
std::string waveFile(const std::vector<int16_t>& samples, int rate, int channels = 1);

}  // namespace cs::test
