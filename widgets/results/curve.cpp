#include "widgets/results/curve.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

namespace cs {

void CurveRange::widen(std::span<const float> numbers) {
  for (const float x : numbers) {
    if (std::isfinite(x)) std::tie(least, most) = std::pair(std::min(least, x), std::max(most, x));
  }
}

double CurveRange::yOf(double number, const QRectF& plot) const {
  const double share =
      most > least && std::isfinite(number) ? (number - least) / (most - least) : 0;
  return plot.bottom() - share * plot.height();
}

void paintCurve(QPainter& painter, const QRectF& plot, std::span<const float> numbers,
                CurveRange range) {
  const size_t columns = std::min(numbers.size(), static_cast<size_t>(std::max(plot.width(), 1.0)));
  QPolygonF line;
  for (size_t column = 0; column < columns; ++column) {
    const size_t first = column * numbers.size() / columns;
    const auto [least, most] = std::ranges::minmax(
        numbers.subspan(first, (column + 1) * numbers.size() / columns - first));
    const double x = plot.left() + plot.width() * static_cast<double>(column) /
                                       static_cast<double>(std::max<size_t>(columns - 1, 1));
    line << QPointF(x, range.yOf(least, plot));
    if (most > least) line << QPointF(x, range.yOf(most, plot));
  }
  painter.drawPolyline(line);
}

}  // namespace cs
