#pragma once

#include <optional>

#include "core/ops/evaluation.h"
#include "core/ops/resource_state.h"

namespace cs {

/// What one execution of an operator leaves for the next, in any run of the program.
struct NodePlan {
  struct Input {
    TensorId id;
    /// Whether it is a constant that may stay among the spare operands.
    bool stays;
  };

  NodeRef node;
  const OpEntry& entry;
  std::vector<Input> inputs{};
  /// Empty, or one for each input, of which only those that stay have a value.
  std::vector<Value> spareOperands{};
  /// Empty, but with room.
  std::vector<Value> spareOutputs{};

  /// Whether it has updated an operand that is no variable.
  bool writesOperand = false;

  std::optional<PreparedNode> prepared{};
  /// What it was prepared for: each input's type, and the inputs whose values were asked for.
  std::vector<TensorTypePtr> types{};
  std::vector<std::pair<int, Value>> values{};

  /// Whether it was prepared for these very types and values. Equal ones would do too.
  bool isFor(const std::vector<Value>& operands) const {
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i] != operands[i].sharedType()) return false;
    }
    for (const auto& [index, value] : values) {
      if (value.source().data() != operands[index].source().data()) return false;
    }
    return prepared.has_value();
  }
};

/// Puts the operator before the message of whatever `action` throws.
void blaming(const Model& model, NodeRef node, auto&& action) {
  try {
    action();
  } catch (const Error& error) {
    fail("{}: {}", nodeLabel(model, node), error.what());
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", nodeLabel(model, node));
  }
}

/// Random numbers and memories, once the call's step is complete.
inline void moveOn(Resources& resources, const Call& call) {
  if (const std::optional<Call::Draw>& draw = call.draw())
    resources.randomBlocksDrawn[draw->stream] += draw->blocks;
  if (const std::optional<Call::Memory>& memory = call.memory())
    resources.memories[memory->owner] = memory->value;
}

}  // namespace cs
