#include "widgets/tensor/value_grid.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include "core/compute/real_reader.h"
#include "widgets/tensor/element_keys.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kPadding = 5;

/// In characters, for most elements.
int widthOf(const ShownTensor& shown) {
  const TensorType& type = shown.subject().value.type();
  if (type.dtype == DType::String || kindOf(type.dtype) == DTypeKind::Complex) return 22;
  if (isFloat(type.dtype) || (type.isQuantized() && !shown.showsStored())) return 8;
  return elementSize(type.dtype) == 1 ? 5 : elementSize(type.dtype) == 2 ? 6 : 11;
}

void setExtent(QScrollBar& bar, int64_t count, int visible) {
  bar.setRange(0, static_cast<int>(std::clamp<int64_t>(count - visible, 0, INT32_MAX)));
  bar.setPageStep(visible);
}

void scrollTo(QScrollBar& bar, int64_t index) {
  bar.setValue(
      static_cast<int>(std::clamp<int64_t>(bar.value(), index - bar.pageStep() + 1, index)));
}

}  // namespace

ValueGrid::ValueGrid(ShownTensor& shown) : shown_(shown) {
  setObjectName("grid");
  setFrameShape(QFrame::NoFrame);
  viewport()->setMouseTracking(true);
  connect(&shown, &ShownTensor::viewChanged, this, [this](bool isFresh) {
    if (isFresh) {
      verticalScrollBar()->setValue(0);
      horizontalScrollBar()->setValue(0);
    }
    measure();
  });
  connect(&shown, &ShownTensor::arrangementChanged, this, &ValueGrid::measure);
  connect(&shown, &ShownTensor::shadingChanged, viewport(), qOverload<>(&QWidget::update));
  connect(&shown, &ShownTensor::selectionChanged, this, &ValueGrid::revealSelection);
}

void ValueGrid::measure() {
  viewport()->update();
  rows_ = columns_ = 0;
  if (!shown_.hasElements()) return;
  const TensorView& view = shown_.view();
  rowAxes_ = view.openAxes(shown_.arrangement().slice);
  columnAxes_.clear();
  if (rowAxes_.size() > 1) {
    columnAxes_.push_back(rowAxes_.back());
    rowAxes_.pop_back();
  }
  rows_ = view.countAlong(rowAxes_);
  columns_ = view.countAlong(columnAxes_);

  const QFontMetrics metrics = fontMetrics();
  headerWidth_ = 2 * kPadding + std::max(metrics.horizontalAdvance(rowTitle(rows_ - 1)),
                                         metrics.horizontalAdvance(cornerTitle()));
  const int characters = columns_ == 1 ? std::max(widthOf(shown_), 14) : widthOf(shown_);
  cell_ = {metrics.horizontalAdvance(QString(characters, '0')) + 2 * kPadding,
           metrics.height() + 3};
  if (columns_ == 1 && !shown_.hasNumbers())
    cell_.setWidth(std::max(cell_.width(), width() - headerWidth_));
  setExtent(*verticalScrollBar(), rows_, wholeRows());
  setExtent(*horizontalScrollBar(), columns_, wholeColumns());
}

int ValueGrid::wholeRows() const { return std::max(1, viewport()->height() / cell_.height() - 1); }

int ValueGrid::wholeColumns() const {
  return std::max(1, (viewport()->width() - headerWidth_) / cell_.width());
}

ValueGrid::Place ValueGrid::firstPlace() const {
  return {verticalScrollBar()->value(), horizontalScrollBar()->value()};
}

int64_t ValueGrid::positionAt(Place place) const {
  if (place.row >= rows_ || place.column >= columns_) return -1;
  const TensorView& view = shown_.view();
  return view.positionOf(shown_.arrangement().slice) + view.offsetAlong(rowAxes_, place.row) +
         view.offsetAlong(columnAxes_, place.column);
}

int64_t ValueGrid::positionAt(QPoint point) const {
  if (point.x() < headerWidth_ || point.y() < cell_.height()) return -1;
  return positionAt(Place{firstPlace().row + point.y() / cell_.height() - 1,
                          firstPlace().column + (point.x() - headerWidth_) / cell_.width()});
}

std::optional<ValueGrid::Place> ValueGrid::placeOf(int64_t position) const {
  const TensorView& view = shown_.view();
  if (position < 0 || rows_ == 0 || !view.contains(shown_.arrangement().slice, position))
    return std::nullopt;
  return Place{view.numberAlong(rowAxes_, position), view.numberAlong(columnAxes_, position)};
}

QRect ValueGrid::rectOf(Place place) const {
  const auto near = [](int64_t cells) {
    return static_cast<int>(std::clamp<int64_t>(cells, -9999, 9999));
  };
  return {QPoint(headerWidth_ + near(place.column - firstPlace().column) * cell_.width(),
                 near(place.row - firstPlace().row + 1) * cell_.height()),
          cell_};
}

QRect ValueGrid::rectOf(int64_t position) const {
  const std::optional<Place> place = placeOf(position);
  return place ? rectOf(*place) : QRect();
}

QString ValueGrid::rowTitle(int64_t row) const {
  QStringList parts;
  for (const int64_t index : unravel(row, permuted(shown_.view().shape(), rowAxes_)))
    parts << QString::number(index);
  return parts.join(',');
}

