#pragma once

#include <deque>

#include "core/ir/value.h"
#include "core/passes/edit_log.h"

namespace cs {

struct OperatorUse;

/// A node that knows its id in the rewriter. A copy that is added again succeeds that node: it
/// takes over its origins, and counts as changed instead of new.
struct RewriterNode : Node {
  NodeId id = kNoNode;
};

/// Neither has state, reads a variable nor calls a subgraph, so it may be moved or merged.
bool isPure(const Graph& graph, const Node& node);

/// The only way to change a graph. It keeps producers, readers and types current, and logs what it
/// does. Until `commit`, ids are stable and references to nodes and types stay valid.
class Rewriter {
 public:
  /// Throws if the graph refers to tensors that it does not have.
  Rewriter(Model& model, int32_t graph);

  const Model& model() const { return model_; }
  int32_t graphIndex() const { return graphIndex_; }
  /// Its tensors, inputs and outputs. The nodes are away until `commit`.
  const Graph& graph() const { return graph_; }

  /// Ids below the graph's first number of nodes are the indices that those nodes had.
  NodeId nodeCount() const { return static_cast<NodeId>(slots_.size()); }
  /// Null if the node has been removed.
  const RewriterNode* node(NodeId id) const {
    return slots_[id].isRemoved ? nullptr : &slots_[id].node;
  }
  /// Why the node is invalid; empty if it is not.
  const std::string& problem(NodeId id) const { return slots_[id].problem; }
  /// An order of execution, in which operators with side effects follow each other as they did.
  std::vector<NodeId> order() const;

  /// As inferred. Unknown dimensions are 1 here.
  const TensorType& type(TensorId id) const { return facts_[id].type; }
  /// With -1 for each dimension that can differ from run to run.
  Shape shape(TensorId id) const;
  bool hasFixedShape(TensorId id) const { return facts_[id].isFixed; }
  bool isConstant(TensorId id) const;
  Value value(TensorId id) const;
  /// Null for inputs, constants and variables.
  const RewriterNode* producer(TensorId id) const;
  /// Each once.
  std::vector<const RewriterNode*> readers(TensorId id) const;
  /// The operands that read it, plus one if it is pinned.
  int64_t uses(TensorId id) const { return facts_[id].reads + isPinned(id); }
  /// An input or output, or the scales of block quantization.
  bool isPinned(TensorId id) const;
  bool isOutput(TensorId id) const { return facts_[id].isOutput; }

  /// What the node's rule makes of its operands. Throws UnknownUntilRun, or an Error.
  std::vector<TensorType> infer(const Node& node, int64_t unknownSize = 1) const;
  /// The same with these types for its operands, and null for an absent one.
  std::vector<TensorType> infer(const Node& node, std::vector<const TensorType*> inputs) const;
  /// The version that `commit` would store for this use of the node, or of a drafted one if `id` is
  /// kNoNode. A node keeps the file's for as long as its needs stay what they were.
  int32_t versionFor(NodeId id, const OperatorUse& use) const;
  /// Fixes the types of the node's outputs, if its operands have come to tell them. Throws if it
  /// cannot take those operands.
  void inferIfNowKnown(NodeId id);
  /// After a change that can reach every type. Throws, naming an operator that became invalid.
  void inferAgain();

  // The steps that edits are made of. Rules use an Edit, which checks before it takes any.

  TensorId addTensor(Tensor tensor, bool isComputed = false);
  /// Takes back the tensors from `first` on, which nothing may refer to.
  void dropTensorsFrom(TensorId first) noexcept;
  void declare(TensorId id, Tensor tensor);
  void rename(TensorId id, std::string name) { graph_.tensors[id].name = std::move(name); }
  void declareComputed(TensorId id, TensorType type, Shape signature, bool isFixed);
  /// The node comes where `anchor` is, or as soon after as its operands allow.
  NodeId insert(RewriterNode node, NodeId anchor);
  void remove(NodeId id);
  /// Removes the tensor's producer if nothing uses its results, and so on upwards.
  void removeIfUnused(TensorId id);
  bool canRemove(const Node& node) const;
  void redirectReaders(TensorId from, TensorId to);
  void redirectProducer(TensorId from, TensorId to);
  /// `to` has the value of `from`, and stands for it from now on, as an output too.
  void merge(TensorId from, TensorId to);
  void setInputs(std::vector<TensorId> inputs);
  /// Signatures follow, and what only the former outputs needed goes.
  void setOutputs(std::vector<TensorId> outputs);
  std::vector<uint32_t>& origins(NodeId id) { return slots_[id].origins; }
  void markRelaid(TensorId port) { relaidPorts_.push_back(port); }

  /// Writes the nodes back in order, each with its version, drops the tensors that the edits left
  /// unused, and renumbers.
  EditLog commit() &&;

 private:
  struct Slot {
    RewriterNode node;
    /// In any order, and with repeats, until `commit`.
    std::vector<uint32_t> origins{};
    std::string problem{};
    int32_t place = 0;
    /// The index that it, or the node it succeeds, had at first.
    NodeId original = kNoNode;
    /// At first; 0 for a node that an edit made.
    int32_t neededVersion = 0;
    bool isRemoved = false;
  };
  struct TensorFacts {
    TensorType type;
    NodeId producer = kNoNode;
    /// May hold nodes that no longer read it, since erasing each would be quadratic.
    mutable std::vector<NodeId> readers{};
    int64_t reads = 0;
    TensorId mergedInto = kNoTensor;
    bool isFixed = false;
    bool isComputed = false;
    bool isInput = false;
    bool isOutput = false;
    bool isHeld = false;
    bool lostUse = false;
  };

  void link(NodeId id);
  void pinPorts();
  std::vector<TensorId> compactTensors();

  Model& model_;
  int32_t graphIndex_;
  Graph& graph_;
  NodeId originalNodes_;
  TensorId originalTensors_;
  std::deque<Slot> slots_;
  std::deque<TensorFacts> facts_;
  std::vector<TensorId> relaidPorts_;
};

}  // namespace cs
