#pragma once

#include <QFont>

#include "core/diagram/diagram.h"
#include "widgets/graph/camera.h"
#include "widgets/graph/marks.h"
#include "widgets/theme.h"

class QPainter;

namespace cs {

/// With the widths of the fonts below.
DiagramStyle makeDiagramStyle();
QFont cardTitleFont();
QFont cardRowFont();

QColor colourOfValue(const Colouring& colouring, double value, const Theme& theme);

/// One picture of a diagram. The view, the minimap and the exports all paint through it, at a cost
/// that follows the pixels and not the model.
class Scene {
 public:
  Scene(const Diagram& diagram, const Marks& marks, const Theme& theme, const Camera& camera);

  /// All but the background. Zooming out drops rows, then all text, then curves, and at last merges
  /// cards into bands.
  void paint(QPainter& painter) const;

 private:
  static constexpr double kLeastZoomForRows = 0.5;
  static constexpr double kLeastZoomForTitles = 0.33;
  static constexpr double kLeastZoomForCurves = 0.2;
  static constexpr double kLeastZoomForWires = 0.04;

  // scene.cpp
  void paintFrames(QPainter& painter) const;
  void paintFrameTitles(QPainter& painter) const;
  void paintBands(QPainter& painter) const;
  void paintRunMarks(QPainter& painter) const;
  QPointF local(Point at) const { return {at.x - region_.x, at.y - region_.y}; }
  QRectF local(const Rect& rect) const {
    return {rect.x - region_.x, rect.y - region_.y, rect.width, rect.height};
  }
  /// Whether any of the item's operators has its flag set.
  bool anyOf(const Diagram::Item& item, const std::vector<bool>& flags) const;
  bool isFaded(const Diagram::Item& item) const;
  bool isSelected(const Diagram::Item& item) const;
  /// For a group, the largest.
  double valueOf(const Diagram::Item& item) const;
  QColor colourOf(NodeId node) const;
  QColor colourOf(const Diagram::Item& item) const;

  // scene_wires.cpp
  enum class WireLook : uint8_t { Faded, Plain, Computed, Edited, Selected };
  WireLook lookOf(TensorId tensor) const;
  QColor colourOf(WireLook look) const;
  void paintWires(QPainter& painter) const;
  void paintLabels(QPainter& painter) const;

  // scene_cards.cpp
  void paintItem(QPainter& painter, const Diagram::Item& item) const;
  void paintBody(QPainter& painter, const Diagram::Item& item, const CardText& text) const;
  void paintText(QPainter& painter, const Diagram::Item& item, const CardText& text) const;
  void paintRows(QPainter& painter, const QRectF& rect, const CardText& text) const;
  void paintContentsStrip(QPainter& painter, const Diagram::Item& item) const;
  void paintRing(QPainter& painter, const Diagram::Item& item, const QColor& colour,
                 double gap) const;
  bool isTerminal(const Diagram::Item& item) const;

  const Diagram& diagram_;
  const Outline& outline_;
  const Marks& marks_;
  const Theme& theme_;
  Camera camera_;
  Rect region_;
  QFont titleFont_ = cardTitleFont();
  QFont rowFont_ = cardRowFont();
};

}  // namespace cs
