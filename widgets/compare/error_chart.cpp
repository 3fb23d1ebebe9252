#include "widgets/compare/error_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "core/diagnose/report/tables.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr double kLeastPitch = 2;

QColor barColour(const Theme& theme) { return blend(theme.series(0), theme.canvas, 0.4); }
QPen totalPen(const Theme& theme) { return {theme.series(1), 2}; }
QPen limitPen(const Theme& theme) { return {theme.faintText, 1, Qt::DashLine}; }

/// A bar also holds what ranges clip, which the limit leaves out and which is not its fault.
double drawnLimitDb(const ComparedTensor& compared) {
  const NoiseAccount& account = compared.account;
  if (compared.fault || account.departs()) return compared.limitDb();
  const double clipped = std::max(compared.local.whole().noise - account.actual, 0.0);
  return account.inDb(account.allowed + clipped);
}

}  // namespace

ErrorChart::ErrorChart() {
  setObjectName("errorChart");
  setFocusPolicy(Qt::StrongFocus);
  setMinimumHeight(60);
}

void ErrorChart::setComparison(std::shared_ptr<const Comparison> comparison) {
  comparison_ = std::move(comparison);
  floorDb_ = comparison_ ? chartFloorDb(*comparison_) : 0;
  setCurrent({});
}

void ErrorChart::setCurrent(std::optional<size_t> row) {
  current_ = row;
  update();
}

QRectF ErrorChart::plot() const {
  const QFontMetrics metrics = fontMetrics();
  return QRectF(rect()).adjusted(metrics.horizontalAdvance("100 dB") + 14, 11,
                                 -metrics.horizontalAdvance("Rounding limit") - 46,
                                 -metrics.height() - 5);
}

size_t ErrorChart::columnCount() const {
  return std::clamp<size_t>(std::lround(std::max(plot().width(), 0.0) / kLeastPitch), 1,
                            comparison_->tensors.size());
}

size_t ErrorChart::rowIn(size_t column) const {
  const std::vector<ComparedTensor>& tensors = comparison_->tensors;
  const size_t columns = columnCount();
  size_t worst = column * tensors.size() / columns;
  for (size_t row = worst; row < (column + 1) * tensors.size() / columns; ++row) {
    if (tensors[row].fault) return row;
    if (tensors[row].localDb() < tensors[worst].localDb()) worst = row;
  }
  return worst;
}

size_t ErrorChart::rowAt(double x) const {
  const auto columns = static_cast<double>(columnCount());
  const double column = (x - plot().x()) / std::max(plot().width(), 1.0) * columns;
  return rowIn(static_cast<size_t>(std::clamp(column, 0.0, columns - 1)));
}

double ErrorChart::xOf(size_t column) const {
  return plot().x() +
         plot().width() * (static_cast<double>(column) + 0.5) / static_cast<double>(columnCount());
}

double ErrorChart::yOf(std::optional<double> db) const {
  return plot().y() + plot().height() * std::clamp(db.value_or(0) / floorDb_, 0.0, 1.0);
}

QPoint ErrorChart::positionOf(size_t row) const {
  const size_t column = ((row + 1) * columnCount() - 1) / comparison_->tensors.size();
  return QPointF(xOf(column), plot().center().y()).toPoint();
}

void ErrorChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!comparison_) return;
  if (current_) {
    const double width = std::max(plot().width() / static_cast<double>(columnCount()), 5.0);
    painter.fillRect(QRectF(positionOf(*current_).x() - width / 2, 2, width, height() - 4),
                     blend(palette().base().color(), Theme::of(palette()).accent, 0.16));
  }
  paintAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  paintErrors(painter);
  paintLegend(painter);
}

