#pragma once

#include "core/analysis/compare/comparison.h"

namespace cs {

/// A header, and a line for each matched tensor of `graph`. No cell starts a formula.
std::string comparisonAsCsv(const Graph& graph, const Comparison& comparison);

}  // namespace cs
