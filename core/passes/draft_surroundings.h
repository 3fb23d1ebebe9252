#pragma once

#include "core/passes/edit.h"
#include "core/targets/operator_use.h"

namespace cs {

/// A rewriter's graph as a target sees it: as it is, or as it would be after an edit.
class DraftSurroundings : public Surroundings {
 public:
  explicit DraftSurroundings(const Rewriter& rewriter);
  DraftSurroundings(const Edit& edit, const Edit::Effect& effect);

  const Shape& shape(TensorId id) const override { return rewriter_.type(id).shape; }
  bool hasFixedShape(TensorId id) const override { return rewriter_.hasFixedShape(id); }
  bool isConstant(TensorId id) const override { return rewriter_.isConstant(id); }
  const Node* producer(TensorId id) const override;
  std::vector<const Node*> readers(TensorId id) const override;

  /// The operators that the edit makes, and those that it gives another operand.
  const std::vector<RewriterNode>& changed() const { return changed_; }

 private:
  const Rewriter& rewriter_;
  std::vector<RewriterNode> changed_;
  /// The rewriter's operators that go, or that `changed_` stands for.
  std::unordered_set<NodeId> hidden_;
  std::unordered_map<TensorId, size_t> producers_;
  std::unordered_multimap<TensorId, size_t> readers_;
};

}  // namespace cs
