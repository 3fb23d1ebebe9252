#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

/// Names from the files packed into a model.
struct Labels {
  std::vector<std::string> names{};
  /// Whether an element's value picks its name, as a detector's classes do, or its last index.
  bool isByValue = false;

  /// Empty if it has none.
  std::string of(const Value& value, int64_t position) const;
};

/// Those that the metadata gives the tensor. A computed tensor without any, such as the logits,
/// takes a packed label file that has a line for each index of its last axis.
Labels labelsFor(const Model& model, TensorRef tensor, const Shape& shape);

}  // namespace cs
