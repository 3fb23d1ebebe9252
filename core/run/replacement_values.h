#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

// The new values that a user gives a tensor of a paused run. With `isStored`, the text is a stored
// number, and otherwise a real one.

namespace cs {

Value withElement(const Value& value, int64_t position, const std::string& text, bool isStored);
Value filledValue(const TensorType& type, const std::string& text, bool isStored);

/// From a file in any format that inputs take. Of several arrays, as in a dump, the one with the
/// tensor's name is taken. `target` has the type that the value must have.
Value loadedValue(const std::string& path, const Model& model, TensorRef tensor,
                  const Tensor& target, std::vector<std::string>& notices);

}  // namespace cs
