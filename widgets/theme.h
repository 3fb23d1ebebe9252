#pragma once

#include <QColor>
#include <QFont>

#include "core/ops/op_def.h"

class QPalette;

namespace cs {

/// The colours of all that we paint ourselves.
struct Theme {
  bool isDark;
  QColor canvas;
  QColor card;
  QColor border;
  QColor text;
  QColor faintText;
  QColor edge;
  /// The selection, and links.
  QColor accent;
  /// The operator that runs next.
  QColor current;
  QColor error;
  QColor warning;
  QColor success;

  QColor category(Category category) const;
  /// Distinct colours, for series and kinds.
  QColor series(int index) const;
  /// From cool at 0 to hot at 1.
  QColor heat(double share) const;

  static const Theme& light();
  static const Theme& dark();
  /// By the palette's lightness.
  static const Theme& of(const QPalette& palette);
};

/// Black or white, whichever reads better on it.
QColor textOn(const QColor& background);
/// `share` of the way from `from` to `to`.
QColor blend(const QColor& from, const QColor& to, double share);
QFont monospaceFont();

enum class ThemeChoice : uint8_t { System, Light, Dark };
/// Sets the application's style and palette.
void applyTheme(ThemeChoice choice);

}  // namespace cs
