#pragma once

#include "core/targets/kernel_row.h"

// What TFLite Micro runs, as of August 2026. tests/targets holds these tables against the runtime.

namespace cs::micro {

/// Null for an operator that it has no kernel for. Custom operators share one row.
const KernelRow* findKernel(const Node& node);

/// What it has against the operator. It reads no versions.
Objections objectionsTo(const OperatorUse& use);

/// Why it would not allocate a model with this tensor, or would misread it; empty if neither.
std::string flawIn(const Tensor& tensor);

/// By subgraph: whether its planner comes to it from subgraph 0. It crashes on a scratch buffer in
/// any other.
std::vector<bool> plannedGraphs(const Model& model);

/// What to do about an operator that it objects to.
std::string_view remedyFor(const OperatorUse& use);

}  // namespace cs::micro
