#pragma once

#include <QRectF>
#include <span>

class QPainter;

namespace cs {

/// The finite numbers' range, which holds 0 and is never empty.
struct CurveRange {
  void widen(std::span<const float> numbers);
  double yOf(double number, const QRectF& plot) const;

  float least = 0;
  float most = 0;
};

/// From the plot's left to its right. Where there are more numbers than pixels, each column spans
/// its least and its most.
void paintCurve(QPainter& painter, const QRectF& plot, std::span<const float> numbers,
                CurveRange range);

}  // namespace cs
