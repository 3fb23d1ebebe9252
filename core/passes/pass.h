#pragma once

#include <span>

#include "core/passes/rewriter.h"

namespace cs {

struct Outcome {
  /// Why the pass left the node alone; empty if it rewrote it.
  std::string declined;
};
inline Outcome applied() { return {}; }
inline Outcome decline(std::string reason) { return {std::move(reason)}; }

/// A match and an edit. The driver owns the rest: the worklist, dead nodes and the history.
struct PassDef {
  /// circle2circle's option, without the dashes.
  std::string_view name;
  std::string_view summary;
  /// The operator that a match ends in.
  Op root;
  std::string_view customCode{};
  /// Gets a valid node of that operator. It must finish checking before its first edit.
  Outcome (*rewrite)(Rewriter&, const Node&);
};

/// The table that menus, flags and tests read.
const std::vector<PassDef>& allPasses();
/// Throws if there is none.
const PassDef& findPass(std::string_view name);

namespace passes {
std::span<const PassDef> customOperators();
}

}  // namespace cs
