#pragma once

#include <functional>

#include "core/ir/value.h"

namespace cs {

/// A named array of a file. A large one stays on disk, so that a stack of samples takes the memory
/// of one. Any thread may read it.
struct StoredArray {
  /// Arrays up to this size are read when they are opened.
  static constexpr int64_t kHeldBytes = 32 << 20;

  static StoredArray held(std::string name, const Value& value) {
    return {std::move(name), value.type(), [value] { return value; },
            [value](int64_t index) { return value.entry(index); }};
  }

  int64_t entries() const { return type.shape.empty() ? 0 : type.shape[0]; }

  std::string name;
  TensorType type;
  std::function<Value()> whole;
  /// Of the first axis.
  std::function<Value(int64_t)> entry;
};

}  // namespace cs
