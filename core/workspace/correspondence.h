#pragma once

#include <optional>
#include <unordered_map>

#include "core/workspace/selection.h"

namespace cs {

/// Finds operators and tensors again in another version of a model: after a pass, an undo or a
/// reload. It goes by name, and where that fails by origin. Both models must outlive it.
class Correspondence {
 public:
  Correspondence(const Model& from, const Model& to) : from_(from), to_(to) {}

  std::optional<NodeRef> follow(NodeRef node);
  std::optional<TensorRef> follow(TensorRef tensor);
  Selection follow(const Selection& selection);

 private:
  struct Index {
    /// kNoTensor for a name that is repeated.
    std::unordered_map<std::string_view, TensorId> tensorsByName;
    std::vector<NodeId> producers;
    /// The last operator with that origin.
    std::unordered_map<uint32_t, NodeId> nodesByOrigin;
  };

  const Index& indexOf(int32_t graph);
  TensorId findByName(TensorRef tensor);

  const Model& from_;
  const Model& to_;
  std::map<int32_t, Index> indexes_;
};

}  // namespace cs
