#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/passes/rewriter.h"

namespace cs {

/// Gives a new node these results, with the types that follow from its operands. What cannot be
/// inferred stays as it is declared. Throws if the node cannot take its operands.
void declareResults(Rewriter& rewriter, Node& node, std::vector<Tensor> results);

/// One rewrite, drafted beside the graph. Nothing changes until `apply`, so a rule may give up at
/// any point, and a draft can be shown or weighed first. Each step throws if it would give a tensor
/// another type or shape than it has.
class Edit {
 public:
  /// What `apply` would do.
  struct Effect {
    /// The operators that are replaced, or that nothing would use any more.
    std::vector<NodeId> removed;
    /// The growth in each.
    int64_t operators = 0;
    int64_t transposes = 0;
    int64_t constantBytes = 0;
    /// Outputs that become an input or another output, and so lose their name.
    std::vector<TensorId> mergedOutputs;
    /// By new node.
    std::vector<bool> isNeeded;
  };

  /// New tensors are named after `root`, and new nodes come in its place.
  Edit(Rewriter& rewriter, const RewriterNode& root);
  ~Edit();
  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;

  const Rewriter& graph() const { return rewriter_; }
  const RewriterNode& root() const { return root_; }
  const TensorType& type(TensorId id) const { return rewriter_.type(id); }

  TensorId constant(const Value& value, std::string_view role = "constant");
  /// Adds a node with a new output, whose type is inferred, and which is quantized as `like` is.
  TensorId add(RewriterNode node, TensorId like = kNoTensor);
  /// The same with one output for each of `likes`.
  std::vector<TensorId> addWithOutputs(RewriterNode node, const std::vector<TensorId>& likes);
  /// The same with results as for `declareResults`. Those without a name get one.
  std::vector<TensorId> addWithResults(RewriterNode node, std::vector<Tensor> results);
  /// `fresh` writes the outputs of `old` in its stead, and in that of an earlier replacement.
  void replace(const RewriterNode& old, RewriterNode fresh);
  /// Whoever reads `old` gets `value`.
  void forward(TensorId old, TensorId value);
  void remove(const RewriterNode& node) { replaced_.push_back(node.id); }
  /// The edit undoes what this node does, so if it goes, no new node has it as an origin.
  void cancel(const RewriterNode& node) { cancelled_.insert(node.id); }

  /// The edit is right only while the tensor keeps its size along this axis, though no shape of a
  /// result shows it.
  void assumeSize(TensorId id, int64_t axis) { assumedSizes_.emplace_back(id, axis); }

  // The draft so far.

  const std::vector<RewriterNode>& added() const { return added_; }
  /// The drafted node that writes the tensor; null if there is none.
  const RewriterNode* draftedWriter(TensorId id) const;
  bool changesAnything() const { return !replaced_.empty() || !forwards_.empty(); }
  const std::vector<std::pair<TensorId, TensorId>>& forwards() const { return forwards_; }
  const std::vector<std::pair<TensorId, int64_t>>& assumedSizes() const { return assumedSizes_; }
  TensorId firstNewTensor() const { return firstTensor_; }

  /// Worked out once, so the draft must be complete.
  const Effect& effect();
  void apply(const Effect& effect);

 private:
  class Simulation;

  std::string nameFor(const RewriterNode& node, std::string_view role) const;
  void requireFits(TensorId old, const TensorType& type, const Shape& shape) const;
  std::vector<std::vector<uint32_t>> takeOrigins(const Effect& effect);
  void applyForwards();

  Rewriter& rewriter_;
  const RewriterNode& root_;
  TensorId firstTensor_;
  std::vector<RewriterNode> added_;
  std::vector<NodeId> replaced_;
  std::vector<std::pair<TensorId, TensorId>> forwards_;
  std::vector<std::pair<TensorId, int64_t>> assumedSizes_;
  std::unordered_set<NodeId> cancelled_;
  std::optional<Effect> effect_;
  bool isApplied_ = false;
};

}  // namespace cs
