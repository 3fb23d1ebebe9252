#pragma once

#include "core/quantize/quantizer.h"

namespace cs {

/// What a user asks of the quantizer, in the words of the command line. Any may be empty.
struct QuantizeWords {
  /// A precision, or the path of a saved recipe.
  std::string recipe{};
  bool isPlain = false;
  std::string ports{};
  std::vector<std::string> holds{};
  /// The path of a file for circle-quantizer.
  std::string config{};
  std::string mostDrop{};
  std::optional<Target> target{};
};

/// Throws if they make no sense.
QuantizeRequest requestFrom(const QuantizeWords& words, const Model& model);

}  // namespace cs
