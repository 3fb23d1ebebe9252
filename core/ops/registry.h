#pragma once

#include "core/ir/node.h"
#include "core/ops/op_def.h"

namespace cs {

enum class OperandKind : uint8_t {
  Data,
  Weights,
  /// Its scale, if it has one, is the data's times the weights'.
  Bias,
  /// Steers the operator: axes, a shape, indices. A scale on it means nothing.
  Index,
  /// Memory that the operator writes, or a handle to some.
  State,
};

struct Role {
  std::string_view name;
  OperandKind kind;
  bool isOptional;
  bool repeats;
};

/// An OpDef with its roles parsed.
struct OpEntry : OpDef {
  explicit OpEntry(const OpDef& def);

  /// "filter", or "input 2" for a role that repeats or an operand beyond the known ones.
  std::string inputRole(size_t index) const;
  std::string outputRole(size_t index) const;
  OperandKind kindOf(size_t input) const;
  /// The first operand of that kind; past any operand if there is none.
  size_t find(OperandKind kind) const;

  bool has(Trait trait) const { return (traits | trait) == traits; }
  /// Whether the operand may be bare memory, with neither data nor a producer.
  bool mayLackData(size_t input) const;
  bool canRun() const { return prepare != nullptr || has(Trait::CallsSubgraphs); }
  /// Whether it may do more than compute its results.
  bool hasEffects() const { return has(Trait::HasState) || has(Trait::CallsSubgraphs); }

  std::vector<Role> inputRoles;
  std::vector<Role> outputRoles;
};

/// The table, in the order of its families.
const std::vector<OpEntry>& allOperators();

/// An operator that the table lacks gets an entry that accepts any operands and cannot run.
const OpEntry& operatorOf(const Node& node);

}  // namespace cs
