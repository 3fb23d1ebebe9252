#pragma once

#include "core/diagnose/compare/comparison.h"

// A dump does not show all that its run started from. Before an operator is blamed, these try
// whether another start gives the dump's tensor of `row`.

namespace cs {

/// Whether the result depends on state, or follows one that does in its unmatched stretch.
bool readsState(const DataFlow& flow, const std::vector<NodeId>& stretch);

/// How many earlier calls on the same input, without a reset, explain it. 0 if a few do not.
int earlierCallsThatExplain(const Runner& runner, const Comparison& comparison, size_t row);

/// The usual mistake in preparing an input that explains it: "input 'x' has its channels in the
/// other order". Empty if none does.
std::string preparationThatExplains(const DataFlow& flow, const Runner& runner,
                                    const Comparison& comparison, size_t row);

}  // namespace cs
