#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/image.h"

// What the user asked to run a model on. input_words.h reads it from text.

namespace cs {

enum class ChannelOrder : uint8_t { Rgb, Bgr };

struct ImageOptions {
  ResizeMode resize = ResizeMode::Stretch;
  ChannelOrder channels = ChannelOrder::Rgb;
  /// For pixels from 0 to 255: one number, or one for each channel. Empty ones follow the model.
  std::vector<float> mean{};
  std::vector<float> deviation{};

  bool operator==(const ImageOptions&) const = default;
};

/// Where the values of one input, or of all, come from.
struct InputSource {
  enum class Kind : uint8_t { Path, Random, Constant };

  /// A file or a folder, whatever its name looks like.
  static InputSource file(std::string path) { return {"", Kind::Path, std::move(path)}; }

  /// A tensor's name, a signature's name for it, or arr_N for a position. May be empty.
  std::string input{};
  Kind kind = Kind::Random;
  /// The path, the seed or the value.
  std::string argument{};

  bool operator==(const InputSource&) const = default;
};

struct InputRequest {
  /// With none, every input is random.
  std::vector<InputSource> sources{};
  ImageOptions image{};
  /// The first axis of the data counts records, and the model keeps its state between them.
  bool isSequence = false;

  bool operator==(const InputRequest&) const = default;
};

}  // namespace cs
