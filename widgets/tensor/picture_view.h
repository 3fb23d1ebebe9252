#pragma once

#include <QImage>
#include <QWidget>

#include "widgets/tensor/shown_tensor.h"

namespace cs {

/// The tensor as a picture to pan and zoom. Pixels are drawn on another thread; until they arrive,
/// the last ones are moved into place.
class PictureView : public QWidget {
  Q_OBJECT

 public:
  explicit PictureView(ShownTensor& shown);

  void fit();
  /// Where the element is drawn; null if it is not in the picture.
  QRectF rectOf(int64_t position) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  Arrangement arrangement() const;
  PictureLayout cells() const { return {shown_.view(), arrangement()}; }
  int64_t positionAt(QPointF point) const;
  QRectF rectOf(PictureLayout::Cell cell) const;
  void rearrange();
  void look(Viewport viewport);
  void zoomAt(QPointF point, double factor);
  void moveSelection(QPoint step);
  void revealSelection();
  void redraw();
  /// With `ratio` pixels to each of the widget's.
  void draw(double ratio);
  void paintNumbers(QPainter& painter) const;
  void paintLegend(QPainter& painter) const;

  ShownTensor& shown_;
  Viewport viewport_;
  double aspect_ = 2;
  bool isFitted_ = true;
  /// In cells, when it was last fitted.
  QSizeF extent_;
  std::optional<QPointF> dragFrom_;
  bool hasDragged_ = false;
  QImage image_;
  /// What the image shows; nothing once it is of another picture.
  std::optional<Viewport> imageViewport_;
  LatestJob job_;
};

}  // namespace cs
