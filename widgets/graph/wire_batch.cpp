#include "widgets/graph/wire_batch.h"

#include <QPainter>
#include <cmath>

namespace cs {

WireBatch::WireBatch(const Camera& camera, Flow flow, bool hasCurves)
    : region_(camera.region()),
      reach_(region_.grown(8)),
      zoom_(camera.zoom),
      flow_(flow),
      hasCurves_(hasCurves) {}

void WireBatch::add(const Diagram::Wire& wire) {
  if (const std::optional<Diagram::Wire::Run> run = wire.run(flow_)) {
    addStraight(wire.from, wire.bendStart);
    addTurn(wire.bendStart, run->firstCorner, run->first);
    addStraight(run->first, run->last);
    addTurn(run->last, run->lastCorner, wire.bendEnd);
    return addArrival(wire);
  }
  const QPointF start = local(wire.bendStart);
  const QPointF finish = local(wire.bendEnd);
  const QPointF forward = flow_ == Flow::Down ? QPointF(0, 1) : QPointF(1, 0);
  if (std::abs(QPointF::dotProduct(finish - start, forward.transposed())) < 0.01) {
    addStraight(wire.from, wire.bendEnd);
    return addArrival(wire);
  }
  addStraight(wire.from, wire.bendStart);
  if (hasCurves_) {
    const QPointF pull = forward * QPointF::dotProduct(finish - start, forward) / 2;
    curves_.emplace_back(start).cubicTo(start + pull, finish - pull, finish);
  } else {
    lines_.append({start, finish});
  }
  addArrival(wire);
}

void WireBatch::addStraight(Point from, Point to) {
  const auto clipped = [&](Point at) {
    return local(
        {std::clamp(at.x, reach_.x, reach_.right()), std::clamp(at.y, reach_.y, reach_.bottom())});
  };
  if (from != to) lines_.append({clipped(from), clipped(to)});
}

void WireBatch::addArrival(const Diagram::Wire& wire) {
  if (!wire.hasArrow || !hasCurves_) return addStraight(wire.bendEnd, wire.to);
  constexpr double kArrow = 7;
  const Point tip = wire.to;
  const Point base =
      flow_ == Flow::Down ? Point{tip.x, tip.y - kArrow} : Point{tip.x - kArrow, tip.y};
  if (wire.level) addStraight(wire.bendEnd, base);
  if (reach_.contains(tip)) arrows_.append(local(tip));
}

void WireBatch::addTurn(Point from, Point corner, Point to) {
  if (!reach_.grown(20).contains(corner) || std::abs(to.x - from.x) + std::abs(to.y - from.y) < 0.1)
    return;
  if (hasCurves_) return curves_.emplace_back(local(from)).quadTo(local(corner), local(to));
  lines_.append({local(from), local(to)});
}

void WireBatch::paint(QPainter& painter, const QColor& colour, double width) const {
  // Qt has a fast path for lines that are one pixel wide.
  const bool isHairline = width * zoom_ < 0.85;
  painter.setPen(QPen(colour, isHairline ? 0 : width, Qt::SolidLine, Qt::FlatCap));
  painter.setBrush(Qt::NoBrush);
  painter.drawLines(lines_);
  for (const QPainterPath& curve : curves_) painter.drawPath(curve);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  const QPointF forward = flow_ == Flow::Down ? QPointF(0, 1) : QPointF(1, 0);
  const QPointF sideways = forward.transposed();
  for (const QPointF& tip : arrows_)
    painter.drawPolygon(
        QPolygonF{tip, tip - 7.5 * forward + 3.6 * sideways, tip - 7.5 * forward - 3.6 * sideways});
}

}  // namespace cs
