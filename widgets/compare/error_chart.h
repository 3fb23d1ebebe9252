#pragma once

#include <QWidget>

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// The local and the total error of each matched tensor, in execution order. Higher is worse.
class ErrorChart : public QWidget {
  Q_OBJECT

 public:
  ErrorChart();

  /// May be null.
  void setComparison(std::shared_ptr<const Comparison> comparison);
  /// Rows are indices into Comparison::tensors.
  void setCurrent(std::optional<size_t> row);
  QPoint positionOf(size_t row) const;

 Q_SIGNALS:
  void picked(cs::NodeId node, cs::TensorId tensor);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QRectF plot() const;
  /// Where there are more rows than pixels, several share a column.
  size_t columnCount() const;
  /// The row that a column shows: its first fault, or else its worst.
  size_t rowIn(size_t column) const;
  size_t rowAt(double x) const;
  double xOf(size_t column) const;
  double yOf(std::optional<double> db) const;
  void paintAxes(QPainter& painter) const;
  void paintErrors(QPainter& painter) const;
  void paintLegend(QPainter& painter) const;
  void pick(size_t row);

  std::shared_ptr<const Comparison> comparison_;
  double floorDb_ = 0;
  std::optional<size_t> current_;
};

}  // namespace cs
