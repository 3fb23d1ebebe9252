#pragma once

#include "core/ir/model.h"

namespace cs {

/// The first thing, apart from names and quantization, in which an operator departs from the
/// reference's: "its padding is VALID, and the reference's SAME". Empty if there is none.
std::string operatorDifference(const Graph& graph, const Node& node, const Graph& referenceGraph,
                               const Node& reference);

}  // namespace cs
