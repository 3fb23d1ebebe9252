#include "widgets/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QLabel>
#include <QPalette>
#include <QToolTip>
#include <array>

namespace cs {
namespace {

QPalette paletteOf(const Theme& theme) {
  const QColor window(theme.isDark ? 0x24272d : 0xf1f2f4);
  const QColor base(theme.isDark ? 0x1c1e23 : 0xffffff);
  QPalette palette(theme.isDark ? QColor(0x30343c) : window, window);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, blend(theme.text, window, 0.6));
  }
  palette.setColor(QPalette::Base, base);
  palette.setColor(QPalette::AlternateBase, blend(base, theme.text, 0.035));
  palette.setColor(QPalette::ToolTipBase, theme.card);
  palette.setColor(QPalette::PlaceholderText, theme.faintText);
  palette.setColor(QPalette::Highlight, QColor(theme.isDark ? 0x2f64b8 : 0x2f6fde));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, theme.accent);
  palette.setColor(QPalette::Mid, theme.border);
  return palette;
}

}  // namespace

const Theme& Theme::light() {
  static const Theme theme{.isDark = false,
                           .canvas = 0xf8f9fb,
                           .card = 0xffffff,
                           .border = 0xc5cad3,
                           .text = 0x1f2430,
                           .faintText = 0x69707d,
                           .edge = 0x7d8592,
                           .accent = 0x1f66e0,
                           .current = 0xf2a007,
                           .error = 0xd6303a,
                           .warning = 0xa96400,
                           .success = 0x1f9254};
  return theme;
}

const Theme& Theme::dark() {
  static const Theme theme{.isDark = true,
                           .canvas = 0x17191d,
                           .card = 0x272b32,
                           .border = 0x474d58,
                           .text = 0xe2e5ea,
                           .faintText = 0x969daa,
                           .edge = 0x7b8391,
                           .accent = 0x62a0ff,
                           .current = 0xffc233,
                           .error = 0xff6369,
                           .warning = 0xf0b04a,
                           .success = 0x4cc487};
  return theme;
}

const Theme& Theme::of(const QPalette& palette) {
  return palette.color(QPalette::Window).lightness() < 128 ? dark() : light();
}

QColor Theme::category(Category category) const {
  constexpr std::array<QRgb, kCategoryCount> kColours = {
      0x3566a8, 0x5558ab, 0x7a4fa3, 0x3a7d4f, 0x237d7c, 0xa8493c, 0x505b6d,
      0x6d7430, 0x2a7698, 0x86694d, 0x9a6a22, 0x96507c, 0xb03f63, 0x6b6f76};
  return kColours[static_cast<int>(category)];
}

QColor Theme::series(int index) const {
  constexpr std::array<QRgb, 10> kColours = {0x3566a8, 0xc06a1f, 0x3a7d4f, 0xa8493c, 0x7a4fa3,
                                             0x237d7c, 0xb0477f, 0x6d7430, 0x86694d, 0x505b6d};
  return QColor(kColours[index % kColours.size()]).lighter(isDark ? 115 : 100);
}

QColor Theme::heat(double share) const {
  const std::array<QColor, 4> stops = {QColor(isDark ? 0x3c4a66 : 0xdbe4f3), QColor(0xe9c45a),
                                       QColor(0xe5792f), QColor(0xb81f35)};
  const double position = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const size_t first = std::min(static_cast<size_t>(position), stops.size() - 2);
  return blend(stops[first], stops[first + 1], position - static_cast<double>(first));
}

QColor textOn(const QColor& background) {
  return qGray(background.rgb()) > 145 ? Theme::light().text : QColor(Qt::white);
}

QColor blend(const QColor& from, const QColor& to, double share) {
  const auto mix = [&](int a, int b) { return qRound(a + (b - a) * share); };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QFont monospaceFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

void applyTheme(ThemeChoice choice) {
  static const Theme& system = [&]() -> const Theme& {
    const Theme& found = Theme::of(QApplication::palette());
    QApplication::setStyle("Fusion");
    return found;
  }();
  const Theme& chosen = choice == ThemeChoice::Dark ? Theme::dark() : Theme::light();
  QApplication::setPalette(paletteOf(choice == ThemeChoice::System ? system : chosen));
  QToolTip::setPalette(QApplication::palette());
  // A label's links keep the colour that they had when its text was set.
  for (QWidget* widget : QApplication::allWidgets()) {
    auto* label = qobject_cast<QLabel*>(widget);
    if (!label || label->textFormat() != Qt::RichText) continue;
    const QString text = label->text();
    label->clear();
    label->setText(text);
  }
}

}  // namespace cs
