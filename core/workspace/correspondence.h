#pragma once

#include <optional>
#include <unordered_map>

#include "core/passes/edit_log.h"
#include "core/workspace/selection.h"

namespace cs {

/// Finds operators and tensors again in another version of a model. What it is given must outlive
/// it.
class Correspondence {
 public:
  enum class Direction : uint8_t { Do, Undo };

  /// Where no log leads from one to the other, as after a reload: by name, and then by origin.
  Correspondence(const Model& from, const Model& to) : from_(from), to_(to) {}
  /// Across one edit, by its logs. An operator that was fused is found in the one that took it in.
  Correspondence(const Model& from, const Model& to, const std::vector<EditLog>& logs,
                 Direction direction)
      : from_(from), to_(to), logs_(logs), direction_(direction) {}

  std::optional<NodeRef> follow(NodeRef node);
  std::optional<TensorRef> follow(TensorRef tensor);
  Selection follow(const Selection& selection);
  /// Only to a tensor that has the same value, and that an operator computes.
  std::optional<TensorRef> followResult(TensorRef tensor);

 private:
  /// Of one graph.
  struct Index {
    /// By index in `from_`: the one in `to_`, or none. Only a log gives `nodes`.
    std::vector<NodeId> nodes;
    std::vector<TensorId> tensors;
    /// These two are of `to_`.
    std::vector<NodeId> producers;
    /// The last operator with that origin.
    std::unordered_map<uint32_t, NodeId> nodesByOrigin;
  };

  bool hasLog(int32_t graph) const { return graph < std::ssize(logs_); }
  const Index& indexOf(int32_t graph);
  NodeId producerOfResult(NodeRef node);
  NodeId heirOf(NodeRef node);

  const Model& from_;
  const Model& to_;
  std::span<const EditLog> logs_;
  Direction direction_ = Direction::Do;
  std::map<int32_t, Index> indexes_;
};

}  // namespace cs
