#pragma once

#include <QColor>

#include "core/analysis/colouring.h"

namespace cs {

/// All that is painted on a diagram without changing its layout. Ids are those of its graph.
struct Marks {
  /// Null for the colours of the categories.
  ColouringPtr colouring;
  /// By node. Either may be empty. Where some are lit, the others fade.
  std::vector<bool> isSelected;
  std::vector<bool> isLit;
  TensorId selectedTensor = kNoTensor;
  /// Operators with a coloured ring, as in a comparison of two versions.
  std::map<NodeId, QColor> rings;

  /// The operator that runs next, or that has called the subgraph which is running.
  NodeId current = kNoNode;
  bool hasFailed = false;
  /// By node: whether its results can be looked at. May be empty.
  std::vector<bool> hasRun;
  /// With whether each is enabled.
  std::map<NodeId, bool> breakpoints;
  std::vector<TensorId> edited;
};

inline bool isSet(const std::vector<bool>& flags, NodeId node) {
  return node >= 0 && node < std::ssize(flags) && flags[node];
}

}  // namespace cs
