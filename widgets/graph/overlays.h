#pragma once

#include "widgets/graph/scene.h"

// What floats above the graph.

namespace cs {

/// The surroundings of the view, in its lower right corner. A long graph scrolls through it.
class Minimap {
 public:
  Minimap(const Diagram& diagram, const Camera& view);

  /// Empty while the view shows the whole graph.
  const QRectF& rect() const { return rect_; }
  Point toWorld(QPointF onView) const { return camera_.toWorld(onView - rect_.topLeft()); }
  void paint(QPainter& painter, const Diagram& diagram, const Marks& marks,
             const Theme& theme) const;

 private:
  Rect viewed_;
  QRectF rect_;
  Camera camera_;
};

/// In the lower left corner of a surface of that size, with the kinds that the graph has.
class Legend {
 public:
  Legend() = default;
  Legend(ColouringPtr colouring, int32_t graph);

  void paint(QPainter& painter, const QSizeF& surface, const Theme& theme) const;

 private:
  ColouringPtr colouring_;
  std::vector<int> kinds_;
  bool hasValues_ = false;
};

}  // namespace cs
