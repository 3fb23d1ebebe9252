#include "widgets/graph/graph_view.h"

#include <QPainter>
#include <QScrollBar>
#include <cmath>

#include "core/base/scoped_value.h"
#include "widgets/graph/framing.h"

namespace cs {
namespace {

constexpr double kFitMargin = 20;

}  // namespace

GraphView::GraphView() {
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumHeight(20);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  viewport()->setMouseTracking(true);
  connect(&source_, &DiagramSource::changed, this, &GraphView::showDiagram);
}

void GraphView::showDiagram(const DiagramPtr& previous, int32_t toggledGroup) {
  const Diagram& diagram = *source_.diagram();
  const int32_t graph = diagram.outline->graph();
  const bool isDown = diagram.style.flow == Flow::Down;
  const Marks marksBefore = marks_;
  if (!previous || previous->outline != diagram.outline) {
    setMarks({});
    cardToReveal_.reset();
  }
  setVerticalScrollBarPolicy(isDown ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
  setHorizontalScrollBarPolicy(isDown ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAlwaysOn);
  camera_.size = viewport()->size();

  const bool isComparable = previous && previous->style.flow == diagram.style.flow;
  const bool isSameGraph = isComparable && previous->outline->graph() == graph;
  if (!isComparable || previous->outline->sharedFacts() != diagram.outline->sharedFacts()) {
    cameras_.clear();
  } else {
    cameras_[previous->outline->graph()] = camera_;
  }
  const bool opens = !isSameGraph && !cameras_.contains(graph);
  const Camera next = isSameGraph
                          ? heldStill(camera_, *previous, diagram, marksBefore, toggledGroup)
                      : opens ? openingCamera(diagram, camera_.size)
                              : cameras_[graph];
  moveCamera(next.centre, next.zoom);
  isAsOpened_ = opens;
  Q_EMIT diagramChanged();
  if (cardToReveal_) reveal(*cardToReveal_);
}

void GraphView::setMarks(Marks marks) {
  if (marks.colouring != marks_.colouring)
    legend_ =
        marks.colouring ? Legend(marks.colouring, source_.diagram()->outline->graph()) : Legend();
  marks_ = std::move(marks);
  viewport()->update();
}

void GraphView::moveCamera(Point centre, double zoom) {
  if (!source_.diagram()) return;
  constexpr double kMostZoom = 4;
  const Rect& bounds = source_.diagram()->bounds;
  camera_.zoom = std::clamp(zoom, std::min(camera_.zoomToFit(bounds, kFitMargin), 0.25), kMostZoom);
  // Some of the graph always stays in view.
  const Rect view = camera_.region();
  camera_.centre = {
      std::clamp(centre.x, bounds.x - 0.4 * view.width, bounds.right() + 0.4 * view.width),
      std::clamp(centre.y, bounds.y - 0.4 * view.height, bounds.bottom() + 0.4 * view.height)};
  isAsOpened_ = false;
  updateScrollBar();
  viewport()->update();
  Q_EMIT cameraMoved();
}

void GraphView::zoomBy(double factor) { moveCamera(camera_.centre, camera_.zoom * factor); }

void GraphView::fit() {
  if (const DiagramPtr& diagram = source_.diagram())
    moveCamera(diagram->bounds.centre(),
               std::min(camera_.zoomToFit(diagram->bounds, kFitMargin), 1.0));
}

void GraphView::reveal(int32_t card) {
  cardToReveal_ = card;
  if (source_.uncover(card) || source_.isPending()) return;
  cardToReveal_.reset();
  const Diagram& diagram = *source_.diagram();
  const Rect& rect = diagram.items[diagram.itemOfCard[card]].rect;
  constexpr double kLeastReadable = 0.33;
  if (camera_.zoom < kLeastReadable)
    return moveCamera(rect.centre(), standardZoom(diagram.style.flow, camera_.size));
  const Camera next = showing(camera_, rect);
  if (next.centre != camera_.centre) moveCamera(next.centre, next.zoom);
}

void GraphView::revealGroup(int32_t group) {
  if (const std::optional<Rect> rect = source_.diagram()->rectOfGroup(group))
    moveCamera(showing(camera_, *rect).centre, camera_.zoom);
}

void GraphView::setMinimapShown(bool isShown) {
  showsMinimap_ = isShown;
  viewport()->update();
}

void GraphView::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), theme.canvas);
  const DiagramPtr& diagram = source_.diagram();
  if (!diagram) return;
  // On whole pixels, so that lines and text are sharp at full size.
  Camera snapped = camera_;
  const QPointF origin = camera_.toScreen(Point{});
  snapped.centre.x += (origin.x() - std::round(origin.x())) / camera_.zoom;
  snapped.centre.y += (origin.y() - std::round(origin.y())) / camera_.zoom;
  Scene(*diagram, marks_, theme, snapped).paint(painter);
  legend_.paint(painter, camera_.size, theme);
  if (showsMinimap_) Minimap(*diagram, camera_).paint(painter, *diagram, marks_, theme);
  if (drag_ && drag_->kind == Drag::Kind::Enclose) {
    painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(QRectF(drag_->start, drag_->last));
  }
}

