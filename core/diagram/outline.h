#pragma once

#include "core/diagram/grouping.h"

namespace cs {

/// One thing that a graph is drawn with.
struct Card {
  enum class Kind : uint8_t { Input, Operator, Output };

  Kind kind;
  /// A node, or else a tensor.
  int32_t id;
  /// The innermost.
  int32_t group = 0;
};

/// The cards of one graph and the groups that they form. Immutable.
class Outline {
 public:
  Outline(FactsPtr facts, int32_t graph);

  const ModelFacts& facts() const { return *facts_; }
  const FactsPtr& sharedFacts() const { return facts_; }
  int32_t graph() const { return graph_; }

  /// The inputs, the operators in a topological order, and the outputs.
  const std::vector<Card>& cards() const { return cards_; }
  /// Ranges of cards, each before those inside it. The first is the whole graph.
  const std::vector<Group>& groups() const { return groups_; }

  /// An operator that only decodes a weight or names a variable has no card of its own, but a row
  /// in each user's.
  bool isInlined(NodeId node) const { return node != kNoNode && isInlined_[node]; }
  int32_t cardOf(NodeId node) const { return cardOfNode_[node]; }
  /// The card that an edge of this tensor starts at; -1 for constants and variables.
  int32_t sourceOf(TensorId tensor) const;
  /// The source, or else the first card that lists the tensor; -1 if there is none.
  int32_t cardShowing(TensorId tensor) const;

 private:
  void findInlinedOperators(const std::vector<NodeId>& order);
  void addGroups(std::vector<Group> groups, int32_t firstOperator);

  FactsPtr facts_;
  int32_t graph_;
  std::vector<Card> cards_;
  std::vector<Group> groups_;
  std::vector<bool> isInlined_;
  std::vector<int32_t> cardOfNode_;
  std::map<TensorId, int32_t> cardOfInput_;
};

using OutlinePtr = std::shared_ptr<const Outline>;

/// Which groups are folded. It goes by path, so that it holds across edits and reloads.
class Folding {
 public:
  /// All open for a small graph; else folded to a level with a fair number of boxes.
  static Folding initial(const Outline& outline);
  static Folding all(bool isFolded) { return Folding(isFolded ? 1 : INT32_MAX); }

  bool isFolded(const Group& group) const;
  void set(const Group& group, bool isFolded) { exceptions_[group.path] = isFolded; }
  /// Unfolds the groups around the card. Returns whether any was folded.
  bool uncover(const Outline& outline, int32_t card);

 private:
  explicit Folding(int32_t fromDepth) : fromDepth_(fromDepth) {}

  int32_t fromDepth_;
  std::map<std::string, bool> exceptions_;
};

}  // namespace cs
