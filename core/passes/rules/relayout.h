#pragma once

#include "core/passes/match.h"

// Moving an operator to another layout: its operands are encoded, its constants and axes permuted,
// and its results decoded. An encode is the TRANSPOSE whose permutation leads into the new layout.

namespace cs::passes {

/// Whether the operator can work on tensors of that rank with their axes in any order.
bool canChangeLayout(const Rewriter& graph, const RewriterNode& node, int64_t rank);

/// Replaces the root with its successor in that layout, between encodes and decodes.
void relayRoot(Edit& edit, const Ints& encode);

/// Moves all the connected operators around the root, a TRANSPOSE, to the layout of its input.
/// Adds the TRANSPOSEs that lead into that region in the same way to `entries`.
/// Returns false, and drafts nothing, where that plainly saves no TRANSPOSE.
bool relayRegion(Edit& edit, std::unordered_set<NodeId>& entries);

}  // namespace cs::passes
