#pragma once

#include "core/ir/value.h"

namespace cs {

/// Decodes a picture, upright, to uint8 or uint16 [height, width, channels], where the channels are
/// grey, RGB or RGBA. It throws Error, and any thread may call it.
using ImageReader = Value (*)(const Bytes& file);

/// The program hands core its reader once, at the start. Without one, images are refused.
void setImageReader(ImageReader reader);
Value decodeImage(const Bytes& file);

/// What gives way when the proportions differ: the proportions, the edges, or black bars.
enum class ResizeMode : uint8_t { Stretch, Crop, Pad };

/// Both are bilinear. Pillow averages over all the pixels that a result covers, and TensorFlow
/// takes the nearest four.
enum class Resampling : uint8_t { Pillow, TensorFlow };

/// The image as float32 [height, width, channels] from 0 to 255, with 1, 3 or 4 channels.
Value resizeImage(const Value& image, int64_t height, int64_t width, int64_t channels,
                  ResizeMode mode, Resampling resampling);

}  // namespace cs
