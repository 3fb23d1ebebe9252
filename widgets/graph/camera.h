#pragma once

#include <QRectF>

#include "core/diagram/geometry.h"

namespace cs {

/// Which part of a diagram a surface shows. Diagrams are millions of pixels long, so positions
/// stay in doubles until the camera's origin has been taken off.
struct Camera {
  Point centre;
  double zoom = 1;
  QSizeF size;

  Rect region() const {
    const double width = size.width() / zoom;
    const double height = size.height() / zoom;
    return {centre.x - width / 2, centre.y - height / 2, width, height};
  }
  Point toWorld(QPointF at) const {
    return {region().x + at.x() / zoom, region().y + at.y() / zoom};
  }
  QPointF toScreen(Point at) const {
    return {(at.x - region().x) * zoom, (at.y - region().y) * zoom};
  }
  QRectF toScreen(const Rect& rect) const {
    return {toScreen(Point{rect.x, rect.y}), QSizeF(rect.width, rect.height) * zoom};
  }
  double zoomToFit(const Rect& rect, double margin) const {
    return std::min(std::max(size.width() - 2 * margin, 1.0) / std::max(rect.width, 1.0),
                    std::max(size.height() - 2 * margin, 1.0) / std::max(rect.height, 1.0));
  }
};

}  // namespace cs
