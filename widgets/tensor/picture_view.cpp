#include "widgets/tensor/picture_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "widgets/tensor/element_keys.h"
#include "widgets/tensor/glance.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr double kMargin = 4;
constexpr double kCoarsePixels = 200'000;
constexpr double kMostZoom = 160;
constexpr double kZoomForNumbers = 30;

QSizeF extentOf(const PictureLayout& layout) {
  return {static_cast<double>(layout.width()), static_cast<double>(layout.height())};
}

Viewport fitted(const PictureLayout& layout, QSizeF size) {
  Viewport viewport = Viewport::fitting(layout, std::max(1.0, size.width() - 2 * kMargin),
                                        std::max(1.0, size.height() - 2 * kMargin));
  viewport.left -= kMargin / viewport.zoom;
  viewport.top -= kMargin / viewport.zoom;
  return viewport;
}

}  // namespace

PictureView::PictureView(ShownTensor& shown) : shown_(shown) {
  setObjectName("picture");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumHeight(48);
  connect(&shown, &ShownTensor::viewChanged, this,
          [this](bool isFresh) { isFresh ? fit() : redraw(); });
  connect(&shown, &ShownTensor::arrangementChanged, this, &PictureView::rearrange);
  connect(&shown, &ShownTensor::shadingChanged, this, &PictureView::redraw);
  connect(&shown, &ShownTensor::selectionChanged, this, &PictureView::revealSelection);
}

Arrangement PictureView::arrangement() const {
  Arrangement arrangement = shown_.arrangement();
  arrangement.aspect = aspect_;
  return arrangement;
}

void PictureView::fit() {
  isFitted_ = true;
  imageViewport_.reset();
  if (!shown_.hasNumbers()) return redraw();
  aspect_ = std::max(width(), 1) / static_cast<double>(std::max(height(), 1));
  extent_ = extentOf(cells());
  viewport_ = fitted(cells(), size());
  redraw();
}

void PictureView::rearrange() { extentOf(cells()) == extent_ ? redraw() : fit(); }

void PictureView::look(Viewport viewport) {
  // The middle of the view stays over the picture.
  const QSizeF half = QSizeF(size()) / 2 / viewport.zoom;
  viewport.left = std::clamp(viewport.left, -half.width(), extent_.width() - half.width());
  viewport.top = std::clamp(viewport.top, -half.height(), extent_.height() - half.height());
  viewport_ = viewport;
  isFitted_ = false;
  redraw();
}

void PictureView::zoomAt(QPointF point, double factor) {
  const double least = fitted(cells(), size()).zoom;
  const double zoom = std::min(viewport_.zoom * factor, std::max(kMostZoom, least));
  if (zoom <= least && factor < 1) return fit();
  const double shift = 1 / viewport_.zoom - 1 / zoom;
  look({zoom, viewport_.left + point.x() * shift, viewport_.top + point.y() * shift});
}

void PictureView::redraw() {
  update();
  if (!shown_.hasNumbers() || !isVisible()) {
    image_ = {};
    return job_.cancel();
  }
  // A large picture that is new comes coarsely first.
  const double pixels = devicePixelRatioF() * devicePixelRatioF() * width() * height();
  const bool isCostly = std::min(pixels, extent_.width() * extent_.height()) > 2 * kCoarsePixels;
  draw(devicePixelRatioF() * (isCostly && !imageViewport_ ? std::sqrt(kCoarsePixels / pixels) : 1));
}

void PictureView::draw(double ratio) {
  TensorDisplay display{arrangement(), shown_.shading(), viewport_};
  display.viewport.zoom *= ratio;
  if (const auto& statistics = shown_.statistics())
    display.spots = joinShapes(statistics->infinityPositions, statistics->nanPositions);
  job_.start(
      [display, ratio, view = shown_.view(), size = size() * ratio](const std::stop_token& stop) {
        QImage image(size, QImage::Format_ARGB32_Premultiplied);
        image.setDevicePixelRatio(ratio);
        drawPicture(view, display, image.width(), pixelsOf(image), stop);
        return image;
      },
      [this, ratio, viewport = viewport_](QImage image) {
        image_ = std::move(image);
        imageViewport_ = viewport;
        if (ratio < devicePixelRatioF()) draw(devicePixelRatioF());
        update();
      });
}