void ErrorChart::paintAxes(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const QRectF area = plot();
  const int line = fontMetrics().height();
  const int ticks = static_cast<int>(floorDb_ / 20);
  const int tickEvery = area.height() >= ticks * line ? 1 : ticks % 2 == 0 ? ticks / 2 : ticks;
  for (int tick = 0; tick <= ticks; tick += tickEvery) {
    const double y = std::round(yOf(20 * tick));
    painter.setPen(blend(palette().base().color(), theme.border, 0.6));
    painter.drawLine(QPointF(area.x(), y), QPointF(area.right(), y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(0, y - line, area.x() - 6, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                     QString("%1 dB").arg(20 * tick));
  }
  const double room =
      fontMetrics().horizontalAdvance(QString("#%1").arg(comparison_->tensors.back().node)) + 10;
  const double currentX = current_ ? positionOf(*current_).x() : -room;
  const auto label = [&](double x, size_t row) {
    painter.drawText(QRectF(x - room, area.bottom() + 2, 2 * room, line), Qt::AlignCenter,
                     QString("#%1").arg(comparison_->tensors[row].node));
  };
  const auto labelEvery = static_cast<size_t>(
      std::ceil(room * static_cast<double>(columnCount()) / std::max(area.width(), 1.0)));
  for (size_t column = 0; column < columnCount(); column += labelEvery) {
    if (std::abs(xOf(column) - currentX) >= room - 4) label(xOf(column), rowIn(column));
  }
  painter.setPen(theme.accent);
  if (current_) label(currentX, *current_);
}

void ErrorChart::paintErrors(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const double pitch = plot().width() / static_cast<double>(columnCount());
  const double width = std::min(pitch * 0.7, 26.0);
  QPolygonF total;
  QPolygonF limit;
  for (size_t column = 0; column < columnCount(); ++column) {
    const ComparedTensor& each = comparison_->tensors[rowIn(column)];
    const double x = xOf(column);
    const bool isFault = each.fault.has_value();
    const double height = std::max(plot().bottom() - yOf(each.localDb()), isFault ? 6.0 : 1.0);
    const double wide = isFault ? std::max(width, 3.0) : width;
    painter.fillRect(QRectF(x - wide / 2, plot().bottom() - height, wide, height),
                     isFault ? theme.error : barColour(theme));
    total << QPointF(x, yOf(each.accumulated.measure(Measure::Sqnr)));
    const double y = std::round(yOf(drawnLimitDb(each))) + 0.5;
    limit << QPointF(x - pitch / 2, y) << QPointF(x + pitch / 2, y);
  }
  painter.setPen(limitPen(theme));
  painter.drawPolyline(limit);
  painter.setPen(totalPen(theme));
  painter.drawPolyline(total);
  for (const QPointF& point : total) {
    if (pitch >= 14) painter.drawEllipse(point, 1.2, 1.2);
  }
}

void ErrorChart::paintLegend(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const std::pair<QPen, QString> entries[] = {
      {QPen(barColour(theme), 9, Qt::SolidLine, Qt::FlatCap), "Local error"},
      {QPen(theme.error, 9, Qt::SolidLine, Qt::FlatCap), "Fault"},
      {totalPen(theme), "Total error"},
      {limitPen(theme), "Rounding limit"}};
  const double line = fontMetrics().height();
  const double left = plot().right() + 16;
  double y = std::round(plot().top()) + 0.5;
  for (const auto& [pen, text] : entries) {
    painter.setPen(pen);
    painter.drawLine(QPointF(left, y), QPointF(left + 15, y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(left + 22, y - line, width(), 2 * line), Qt::AlignVCenter, text);
    y += line;
  }
}

bool ErrorChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !comparison_) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const ComparedTensor& each = comparison_->tensors[rowAt(help->pos().x())];
  const Graph& graph = comparison_->comparedGraph();
  QString text =
      QString("<b>%1 #%2</b><br>%3")
          .arg(toHtml(printable(shownName(graph.nodes[each.node]))), QString::number(each.node),
               toHtml(tensorLabel(graph, each.match.tensor)));
  if (each.isMeasured()) {
    text += QString("<br>SQNR in dB: local %1, from rounding alone %2, total %3")
                .arg(toQt(formatDb(each.local.whole().sqnr())), toQt(formatDb(each.predictedDb())),
                     toQt(formatDb(each.accumulated.whole().sqnr())));
  }
  if (each.fault) text += "<br>" + toSentence(each.fault->reason).toHtmlEscaped();
  QToolTip::showText(help->globalPos(), text, this);
  return true;
}

void ErrorChart::pick(size_t row) {
  if (current_ != row)
    Q_EMIT picked(comparison_->tensors[row].node, comparison_->tensors[row].match.tensor);
}

void ErrorChart::mousePressEvent(QMouseEvent* event) { mouseMoveEvent(event); }

void ErrorChart::mouseMoveEvent(QMouseEvent* event) {
  if (comparison_ && event->position().x() <= plot().right()) pick(rowAt(event->position().x()));
}

void ErrorChart::keyPressEvent(QKeyEvent* event) {
  if (!comparison_ || (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right))
    return QWidget::keyPressEvent(event);
  const size_t row = current_.value_or(0);
  pick(event->key() == Qt::Key_Left ? std::max<size_t>(row, 1) - 1
                                    : std::min(row + 1, comparison_->tensors.size() - 1));
}

}  // namespace cs
