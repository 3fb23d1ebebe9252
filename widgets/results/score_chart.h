#pragma once

#include <QWidget>

#include "core/diagnose/evaluate/record_results.h"

namespace cs {

/// A sequence's scores over time. The reference's are dashed.
class ScoreChart : public QWidget {
  Q_OBJECT

 public:
  ScoreChart();

  /// It is hidden without any.
  void setScores(ScoresOverTime scores);
  void setCurrent(int64_t record);
  QPoint positionOf(int64_t record) const;

 Q_SIGNALS:
  void picked(int64_t record);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QRectF plot() const;
  int64_t lastRecord() const { return std::max<int64_t>(std::ssize(scores_.series[0].own) - 1, 1); }

  ScoresOverTime scores_;
  int64_t current_ = 0;
};

}  // namespace cs