int64_t PictureView::positionAt(QPointF point) const {
  return shown_.hasNumbers() ? cells().positionAt(viewport_.cellAt(point.x(), point.y())) : -1;
}

QRectF PictureView::rectOf(PictureLayout::Cell cell) const {
  const double zoom = viewport_.zoom;
  return {(static_cast<double>(cell.x) - viewport_.left) * zoom,
          (static_cast<double>(cell.y) - viewport_.top) * zoom, zoom, zoom};
}

QRectF PictureView::rectOf(int64_t position) const {
  if (position < 0 || !shown_.hasNumbers()) return {};
  const std::optional<PictureLayout::Cell> cell = cells().cellOf(position);
  return cell ? rectOf(*cell) : QRectF();
}

void PictureView::revealSelection() {
  update();
  const QRectF cell = rectOf(shown_.selected());
  if (cell.isNull() || cell.intersects(rect())) return;
  const QPointF shift = (cell.center() - QRectF(rect()).center()) / viewport_.zoom;
  look({viewport_.zoom, viewport_.left + shift.x(), viewport_.top + shift.y()});
}

void PictureView::moveSelection(QPoint step) {
  const PictureLayout layout = cells();
  std::optional<PictureLayout::Cell> cell;
  if (shown_.selected() >= 0) cell = layout.cellOf(shown_.selected());
  if (!cell) return shown_.select(layout.positionAt({0, 0}));
  // On across the gap between two tiles.
  for (int64_t x = cell->x + step.x(), y = cell->y + step.y();
       x >= 0 && x < layout.width() && y >= 0 && y < layout.height();
       x += step.x(), y += step.y()) {
    if (const int64_t position = layout.positionAt({x, y}); position >= 0)
      return shown_.select(position);
  }
}

bool PictureView::event(QEvent* event) {
  if (event->type() == QEvent::Show) isFitted_ ? fit() : redraw();
  claimPlainKeys(*event);
  return QWidget::event(event);
}

void PictureView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme& theme = Theme::of(palette());
  // The darkest elements must stand out from the gaps between tiles.
  painter.fillRect(rect(), theme.isDark ? theme.border : theme.canvas);
  if (!shown_.hasNumbers()) return;
  const Viewport drawn = imageViewport_.value_or(viewport_);
  const QPointF corner(drawn.left - viewport_.left, drawn.top - viewport_.top);
  painter.drawImage(
      QRectF(corner * viewport_.zoom, image_.deviceIndependentSize() * viewport_.zoom / drawn.zoom),
      image_);
  if (imageViewport_ == viewport_ && viewport_.zoom >= kZoomForNumbers) paintNumbers(painter);

  if (QRectF cell = rectOf(shown_.selected()); !cell.isNull()) {
    const double growth = std::max(0.0, (7 - cell.width()) / 2);
    cell.adjust(-growth, -growth, growth, growth);
    painter.setPen(QPen(Qt::black, 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(cell.toRect());
    painter.setPen(Qt::white);
    painter.drawRect(cell.toRect());
  }
  paintLegend(painter);
}

void PictureView::paintNumbers(QPainter& painter) const {
  const PictureLayout layout = cells();
  const int colours = layout.colourStride() == 0 ? 1 : 3;
  if (colours == 3 && viewport_.zoom < 1.4 * kZoomForNumbers) return;
  QFont small = font();
  small.setPixelSize(static_cast<int>(std::clamp(viewport_.zoom / 4.5, 9.0, 13.0)));
  painter.setFont(small);
  const QFontMetricsF metrics(small);
  const auto fitting = [&](int64_t position) {
    QString text = shown_.numberAt(position, 5);
    for (int digits = 4; digits > 0 && metrics.horizontalAdvance(text) > 0.85 * viewport_.zoom;
         --digits)
      text = shown_.numberAt(position, digits);
    return metrics.horizontalAdvance(text) > viewport_.zoom ? QString("…") : text;
  };
  const PictureLayout::Cell first = viewport_.cellAt(0, 0);
  const PictureLayout::Cell last = viewport_.cellAt(width(), height());
  for (int64_t y = first.y; y <= last.y; ++y) {
    for (int64_t x = first.x; x <= last.x; ++x) {
      const int64_t position = layout.positionAt({x, y});
      const QRectF cell = rectOf({x, y});
      const QPoint inside =
          (cell.intersected(rect()).center() * image_.devicePixelRatio()).toPoint();
      if (position < 0 || !cell.intersects(rect()) || !image_.valid(inside)) continue;
      QStringList lines;
      for (int colour = 0; colour < colours; ++colour)
        lines << fitting(position + colour * layout.colourStride());
      painter.setPen(textOn(image_.pixelColor(inside)));
      painter.drawText(cell, Qt::AlignCenter, lines.join('\n'));
    }
  }
}

void PictureView::paintLegend(QPainter& painter) const {
  std::vector<std::pair<Pixel, QString>> entries;
  if (const auto& statistics = shown_.statistics()) {
    const Statistics& whole = statistics->whole;
    if (whole.nans > 0) entries.emplace_back(marks::kNan, QString("%L1 NaN").arg(whole.nans));
    if (whole.infinities > 0)
      entries.emplace_back(marks::kInfinity, QString("%L1 Inf").arg(whole.infinities));
  }
  if (shown_.shading().marksClipped) {
    entries.emplace_back(marks::kClippedLow, "clipped low");
    entries.emplace_back(marks::kClippedHigh, "clipped high");
  }
  QFont small = font();
  small.setPointSizeF(small.pointSizeF() * 0.85);
  painter.setFont(small);
  painter.setRenderHint(QPainter::Antialiasing);
  const QFontMetricsF metrics(small);
  double left = kMargin + 2;
  for (const auto& [colour, text] : entries) {
    const QRectF chip(left, kMargin + 2, metrics.horizontalAdvance(text) + 21,
                      metrics.height() + 2);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0, 0, 0, 190));
    painter.drawRoundedRect(chip, 3, 3);
    painter.fillRect(QRectF(left + 4, chip.center().y() - 4, 8, 8), QColor(colour));
    painter.setPen(Qt::white);
    painter.drawText(chip.adjusted(16, 0, 0, 0), Qt::AlignVCenter, text);
    left = chip.right() + 3;
  }
}