QString ValueGrid::cornerTitle() const {
  if (!shown_.view().layout()) return {};
  QStringList names;
  for (const int64_t axis : rowAxes_) names << toQt(shown_.view().axisName(axis));
  return names.join(',') +
         (columnAxes_.empty() ? "" : " \\ " + toQt(shown_.view().axisName(columnAxes_[0])));
}

void ValueGrid::revealSelection() {
  viewport()->update();
  if (const std::optional<Place> place = placeOf(shown_.selected())) {
    scrollTo(*verticalScrollBar(), place->row);
    scrollTo(*horizontalScrollBar(), place->column);
  }
}

bool ValueGrid::event(QEvent* event) {
  claimPlainKeys(*event);
  const bool isHandled = QAbstractScrollArea::event(event);
  if (event->type() == QEvent::Show) revealSelection();
  return isHandled;
}

bool ValueGrid::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) shown_.hover(-1);
  return QAbstractScrollArea::viewportEvent(event);
}

void ValueGrid::paintEvent(QPaintEvent* /*event*/) {
  if (rows_ == 0) return;
  QPainter painter(viewport());
  const Theme& theme = Theme::of(palette());
  const auto paintTitle = [&](const QRect& area, const QString& title) {
    painter.setPen(theme.faintText);
    painter.drawText(area.adjusted(0, 0, -kPadding, 0), Qt::AlignRight | Qt::AlignVCenter, title);
  };
  painter.fillRect(0, 0, viewport()->width(), cell_.height(), palette().window());
  painter.fillRect(0, 0, headerWidth_, viewport()->height(), palette().window());
  paintTitle({0, 0, headerWidth_, cell_.height()}, cornerTitle());

  const Place first = firstPlace();
  const Place end{std::min(rows_, first.row + wholeRows() + 1),
                  std::min(columns_, first.column + wholeColumns() + 1)};
  for (int64_t row = first.row; row < end.row; ++row) {
    const QRect line(0, rectOf(Place{row, 0}).top(), viewport()->width(), cell_.height());
    if (row % 2 == 1)
      painter.fillRect(line.adjusted(headerWidth_, 0, 0, 0), palette().alternateBase());
    paintTitle({0, line.top(), headerWidth_, cell_.height()}, rowTitle(row));
    for (int64_t column = first.column; column < end.column; ++column) {
      const QRect cell = rectOf(Place{row, column});
      if (row == first.row && !columnAxes_.empty())
        paintTitle(cell.translated(0, -cell_.height()), QString::number(column));
      paintCell(painter, cell, positionAt(Place{row, column}));
    }
  }
}

void ValueGrid::paintCell(QPainter& painter, const QRect& cell, int64_t position) const {
  const Theme& theme = Theme::of(palette());
  QColor ink = theme.text;
  if (position == shown_.selected()) {
    painter.fillRect(cell, palette().highlight());
    ink = palette().color(QPalette::HighlightedText);
  } else if (shown_.hasNumbers()) {
    const RealReader reader(shown_.view().value());
    if (const Pixel mark = markOf(reader, position, shown_.shading()))
      painter.fillRect(cell, blend(palette().color(QPalette::Base), QColor(mark), 0.4));
    else if (reader.at(position) == 0)
      ink = theme.faintText;
  }
  const QRect area = cell.adjusted(kPadding, 0, -kPadding, 0);
  const QFontMetrics metrics = fontMetrics();
  int digits = columns_ == 1 ? 7 : 4;
  QString text = shown_.numberAt(position, digits);
  while (digits > 1 && metrics.horizontalAdvance(text) > area.width())
    text = shown_.numberAt(position, --digits);
  painter.setPen(ink);
  painter.drawText(area, (shown_.hasNumbers() ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter,
                   metrics.elidedText(text, Qt::ElideRight, area.width() + 1));
}

void ValueGrid::resizeEvent(QResizeEvent* /*event*/) { measure(); }

void ValueGrid::mousePressEvent(QMouseEvent* event) {
  if (const int64_t position = positionAt(event->pos()); position >= 0) shown_.select(position);
}

void ValueGrid::mouseMoveEvent(QMouseEvent* event) { shown_.hover(positionAt(event->pos())); }

void ValueGrid::mouseDoubleClickEvent(QMouseEvent* event) {
  mousePressEvent(event);
  if (positionAt(event->pos()) >= 0) Q_EMIT shown_.editRequested({});
}

void ValueGrid::keyPressEvent(QKeyEvent* event) {
  if (rows_ == 0 || handleElementKey(*event, shown_)) return;
  const std::optional<Place> from = placeOf(shown_.selected());
  Place to = from.value_or(firstPlace());
  const bool goesFar = event->modifiers().testFlag(Qt::ControlModifier);
  switch (event->key()) {
    case Qt::Key_PageUp: to.row -= wholeRows(); break;
    case Qt::Key_PageDown: to.row += wholeRows(); break;
    case Qt::Key_Home: to = {goesFar ? 0 : to.row, 0}; break;
    case Qt::Key_End: to = {goesFar ? rows_ : to.row, columns_}; break;
    default:
      const QPoint step = arrowStep(*event);
      if (step.isNull()) return event->ignore();
      if (from) to = {to.row + step.y(), to.column + step.x()};
  }
  shown_.hover(-1);
  shown_.select(positionAt(Place{std::clamp<int64_t>(to.row, 0, rows_ - 1),
                                 std::clamp<int64_t>(to.column, 0, columns_ - 1)}));
}

}  // namespace cs
