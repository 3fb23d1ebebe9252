#pragma once

#include <QWidget>

class QLabel;

namespace cs {

class Document;

/// The steps of the run, or of a generation's turn, side by side, in their categories' colours.
/// Dragging goes to any of them.
class TimelineTrack : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineTrack(Document& document);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  int64_t length() const;
  QRectF track() const;
  int64_t stepAt(double x) const;

  Document& document_;
};

/// Where the run is: the track, under a line with the call stack and the reason it stopped.
class TimelineBar : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineBar(Document& document);

 private:
  void refresh();

  Document& document_;
  QLabel* stack_;
  QLabel* progress_;
};

}  // namespace cs
