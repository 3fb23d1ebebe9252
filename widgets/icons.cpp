#include "widgets/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

#include "widgets/theme.h"

namespace cs {
namespace {

/// On a grid of 16. `%1` is the colour.
QString shapesOf(Icon icon) {
  switch (icon) {
    case Icon::Open: return "<path d='M1.5 13V3h4.5l1.5 1.7H13v2.3M1.5 13l2.3-6H15l-2.3 6z'/>";
    case Icon::Save: return "<path d='M2.5 2.5h9l2 2v9h-11zM5 2.5v3.5h5V2.5M5 13.5V9.5h6v4'/>";
    case Icon::Run: return "<path fill='%1' d='M4.5 3l8 5-8 5z'/>";
    case Icon::Pause: return "<path stroke-width='2.4' d='M5.3 3.7v8.6M10.7 3.7v8.6'/>";
    case Icon::Stop: return "<path fill='%1' d='M4 4h8v8H4z'/>";
    case Icon::Restart: return "<path d='M3.3 6A5.1 5.1 0 1 1 3 9.3M3 2.5V6h3.5'/>";
    case Icon::StepBack:
      return "<path d='M13.5 8C12 3.3 5.5 2.8 2.8 7.3M2.5 3.7v3.8h3.8'/><circle fill='%1' cx='8' "
             "cy='12' r='1.2'/>";
    case Icon::StepOver:
      return "<path d='M2.5 8C4 3.3 10.5 2.8 13.2 7.3M13.5 3.7v3.8H9.7'/><circle fill='%1' cx='8' "
             "cy='12' r='1.2'/>";
    case Icon::StepInto:
      return "<path d='M8 1.5v7.5M4.8 6l3.2 3.2L11.2 6'/><circle fill='%1' cx='8' cy='13' "
             "r='1.2'/>";
    case Icon::StepOut:
      return "<path d='M8 9.5V2M4.8 5L8 1.8 11.2 5'/><circle fill='%1' cx='8' cy='13' r='1.2'/>";
    case Icon::Close: return "<path d='M4.5 4.5l7 7M11.5 4.5l-7 7'/>";
    case Icon::Application:
      return "<circle cx='7' cy='7' r='5.5'/><path d='M11 11l3.8 3.8M7 4.3L4.7 8.7h4.6z'/>";
  }
  return {};
}

class Engine : public QIconEngine {
 public:
  explicit Engine(Icon icon) : icon_(icon) {}

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
    const QPalette palette = QGuiApplication::palette();
    const Theme& theme = Theme::of(palette);
    QColor colour = theme.text;
    if (icon_ == Icon::Run) colour = theme.success;
    if (icon_ == Icon::Stop) colour = theme.error;
    if (icon_ == Icon::Application) colour = theme.accent;
    if (mode == QIcon::Disabled) colour = palette.color(QPalette::Disabled, QPalette::Text);
    const QString svg =
        "<svg viewBox='0 0 16 16'><g fill='none' stroke='%1' stroke-width='1.3' "
        "stroke-linecap='round' stroke-linejoin='round'>" +
        shapesOf(icon_) + "</g></svg>";
    QSvgRenderer(svg.arg(colour.name()).toUtf8()).render(painter, rect);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap pixmap(size);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paint(&painter, pixmap.rect(), mode, state);
    return pixmap;
  }

  QIconEngine* clone() const override { return new Engine(icon_); }

 private:
  Icon icon_;
};

}  // namespace

QIcon iconOf(Icon icon) { return QIcon(new Engine(icon)); }

}  // namespace cs
