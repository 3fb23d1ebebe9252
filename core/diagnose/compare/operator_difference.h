#pragma once

#include "core/diagnose/match/data_flow.h"
#include "core/ir/value.h"

namespace cs {

/// One thing in which an operator is unlike the reference's, and how to undo it.
struct Deviation {
  /// "its padding is VALID, and the reference's SAME".
  std::string text;
  /// Changes a copy of the operator, or its operands. Null where no small change would do.
  std::function<void(Node&, std::vector<Value>&)> undo{};
};

/// All options and constants that differ. Names do not count, nor what rounding explains.
std::vector<Deviation> deviationsOf(const DataFlow& ours, const Node& node, const DataFlow& theirs,
                                    const Node& reference);

}  // namespace cs
