#pragma once

#include "core/diagram/diagram.h"

namespace cs {

/// What lies under the pointer.
struct Pick {
  enum class Kind : uint8_t { Nothing, Operator, Tensor, Subgraph, FoldedGroup, FrameTitle };

  Kind kind = Kind::Nothing;
  /// The node, tensor, graph or group.
  int32_t id = -1;
  /// The operator whose card it is in, if any.
  NodeId node = kNoNode;

  bool operator==(const Pick&) const = default;
};

/// An edge may be missed by `slack`.
Pick pickAt(const Diagram& diagram, Point point, double slack);

/// The operators whose cards or folded groups meet the region, in the cards' order.
std::vector<NodeId> operatorsIn(const Diagram& diagram, const Rect& region);
std::vector<NodeId> operatorsOf(const Outline& outline, int32_t group);

}  // namespace cs
