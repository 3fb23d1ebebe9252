#pragma once

#include <QImage>
#include <stop_token>

#include "core/analysis/model_facts.h"
#include "core/ir/value.h"

namespace cs {

/// Of a 32-bit image, for drawPicture.
inline std::span<uint32_t> pixelsOf(QImage& image) {
  return {reinterpret_cast<uint32_t*>(image.bits()), image.sizeInBytes() / sizeof(uint32_t)};
}

/// A tensor in a thumbnail and a few words.
struct Glance {
  QImage thumbnail;
  /// The range, or else what is more pressing: "3 NaN".
  QString summary;
};

/// It reads every element, so it belongs on a worker. `value` may be empty.
Glance glanceAt(const Value& value, const ModelFacts& facts, TensorRef tensor, int size,
                bool isGrey, const std::stop_token& stop);

}  // namespace cs
