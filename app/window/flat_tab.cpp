#include "app/window/flat_tab.h"

#include <QPainter>

#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kPadding = 7;
constexpr int kDotRoom = 11;

}  // namespace

FlatTab::FlatTab(const QString& name, Qt::Edge shownAt) : shownAt_(shownAt) {
  setObjectName(name);
  setFocusPolicy(Qt::NoFocus);
  setAttribute(Qt::WA_Hover);
}

void FlatTab::setCurrent(bool isCurrent) {
  isCurrent_ = isCurrent;
  update();
}

void FlatTab::setAlarmed(bool isAlarmed) {
  isAlarmed_ = isAlarmed;
  setAccessibleDescription(isAlarmed ? "A fault was found" : "");
  updateGeometry();
  update();
}

QSize FlatTab::sizeHint() const {
  return fontMetrics().size(0, text()) + QSize(2 * kPadding + (isAlarmed_ ? kDotRoom : 0), 9);
}

void FlatTab::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  if (underMouse())
    painter.fillRect(rect(), blend(palette().color(QPalette::Window), theme.text, 0.07));
  const QRect inner = rect().adjusted(kPadding, 0, -kPadding, 0);
  if (isCurrent_)
    painter.fillRect(inner.x(), shownAt_ == Qt::TopEdge ? 0 : height() - 2, inner.width(), 2,
                     theme.accent);
  painter.setPen(isCurrent_ ? theme.text : blend(theme.faintText, theme.text, 0.35));
  painter.drawText(inner, Qt::AlignVCenter | Qt::TextDontClip, text());
  if (!isAlarmed_) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme.error);
  painter.drawEllipse(QPointF(inner.right() - 2.5, height() / 2.0), 3.5, 3.5);
}

}  // namespace cs
