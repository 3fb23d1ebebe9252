#pragma once

#include "core/diagnose/match/tensor_pair.h"

namespace cs {

/// A reference tensor that something other than values suggests for a tensor of the model.
struct Hint {
  /// How far it is believed when the values differ.
  enum class Trust : uint8_t {
    None,
    /// Only where nothing else is on offer.
    Slight,
    Fair,
    /// The same operator on the same operands, or the only output.
    Twin,
    /// It bears the tensor's name or index.
    Named,
  };

  int32_t reference;
  PairedBy how;
  Trust trust;

  bool vouches() const { return trust >= Trust::Twin; }
};

}  // namespace cs
