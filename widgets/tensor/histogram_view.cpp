#include "widgets/tensor/histogram_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "widgets/theme.h"

namespace cs {
namespace {

constexpr double kRampHeight = 4;
constexpr double kHandleSize = 5;

}  // namespace

HistogramView::HistogramView(ShownTensor& shown) : shown_(shown) {
  setObjectName("histogram");
  setMinimumHeight(48);
  setMaximumHeight(110);
  setCursor(Qt::SizeHorCursor);
  setToolTip(
      "Counts, on a logarithmic scale.\nDrag a handle to set the range; double-click to reset "
      "it.");
  connect(&shown, &ShownTensor::shadingChanged, this, qOverload<>(&QWidget::update));
  connect(&shown, &ShownTensor::viewChanged, this, qOverload<>(&QWidget::update));
}

QRectF HistogramView::plot() const {
  return QRectF(rect()).adjusted(8, 3, -8, -fontMetrics().height() - kRampHeight);
}

double HistogramView::xOf(double number) const {
  const Histogram& histogram = shown_.histogram();
  const double share = (number - histogram.low) / (histogram.high - histogram.low);
  return plot().left() + std::clamp(share, 0.0, 1.0) * plot().width();
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), Theme::of(palette()).canvas);
  if (shown_.histogram().counts.empty()) return;
  paintBars(painter);
  paintHandles(painter);
}

void HistogramView::paintBars(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const Ints& counts = shown_.histogram().counts;
  const Shading& shading = shown_.shading();
  const QRectF area = plot();
  const double low = xOf(shading.low);
  const double high = xOf(shading.high);
  const double tallest = std::log1p(static_cast<double>(std::ranges::max(counts)));
  const double pitch = area.width() / static_cast<double>(counts.size());
  double left = area.left();
  for (const int64_t count : counts) {
    const double height =
        std::ceil(std::log1p(static_cast<double>(count)) / tallest * area.height());
    const bool isInside = left + pitch >= low && left <= high;
    painter.fillRect(
        QRectF(QPointF(std::round(left), area.bottom() - height),
               QPointF(std::round(left + pitch) - (pitch >= 6 ? 1 : 0), area.bottom())),
        blend(theme.canvas, theme.edge, isInside ? 0.8 : 0.3));
    left += pitch;
  }
  const bool isGrey = shading.isGrey || shown_.arrangement().isRgb;
  QLinearGradient ramp(low, 0, std::max(high, low + 1), 0);
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
    ramp.setColorAt(share, QColor(rampColour(share, isGrey)));
  painter.fillRect(QRectF(area.bottomLeft(), QSizeF(area.width(), kRampHeight)), ramp);
}

void HistogramView::paintHandles(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const Shading& shading = shown_.shading();
  const QRectF area = plot();
  const double base = area.bottom() + kRampHeight;
  painter.setRenderHint(QPainter::Antialiasing);
  for (const double number : {shading.low, shading.high}) {
    const double x = std::floor(xOf(number)) + 0.5;
    painter.setPen(theme.accent);
    painter.setBrush(theme.accent);
    painter.drawLine(QPointF(x, area.top()), QPointF(x, base));
    painter.drawPolygon(QPolygonF({{x, base},
                                   {x - kHandleSize, base + 1.6 * kHandleSize},
                                   {x + kHandleSize, base + 1.6 * kHandleSize}}));
  }

  // Each number stands inside its handle, or outside where the two would meet.
  const QString low = formatNumber(shading.low, 4);
  const QString high = formatNumber(shading.high, 4);
  const double lowWidth = fontMetrics().horizontalAdvance(low);
  const double highWidth = fontMetrics().horizontalAdvance(high);
  const double gap = kHandleSize + 4;
  double lowX = xOf(shading.low) + gap;
  double highX = xOf(shading.high) - gap - highWidth;
  if (lowX + lowWidth + gap > highX) {
    lowX = xOf(shading.low) - gap - lowWidth;
    highX = xOf(shading.high) + gap;
    if (lowX < 0) highX = (lowX = highX) + lowWidth + gap;
    if (highX + highWidth > width()) lowX = (highX = lowX + lowWidth - highWidth) - gap - lowWidth;
  }
  painter.setPen(theme.faintText);
  painter.drawText(QPointF(lowX, base + fontMetrics().ascent()), low);
  painter.drawText(QPointF(highX, base + fontMetrics().ascent()), high);
}

void HistogramView::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || shown_.histogram().counts.empty()) return;
  dragsLow_ = event->position().x() < (xOf(shown_.shading().low) + xOf(shown_.shading().high)) / 2;
  isDragging_ = true;
  mouseMoveEvent(event);
}

void HistogramView::mouseReleaseEvent(QMouseEvent* /*event*/) { isDragging_ = false; }

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
  const Histogram& histogram = shown_.histogram();
  if (!isDragging_ || histogram.counts.empty()) return;
  const double share =
      std::clamp((event->position().x() - plot().left()) / plot().width(), 0.0, 1.0);
  const double number = std::lerp(histogram.low, histogram.high, share);
  const Shading& shading = shown_.shading();
  shown_.setRange(dragsLow_ ? std::min(number, shading.high) : shading.low,
                  dragsLow_ ? shading.high : std::max(number, shading.low));
}

void HistogramView::mouseDoubleClickEvent(QMouseEvent* /*event*/) { shown_.resetRange(); }

}  // namespace cs
