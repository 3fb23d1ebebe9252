#pragma once

#include <QPainterPath>

#include "core/diagram/diagram.h"
#include "widgets/graph/camera.h"

class QPainter;

namespace cs {

/// Wires of one look, cut to what a camera sees.
class WireBatch {
 public:
  WireBatch(const Camera& camera, Flow flow, bool hasCurves);

  void add(const Diagram::Wire& wire);
  /// From the corner of the camera's region, in the diagram's units.
  void paint(QPainter& painter, const QColor& colour, double width) const;

 private:
  QPointF local(Point at) const { return {at.x - region_.x, at.y - region_.y}; }
  /// Along or across the flow.
  void addStraight(Point from, Point to);
  void addArrival(const Diagram::Wire& wire);
  void addTurn(Point from, Point corner, Point to);

  Rect region_;
  Rect reach_;
  double zoom_;
  Flow flow_;
  bool hasCurves_;
  QList<QLineF> lines_;
  QList<QPainterPath> curves_;
  QList<QPointF> arrows_;
};

}  // namespace cs
