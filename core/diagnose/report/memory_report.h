#pragma once

#include "core/analysis/memory_plan.h"

// The memory plan of one subgraph as text.

namespace cs {

/// docs/command-line.md lists the keys.
std::string memoryAsJson(const Model& model, int32_t graph, const MemoryPlan& plan);
/// The figures, and the largest tensors at the peak.
std::vector<std::string> memoryAsLines(const Model& model, int32_t graph, const MemoryPlan& plan);

}  // namespace cs
