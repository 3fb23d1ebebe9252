#pragma once

#include "core/passes/edit.h"

namespace cs {

/// TFLite lets an app give an input another size, whatever the file declares. This finds the ways
/// in which a graph takes that, by growing each axis of its inputs, and holds edits to them.
class Resizings {
 public:
  explicit Resizings(const Rewriter& rewriter);

  /// The resizing after which the edit would be wrong, as "'x' is resized to [2,8]"; empty if there
  /// is none. It must see every edit that is applied, to know the new tensors.
  std::string brokenBy(const Edit& edit, const Edit::Effect& effect);

 private:
  /// The shapes that differ from the rewriter's, with nothing for one that only a run can tell.
  using Shapes = std::map<TensorId, std::optional<Shape>>;
  struct Resizing {
    std::string name;
    Shapes shapes;
  };

  void tryGrowing(size_t axis, int64_t from, int64_t to, const std::vector<NodeId>& order);
  std::optional<Shape> shapeIn(const Shapes& shapes, TensorId id) const;
  /// Throws if the node does not take its operands' shapes.
  std::vector<std::optional<Shape>> infer(const Shapes& shapes, const Node& node) const;
  void note(Shapes& shapes, TensorId id, std::optional<Shape> shape) const;
  bool survives(Shapes& shapes, const Edit& edit, const Edit::Effect& effect) const;

  const Rewriter& rewriter_;
  std::vector<Resizing> resizings_;
};

}  // namespace cs
