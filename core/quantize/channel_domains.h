#pragma once

#include "core/quantize/calibration.h"

namespace cs {

/// Tensors whose channels can be divided by the same factors, because the constants around them
/// make up for it.
struct ChannelDomain {
  std::vector<TensorId> tensors{};
  /// The layers that read it.
  std::vector<NodeId> readers{};
  /// The results of a RELU6, which keeps its bound.
  std::vector<TensorId> bounded{};
  /// The LOGISTIC of a swish, or a HARD_SWISH. Their gates need the values as they were.
  std::vector<NodeId> gates{};
};

std::vector<ChannelDomain> findChannelDomains(const Graph& graph,
                                              const std::vector<Observed>& observed,
                                              bool passesGates);

/// For a MUL, ADD or SUB of an activation and a constant: the constant's position.
std::optional<size_t> constantOperandOf(const Graph& graph, const Node& node);

}  // namespace cs