void PictureView::resizeEvent(QResizeEvent* /*event*/) { isFitted_ ? fit() : redraw(); }

void PictureView::wheelEvent(QWheelEvent* event) {
  if (shown_.hasNumbers() && event->angleDelta().y() != 0)
    zoomAt(event->position(), std::pow(1.4, event->angleDelta().y() / 120.0));
}

void PictureView::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton || !shown_.hasNumbers()) return;
  dragFrom_ = event->position();
  hasDragged_ = false;
}

void PictureView::mouseMoveEvent(QMouseEvent* event) {
  if (!dragFrom_) return shown_.hover(positionAt(event->position()));
  const QPointF distance = event->position() - *dragFrom_;
  if (!hasDragged_ && distance.manhattanLength() < 4) return;
  hasDragged_ = true;
  dragFrom_ = event->position();
  setCursor(Qt::ClosedHandCursor);
  look({viewport_.zoom, viewport_.left - distance.x() / viewport_.zoom,
        viewport_.top - distance.y() / viewport_.zoom});
}

void PictureView::mouseReleaseEvent(QMouseEvent* event) {
  if (dragFrom_ && !hasDragged_) shown_.select(positionAt(event->position()));
  dragFrom_.reset();
  unsetCursor();
}

void PictureView::mouseDoubleClickEvent(QMouseEvent* event) {
  shown_.select(positionAt(event->position()));
  if (shown_.selected() >= 0) Q_EMIT shown_.editRequested({});
}

void PictureView::leaveEvent(QEvent* /*event*/) { shown_.hover(-1); }

void PictureView::keyPressEvent(QKeyEvent* event) {
  if (!shown_.hasNumbers()) return QWidget::keyPressEvent(event);
  const QRectF selected = rectOf(shown_.selected());
  const QPointF centre = (selected.isNull() ? QRectF(rect()) : selected).center();
  if (const QPoint step = arrowStep(*event); !step.isNull()) return moveSelection(step);
  switch (event->key()) {
    case Qt::Key_Space: return fit();
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomAt(centre, 2);
    case Qt::Key_Minus: return zoomAt(centre, 0.5);
    default:
      if (!handleElementKey(*event, shown_)) QWidget::keyPressEvent(event);
  }
}

}  // namespace cs
