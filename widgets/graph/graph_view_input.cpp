#include <QApplication>
#include <QToolTip>
#include <QWheelEvent>
#include <cmath>

#include "core/analysis/node_summary.h"
#include "widgets/graph/graph_view.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"

namespace cs {
namespace {

std::string tipFor(const Outline& outline, const Pick& pick) {
  switch (pick.kind) {
    case Pick::Kind::Nothing: return {};
    case Pick::Kind::Operator:
      return formatSummary(summarizeNode(outline.facts(), {outline.graph(), pick.id}));
    case Pick::Kind::Tensor: {
      const OperandSummary tensor =
          summarizeTensor(outline.facts(), {outline.graph(), pick.id}, {});
      return tensor.name + "\n" + formatType(tensor.type) + "\n" + tensor.quantization;
    }
    case Pick::Kind::Subgraph: return "Click to enter the subgraph";
    case Pick::Kind::FoldedGroup:
      return outline.groups()[pick.id].path + "\nDouble-click to unfold";
    case Pick::Kind::FrameTitle: return outline.groups()[pick.id].path + "\nDouble-click to fold";
  }
  return {};
}

QString asToolTip(const std::string& text, const QFontMetrics& metrics) {
  constexpr int kMostLines = 24;
  QStringList lines = toQt(text).split('\n', Qt::SkipEmptyParts).mid(0, kMostLines);
  for (QString& line : lines) line = metrics.elidedText(line, Qt::ElideMiddle, 640);
  return toToolTip(lines.join('\n'));
}

}  // namespace

Pick GraphView::pickAt(QPointF position) const {
  const DiagramPtr& diagram = source_.diagram();
  constexpr double kSlack = 5;
  return diagram ? cs::pickAt(*diagram, camera_.toWorld(position),
                              std::min(kSlack / camera_.zoom, 40.0))
                 : Pick();
}

void GraphView::panBy(QPointF pixels) {
  moveCamera(
      {camera_.centre.x - pixels.x() / camera_.zoom, camera_.centre.y - pixels.y() / camera_.zoom},
      camera_.zoom);
}

void GraphView::zoomAt(QPointF position, double factor) {
  const Point held = camera_.toWorld(position);
  zoomBy(factor);
  panBy(position - camera_.toScreen(held));
}

void GraphView::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / 120;
  if (event->modifiers() & Qt::ControlModifier)
    return zoomAt(event->position(), std::pow(1.2, notches.y()));
  const bool flowsRight = source_.style().flow == Flow::Right;
  const bool isTurned =
      event->pixelDelta().isNull() && flowsRight != event->modifiers().testFlag(Qt::ShiftModifier);
  const QPointF pixels = event->pixelDelta().isNull() ? 90 * notches : QPointF(event->pixelDelta());
  panBy(isTurned ? pixels.transposed() : pixels);
}

void GraphView::mousePressEvent(QMouseEvent* event) {
  if (!source_.diagram() || event->button() == Qt::RightButton) return;
  const Minimap minimap(*source_.diagram(), camera_);
  const bool isOnMinimap = showsMinimap_ && minimap.rect().contains(event->position());
  drag_ = {isOnMinimap ? Drag::Kind::Minimap : Drag::Kind::Click, event->position(),
           event->position(), minimap};
  if (isOnMinimap) moveCamera(minimap.toWorld(event->position()), camera_.zoom);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF at = event->position();
  if (!drag_) {
    viewport()->setCursor(pickAt(at).kind == Pick::Kind::Nothing ? Qt::ArrowCursor
                                                                 : Qt::PointingHandCursor);
    return;
  }
  if (drag_->kind == Drag::Kind::Click) {
    if ((at - drag_->start).manhattanLength() < QApplication::startDragDistance()) return;
    drag_->kind = event->modifiers() & Qt::ShiftModifier ? Drag::Kind::Enclose : Drag::Kind::Pan;
    viewport()->setCursor(drag_->kind == Drag::Kind::Pan ? Qt::ClosedHandCursor : Qt::CrossCursor);
  }
  if (drag_->kind == Drag::Kind::Pan) panBy(at - drag_->last);
  if (drag_->kind == Drag::Kind::Minimap) moveCamera(drag_->minimap.toWorld(at), camera_.zoom);
  drag_->last = at;
  viewport()->update();
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  if (!drag) return;
  viewport()->unsetCursor();
  viewport()->update();
  if (drag->kind == Drag::Kind::Click && event->button() == Qt::LeftButton)
    Q_EMIT clicked(pickAt(event->position()), event->modifiers());
  if (drag->kind == Drag::Kind::Enclose) {
    const QRectF band = QRectF(drag->start, drag->last).normalized();
    const Point corner = camera_.toWorld(band.topLeft());
    Q_EMIT operatorsEnclosed(operatorsIn(
        *source_.diagram(),
        {corner.x, corner.y, band.width() / camera_.zoom, band.height() / camera_.zoom}));
  }
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
  const Pick pick = pickAt(event->position());
  if (pick.kind == Pick::Kind::FoldedGroup || pick.kind == Pick::Kind::FrameTitle)
    source_.setFolded(pick.id, pick.kind == Pick::Kind::FrameTitle);
  Q_EMIT doubleClicked(pick);
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
  const bool isByMouse = event->reason() == QContextMenuEvent::Mouse;
  Q_EMIT menuRequested(isByMouse ? pickAt(event->pos()) : Pick(), event->globalPos());
}

bool GraphView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::ToolTip && source_.diagram()) {
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::string tip = tipFor(*source_.diagram()->outline, pickAt(help->pos()));
    QToolTip::showText(help->globalPos(), asToolTip(tip, fontMetrics()), viewport());
    return true;
  }
  if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture)
      zoomAt(gesture->position(), 1 + gesture->value());
    return true;
  }
  return QAbstractScrollArea::viewportEvent(event);
}

}  // namespace cs
