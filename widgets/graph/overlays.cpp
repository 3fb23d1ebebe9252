#include "widgets/graph/overlays.h"

#include <QPainter>
#include <cmath>
#include <set>

#include "widgets/graph/framing.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr double kMargin = 10;
/// In a narrower one, an overlay would cover the cards in the middle.
constexpr double kNarrowestView = 440;

void paintPlate(QPainter& painter, const QRectF& rect, const Theme& theme) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(blend(theme.card, theme.border, 0.7), 1));
  painter.setBrush(blend(theme.canvas, theme.card, 0.7));
  painter.drawRoundedRect(rect.adjusted(-0.5, -0.5, 0.5, 0.5), 5, 5);
}

/// The centre of a window of `length` that runs through the bounds as `at` does.
double scrolled(double start, double size, double length, double at) {
  if (size <= length) return start + size / 2;
  return start + length / 2 + std::clamp((at - start) / size, 0.0, 1.0) * (size - length);
}

}  // namespace

Minimap::Minimap(const Diagram& diagram, const Camera& view) : viewed_(view.region()) {
  const Rect& bounds = diagram.bounds;
  const QSizeF size = diagram.style.flow == Flow::Down ? QSizeF(84, 170) : QSizeF(220, 64);
  const bool showsAll =
      viewed_.contains({bounds.x, bounds.y}) && viewed_.contains({bounds.right(), bounds.bottom()});
  if (showsAll || view.size.width() < kNarrowestView ||
      view.size.height() < std::min(3 * size.height(), kLowestRoomyView))
    return;
  rect_ = {QPointF(view.size.width() - size.width() - kMargin,
                   view.size.height() - size.height() - kMargin),
           size};
  camera_.size = size;
  constexpr double kLeastShare = 0.05;
  camera_.zoom = std::min(std::max(camera_.zoomToFit(bounds, 6), kLeastShare * view.zoom), 0.15);
  const Rect padded = bounds.grown(6 / camera_.zoom);
  camera_.centre = {scrolled(padded.x, padded.width, camera_.region().width, view.centre.x),
                    scrolled(padded.y, padded.height, camera_.region().height, view.centre.y)};
}

void Minimap::paint(QPainter& painter, const Diagram& diagram, const Marks& marks,
                    const Theme& theme) const {
  if (rect_.isEmpty()) return;
  painter.save();
  paintPlate(painter, rect_, theme);
  painter.setClipRect(rect_.adjusted(1, 1, -1, -1));
  painter.translate(rect_.topLeft());
  Scene(diagram, marks, theme, camera_).paint(painter);
  QColor veil = theme.accent;
  veil.setAlpha(28);
  painter.setPen(QPen(theme.accent, 1));
  painter.setBrush(veil);
  painter.drawRect(camera_.toScreen(viewed_) &
                   QRectF(QPointF(1.5, 1.5), rect_.size() - QSizeF(3, 3)));
  painter.restore();
}

Legend::Legend(ColouringPtr colouring, int32_t graph) : colouring_(std::move(colouring)) {
  std::set<int> kinds;
  for (const double value : colouring_->values[graph]) {
    if (std::isnan(value)) continue;
    hasValues_ = true;
    if (!colouring_->isScale()) kinds.insert(static_cast<int>(value));
  }
  kinds_.assign(kinds.begin(), kinds.end());
}

void Legend::paint(QPainter& painter, const QSizeF& surface, const Theme& theme) const {
  if (!colouring_ || surface.width() < kNarrowestView) return;
  // The cards' titles say as much.
  if (colouring_->isByCategory && surface.height() < kLowestRoomyView) return;
  constexpr double kLine = 16;
  constexpr double kPadding = 8;
  painter.setFont(cardRowFont());
  const QFontMetricsF metrics(painter.font());
  const QString title = toQt(printable(colouring_->name)) + (hasValues_ ? "" : ": no values yet");
  double width = std::max(metrics.horizontalAdvance(title), colouring_->isScale() ? 120.0 : 0);
  for (const int kind : kinds_)
    width = std::max(width, metrics.horizontalAdvance(toQt(colouring_->kinds[kind])) + kLine);
  const size_t lines = !hasValues_ ? 1 : colouring_->isScale() ? 3 : kinds_.size();
  const QSizeF size(std::ceil(width) + 2 * kPadding,
                    static_cast<double>(lines) * kLine + kPadding + 2);
  if (size.height() > surface.height() / 2 || size.width() > surface.width() / 3) return;
  const QRectF plate(QPointF(kMargin, surface.height() - kMargin - size.height()), size);
  paintPlate(painter, plate, theme);
  QRectF line(plate.x() + kPadding, plate.y() + 5, width, kLine);
  painter.setPen(theme.faintText);
  for (const int kind : kinds_) {
    painter.fillRect(QRectF(line.x(), line.y() + 3, 10, 10),
                     colourOfValue(*colouring_, kind, theme));
    painter.drawText(line.adjusted(kLine, 0, kPadding, 0), Qt::AlignVCenter,
                     toQt(colouring_->kinds[kind]));
    line.translate(0, kLine);
  }
  if (!kinds_.empty()) return;
  painter.drawText(line, Qt::AlignVCenter | Qt::TextDontClip, title);
  if (!hasValues_) return;
  QLinearGradient scale(line.topLeft(), line.topRight());
  for (int stop = 0; stop <= 6; ++stop) scale.setColorAt(stop / 6.0, theme.heat(stop / 6.0));
  painter.fillRect(line.translated(0, kLine).adjusted(0, 3, 0, -3), scale);
  painter.drawText(line.translated(0, 2 * kLine), Qt::AlignLeft,
                   toQt(colouring_->format(colouring_->least)));
  painter.drawText(line.translated(0, 2 * kLine), Qt::AlignRight,
                   toQt(colouring_->format(colouring_->most)));
}

}  // namespace cs
