#pragma once

#include <deque>

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

/// What a rewriter did to its graph. Undo, the marks on new nodes and breakpoints that follow an
/// edit all come from it.
struct EditLog {
  /// By old index: the new one, or kNoNode or kNoTensor if it is gone.
  std::vector<NodeId> nodeMap;
  std::vector<TensorId> tensorMap;
  /// New indices.
  std::vector<NodeId> added;
};

/// The only way to change a graph. Until `commit`, ids are stable and references to nodes stay
/// valid.
class Rewriter {
 public:
  Rewriter(Model& model, int32_t graph);

  int64_t nodeCount() const { return std::ssize(slots_); }
  /// Null if the node has been removed.
  const Node* node(NodeId id) const { return slots_[id].isRemoved ? nullptr : &slots_[id].node; }
  const Graph& graph() const { return graph_; }
  const TensorType& type(TensorId id) const { return graph_.tensors[id].type; }

  /// New nodes take the root's place in the order, and its origins.
  void setRoot(NodeId root) { root_ = root; }

  /// New tensors are named after the root, with `suffix`.
  TensorId addConstant(std::string_view suffix, const Value& value);
  /// Adds a node with one new output, whose type is inferred.
  TensorId addNode(std::string_view suffix, Node node);
  /// Adds a node that writes the root's outputs in its stead. What only the root used goes too.
  void replaceRoot(Node node);

  /// The nodes that an edit may have made match, since the last call.
  std::vector<NodeId> takeAffected();

  /// Writes the nodes back in order, drops the tensors that the edits left unused, and renumbers.
  EditLog commit() &&;

 private:
  struct Slot {
    Node node;
    /// The original node whose place in the order it has.
    NodeId place;
    bool isRemoved = false;
  };

  TensorId addTensor(std::string_view suffix, Tensor tensor);
  void insert(Node node);
  void link(NodeId id);
  void remove(NodeId id);
  /// With `unknownSize` for each unknown dimension of the inputs.
  TensorType inferOutput(const Node& node, int64_t unknownSize) const;
  /// The output's dimensions that vary with the inputs' unknown ones are unknown.
  Shape inferSignature(const Node& node) const;
  std::vector<TensorId> compactTensors();

  Model& model_;
  int32_t graphIndex_;
  Graph& graph_;
  std::deque<Slot> slots_;
  int64_t originalNodes_;
  std::vector<NodeId> producers_;
  std::vector<std::vector<NodeId>> readers_;
  /// Graph inputs and outputs, and the scales of block quantization.
  std::vector<bool> isPinned_;
  std::vector<bool> lostUse_;
  std::vector<NodeId> affected_;
  NodeId root_ = kNoNode;
};

}  // namespace cs
