#pragma once

#include <QEvent>
#include <QScrollArea>

namespace cs {

/// As high as its wrapped text where there is room. Where there is none it scrolls, and so never
/// makes the window outgrow the screen.
class ScrollingText : public QScrollArea {
 public:
  explicit ScrollingText(QWidget* content) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    setWidgetResizable(true);
    setWidget(content);
  }

  QSize sizeHint() const override {
    const int wrapped = widget()->heightForWidth(width());
    return {0, wrapped >= 0 ? wrapped : widget()->sizeHint().height()};
  }
  QSize minimumSizeHint() const override {
    return {0, std::min(sizeHint().height(), 2 * fontMetrics().height())};
  }

 protected:
  bool viewportEvent(QEvent* event) override {
    if (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Resize) updateGeometry();
    return QScrollArea::viewportEvent(event);
  }
};

}  // namespace cs
