#pragma once

#include "core/passes/edit.h"

namespace cs::passes {

/// A tensor to give `Edit::add` as `like`, for an encoding that the graph has no tensor of. Since
/// nothing reads it, it does not stay.
inline TensorId encodedAs(Edit& edit, const TensorType& type) {
  return edit.constant(Value::zeros(type.withShape({})));
}

}  // namespace cs::passes
