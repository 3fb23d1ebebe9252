#include "widgets/results/score_chart.h"

#include <QMouseEvent>
#include <QPainter>

#include "widgets/results/curve.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

ScoreChart::ScoreChart() {
  setObjectName("scoreChart");
  setMinimumHeight(100);
  setToolTip(
      "Scores over time. Click to go to a record, with the state that those before it leave.");
  hide();
}

void ScoreChart::setScores(ScoresOverTime scores) {
  scores_ = std::move(scores);
  setVisible(!scores_.series.empty());
  update();
}

void ScoreChart::setCurrent(int64_t record) {
  current_ = record;
  update();
}

QRectF ScoreChart::plot() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("-0.00") + 12, line + 8, -10,
                                 -line - 4);
}

QPoint ScoreChart::positionOf(int64_t record) const {
  const double share = static_cast<double>(record) / static_cast<double>(lastRecord());
  return QPointF(plot().left() + share * plot().width(), plot().center().y()).toPoint();
}

void ScoreChart::mousePressEvent(QMouseEvent* event) {
  const double share =
      std::clamp((event->position().x() - plot().left()) / plot().width(), 0.0, 1.0);
  Q_EMIT picked(std::min<int64_t>(std::llround(share * static_cast<double>(lastRecord())),
                                  std::ssize(scores_.series[0].own) - 1));
}

void ScoreChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (scores_.series.empty()) return;
  const Theme& theme = Theme::of(palette());
  const QRectF area = plot();
  CurveRange range{0, scores_.isProbability ? 1.0F : 0.0F};
  for (const ScoresOverTime::Series& series : scores_.series) {
    range.widen(series.own);
    range.widen(series.reference);
  }

  const double line = fontMetrics().height();
  for (const float level : {range.least, (range.least + range.most) / 2, range.most}) {
    const double y = range.yOf(level, area);
    painter.setPen(blend(palette().base().color(), theme.text, 0.12));
    painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(0, y - line / 2, area.left() - 5, line),
                     Qt::AlignRight | Qt::AlignVCenter, QString::number(level, 'g', 2));
  }
  const double x = positionOf(current_).x();
  const QString number = QString("Record %1").arg(current_);
  const double width = fontMetrics().horizontalAdvance(number);
  painter.drawText(QRectF(std::max(0.0, std::min(x - width / 2, this->width() - width - 4)),
                          area.bottom() + 2, width + 2, line),
                   number);
  painter.setPen(theme.text);
  painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));

  painter.setRenderHint(QPainter::Antialiasing);
  double left = 8;
  for (int i = 0; const ScoresOverTime::Series& series : scores_.series) {
    const QColor colour = theme.series(i++);
    painter.setPen(QPen(colour, 1, Qt::DashLine));
    paintCurve(painter, area, series.reference, range);
    painter.setPen(QPen(colour, 1.5));
    paintCurve(painter, area, series.own, range);
    const int share = this->width() / static_cast<int>(scores_.series.size()) - 12;
    const QString name =
        fontMetrics().elidedText(toQt(printable(series.name)), Qt::ElideRight, share);
    painter.drawText(QRectF(left, 2, share, line), name);
    left += fontMetrics().horizontalAdvance(name) + 12;
  }
}

}  // namespace cs
