#pragma once

#include "core/passes/surgery.h"
#include "core/python/bindings.h"

namespace cs {

/// Python's hold on a Draft, which it may outlive.
class DraftHandle final : public Parts {
 public:
  /// Of a match.
  explicit DraftHandle(Draft& draft) : draft_(&draft) {}
  /// Begins an edit by hand.
  DraftHandle(const ModelHandle& model, int32_t graph);

  /// These throw once it is closed.
  Draft& draft() const;
  Surgery& surgery() const;
  PassResult finish();

  void close();
  /// Of an edit by hand.
  const ModelPtr& original() const { return original_; }

  const Graph& graph(int32_t) const override { return draft().graph().graph(); }
  const Node& node(NodeRef node) const override { return draft().node(node.node); }
  std::pair<NodeId, std::vector<NodeId>> links(TensorRef tensor) const override;

 private:
  ModelPtr original_;
  std::unique_ptr<Surgery> surgery_;
  Draft* draft_;
};

void bindDrafts(py::module_& module);

}  // namespace cs
