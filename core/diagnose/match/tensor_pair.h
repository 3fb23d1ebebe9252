#pragma once

#include "core/ir/tensor.h"

namespace cs {

enum class PairedBy : uint8_t { Origin, Name, Structure, Values, Shape, User, Weights, Index };

inline std::string_view nameOf(PairedBy how) {
  constexpr std::string_view kNames[] = {"origin", "name", "structure", "values",
                                         "shape",  "user", "weights",   "index"};
  return kNames[static_cast<size_t>(how)];
}

/// How a reference tensor lies against one of the model's.
struct Alignment {
  /// Axis i of the reference is axis axes[i] of the model's tensor. Empty if the order is the same.
  Ints axes{};
  /// Of a tensor that a log has only in part: how many of its first and last elements.
  int64_t head = 0;
  int64_t tail = 0;

  bool isExcerpt() const { return head + tail > 0; }
};

struct TensorPair {
  TensorId tensor;
  /// An index into Reference::tensors.
  int32_t reference;
  PairedBy how;
  Alignment alignment{};
  /// Whether the user, a name or the same operator on the same operands says that they are one.
  bool isVouched = false;
  /// Whether their values are more alike than chance makes them.
  bool isAlike = false;
};

}  // namespace cs
