#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the user asked to run a model on, in the words of the command line.

namespace cs {

/// Whatever is empty follows the model.
struct ImageOptions {
  /// "stretch", "crop" or "pad".
  std::string resize{};
  /// "rgb" or "bgr".
  std::string channels{};
  /// "127.5" or "123.7,116.3,103.5", for pixels from 0 to 255.
  std::string mean{};
  std::string deviation{};

  bool operator==(const ImageOptions&) const = default;
};

struct InputRequest {
  /// Each as InputSource spells it. With none, every input is random.
  std::vector<std::string> sources{};
  ImageOptions image{};
  /// The first axis of the data counts records, and the model keeps its state between them.
  bool isSequence = false;

  bool operator==(const InputRequest&) const = default;
};

/// "[NAME=]PATH", "[NAME=]random[:SEED]" or "[NAME=]const:VALUE".
struct InputSource {
  enum class Kind : uint8_t { Path, Random, Constant };

  /// A file that exists is never taken for anything else.
  static InputSource parse(const std::string& text);
  std::string text() const;

  /// A tensor's name, a signature's name for it, or arr_N for a position. May be empty.
  std::string input{};
  Kind kind = Kind::Random;
  /// The path, the seed or the value.
  std::string argument{};

  bool operator==(const InputSource&) const = default;
};

}  // namespace cs
