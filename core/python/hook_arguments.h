#pragma once

#include "core/python/runtime.h"

// What dalgona passes to each hook. All of it needs the GIL.

namespace cs {

/// "Conv2D" if there are hooks Conv2DPre and Conv2DPost for the operator, and else empty.
std::string_view specificHookName(Op code);

/// For the operator's Pre hook, or its Post hook if `isPost`.
py::tuple specificArguments(const OperatorEvent& event, bool isPost);
py::tuple defaultArguments(const OperatorEvent& event, bool isPost);

/// Absent operands are left out.
py::list tensorList(const Graph& graph, const std::vector<TensorId>& ids,
                    std::span<const Value> values);

}  // namespace cs
