#pragma once

#include "core/ir/model.h"

namespace cs {

/// Who writes and who reads each tensor of a graph. Ids out of range are passed over.
class Topology {
 public:
  explicit Topology(const Graph& graph);

  /// kNoNode for inputs, constants and variables.
  NodeId producer(TensorId tensor) const { return has(tensor) ? producers_[tensor] : kNoNode; }
  /// Ascending, with a node listed once for each operand that reads the tensor.
  std::span<const NodeId> readers(TensorId tensor) const;
  bool isInput(TensorId tensor) const { return has(tensor) && isInput_[tensor]; }
  bool isOutput(TensorId tensor) const { return has(tensor) && isOutput_[tensor]; }

  /// The nodes with every producer before its readers, and otherwise in the file's order. Nodes
  /// in a cycle or after one are missing.
  const std::vector<NodeId>& order() const { return order_; }

 private:
  bool has(TensorId tensor) const { return tensor >= 0 && tensor < std::ssize(producers_); }
  void indexReaders(const Graph& graph);
  void sort(const Graph& graph);

  std::vector<NodeId> producers_;
  std::vector<int32_t> firstReader_;
  std::vector<NodeId> readers_;
  std::vector<bool> isInput_;
  std::vector<bool> isOutput_;
  std::vector<NodeId> order_;
};

}  // namespace cs
