#pragma once

#include "core/ir/node.h"
#include "core/ops/op_def.h"

namespace cs {

struct Role {
  std::string_view name;
  bool isOptional;
  bool repeats;
};

/// An OpDef with its roles parsed.
struct OpEntry : OpDef {
  explicit OpEntry(const OpDef& def);

  /// "filter", or "input 2" for a role that repeats or an operand beyond the known ones.
  std::string inputRole(size_t index) const;
  std::string outputRole(size_t index) const;
  /// Whether the operand may be bare memory, with neither data nor a producer: a state, or a role
  /// whose name ends in "scratch".
  bool mayLackData(size_t input) const;
  bool canRun() const { return prepare != nullptr || trait == Trait::CallsSubgraphs; }
  /// Whether it may do more than compute its results.
  bool hasEffects() const { return trait == Trait::HasState || trait == Trait::CallsSubgraphs; }

  std::vector<Role> inputRoles;
  std::vector<Role> outputRoles;
};

/// The table, in the order of its families.
const std::vector<OpEntry>& allOperators();

/// An operator that the table lacks gets an entry that accepts any operands and cannot run.
const OpEntry& operatorOf(const Node& node);

}  // namespace cs