void GraphView::resizeEvent(QResizeEvent*) {
  const Camera before = camera_;
  camera_.size = viewport()->size();
  const DiagramPtr& diagram = source_.diagram();
  if (!diagram) return;
  camera_.centre.y += (camera_.size.height() - before.size.height()) / 2 / camera_.zoom;
  if (camera_.zoom == standardZoom(diagram->style.flow, before.size))
    camera_.zoom = standardZoom(diagram->style.flow, camera_.size);
  if (isAsOpened_) camera_ = openingCamera(*diagram, camera_.size);
  // A panel that opens must not cover what the user is looking at.
  const auto selected = std::find(marks_.isSelected.begin(), marks_.isSelected.end(), true);
  const auto first = static_cast<NodeId>(selected - marks_.isSelected.begin());
  for (const NodeId node :
       {selected == marks_.isSelected.end() ? kNoNode : first, marks_.current}) {
    if (node != kNoNode && diagram->itemOf(node).rect.meets(before.region()))
      camera_ = showing(camera_, diagram->itemOf(node).rect);
  }
  updateScrollBar();
}

QScrollBar* GraphView::scrollBarAlongFlow() const {
  return source_.diagram()->style.flow == Flow::Down ? verticalScrollBar() : horizontalScrollBar();
}

void GraphView::updateScrollBar() {
  const ScopedValue updating(isUpdatingScrollBar_, true);
  const QRectF graph = camera_.toScreen(source_.diagram()->bounds)
                           .adjusted(-kFitMargin, -kFitMargin, kFitMargin, kFitMargin);
  QScrollBar* bar = scrollBarAlongFlow();
  const bool isDown = bar == verticalScrollBar();
  const double page = isDown ? camera_.size.height() : camera_.size.width();
  const auto pixels = [](double length) { return static_cast<int>(std::clamp(length, 0.0, 2e9)); };
  bar->setRange(0, pixels((isDown ? graph.height() : graph.width()) - page));
  bar->setPageStep(pixels(page));
  bar->setSingleStep(40);
  bar->setValue(pixels(isDown ? -graph.y() : -graph.x()));
}

void GraphView::scrollContentsBy(int, int) {
  if (isUpdatingScrollBar_ || !source_.diagram()) return;
  const QPointF start = camera_.toScreen(source_.diagram()->bounds).topLeft();
  const double wanted = kFitMargin - scrollBarAlongFlow()->value();
  panBy(scrollBarAlongFlow() == verticalScrollBar() ? QPointF(0, wanted - start.y())
                                                    : QPointF(wanted - start.x(), 0));
}

}  // namespace cs
