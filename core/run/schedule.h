#pragma once

#include "core/ops/run_options.h"

namespace cs {

/// The order in which a graph's operators run.
struct Schedule {
  std::vector<NodeId> order;
  /// By tensor: the position in `order` of its last use, or order.size() if it is needed to the
  /// end.
  std::vector<int32_t> lastUse;
  /// By tensor: whether an operator writes it.
  std::vector<bool> isComputed;
};

/// Operators that touch state keep their relative order in any. Throws if the graph has a cycle.
Schedule scheduleOf(const Model& model, int32_t graph, Order order = Order::Stored);

}  // namespace cs
