#pragma once

#include "core/ir/tensor.h"

namespace cs {

enum class PairedBy : uint8_t { Origin, Name, Structure, Values, Shape, User };

inline std::string_view nameOf(PairedBy how) {
  constexpr std::string_view kNames[] = {"origin", "name", "structure", "values", "shape", "user"};
  return kNames[static_cast<size_t>(how)];
}

struct TensorPair {
  TensorId tensor;
  /// An index into Reference::tensors.
  int32_t reference;
  PairedBy how;
  /// As Alignment has them.
  Ints axes{};
  /// The SQNR when the pair was made, if the values were alike; else 0.
  double agreement = 0;
};

}  // namespace cs
