#pragma once

#include "core/ir/node.h"
#include "core/python/runtime.h"

namespace cs {

/// As `Operator.options` gives them: the builtin ones, and a custom operator's own.
py::dict optionsOf(const Node& node);
/// The entries of a composite's attributes, or of a custom operator's options.
py::dict attributesOf(const Node& node);
/// Takes them as `optionsOf` gives them. Throws if the operator cannot have one.
void changeOptions(Node& node, const py::dict& options);

}  // namespace cs
