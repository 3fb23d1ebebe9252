#pragma once

#include <QAbstractScrollArea>

#include "widgets/tensor/shown_tensor.h"

namespace cs {

/// The slice as a table: its last open axis across, and the others down. It holds nothing per row,
/// as a QTableView would, so any number of rows costs the same.
class ValueGrid : public QAbstractScrollArea {
  Q_OBJECT

 public:
  explicit ValueGrid(ShownTensor& shown);

  /// In the viewport; null if the element is not in the slice.
  QRect rectOf(int64_t position) const;

 protected:
  bool event(QEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Place {
    int64_t row;
    int64_t column;
  };

  void measure();
  int wholeRows() const;
  int wholeColumns() const;
  Place firstPlace() const;
  int64_t positionAt(Place place) const;
  int64_t positionAt(QPoint point) const;
  std::optional<Place> placeOf(int64_t position) const;
  QRect rectOf(Place place) const;
  QString rowTitle(int64_t row) const;
  QString cornerTitle() const;
  void revealSelection();
  void paintCell(QPainter& painter, const QRect& cell, int64_t position) const;

  ShownTensor& shown_;
  Ints rowAxes_;
  Ints columnAxes_;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  QSize cell_{1, 1};
  int headerWidth_ = 0;
};

}  // namespace cs
