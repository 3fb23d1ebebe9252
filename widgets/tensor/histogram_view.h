#pragma once

#include <QWidget>

#include "widgets/tensor/shown_tensor.h"

namespace cs {

/// The counts on a logarithmic scale, with a handle on each end of the range that is shaded.
class HistogramView : public QWidget {
  Q_OBJECT

 public:
  explicit HistogramView(ShownTensor& shown);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  QRectF plot() const;
  double xOf(double number) const;
  void paintBars(QPainter& painter) const;
  void paintHandles(QPainter& painter) const;

  ShownTensor& shown_;
  bool isDragging_ = false;
  bool dragsLow_ = false;
};

}  // namespace cs
