#pragma once

#include "core/inputs/input_request.h"

// Inputs as the command line, forms and workspace files spell them. Nothing else handles the text.

namespace cs {

/// From "[NAME=]PATH", "[NAME=]random[:SEED]" or "[NAME=]const:VALUE". A file that exists is never
/// taken for anything else.
InputSource parseInputSource(const std::string& text);
std::string spell(const InputSource& source);

/// An empty word stands for the default.
struct ImageWords {
  /// "stretch", "crop" or "pad".
  std::string resize{};
  /// "rgb" or "bgr".
  std::string channels{};
  /// "127.5" or "123.7,116.3,103.5".
  std::string mean{};
  std::string deviation{};
  /// "pillow" or "tensorflow".
  std::string resampling{};
  bool normalizesArrays = false;
};

/// Throws for a word that means nothing.
ImageOptions parseImageOptions(const ImageWords& words);
ImageWords spell(const ImageOptions& options);

/// A file; nothing for an empty path.
std::optional<InputSource> fileIfAny(const std::string& path);
/// The reverse. It is empty for arrays in memory.
std::string pathOf(const std::optional<InputSource>& source);

/// Numbers with commas or spaces between them, be they in brackets. Throws for anything else.
Ints parseTokens(std::string_view text);
/// From "INPUT=SOURCE".
Wire parseWire(const std::string& text);
inline std::string spell(const Wire& wire) { return wire.input + "=" + wire.source; }

}  // namespace cs
