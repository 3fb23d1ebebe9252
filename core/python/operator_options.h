#pragma once

#include "core/ir/node.h"
#include "core/python/runtime.h"

namespace cs {

/// As `Operator.options` gives them: the builtin ones, and a custom operator's own.
py::dict optionsOf(const Node& node);

}  // namespace cs
