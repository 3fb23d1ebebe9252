#include "widgets/tensor/element_keys.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>

#include "core/base/spreadsheet.h"
#include "widgets/tensor/shown_tensor.h"
#include "widgets/text.h"

namespace cs {
namespace {

bool isPlain(const QKeyEvent& event) {
  return !(event.modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier));
}

}  // namespace

QPoint arrowStep(const QKeyEvent& event) {
  if (!isPlain(event)) return {};
  switch (event.key()) {
    case Qt::Key_Left: return {-1, 0};
    case Qt::Key_Right: return {1, 0};
    case Qt::Key_Up: return {0, -1};
    case Qt::Key_Down: return {0, 1};
    default: return {};
  }
}

bool handleElementKey(const QKeyEvent& event, ShownTensor& shown) {
  if (shown.selected() < 0) return false;
  const int key = event.key();
  if (event.matches(QKeySequence::Copy)) {
    const QString text = shown.numberAt(shown.selected(), 9);
    const bool isString = shown.subject().value.dtype() == DType::String;
    QGuiApplication::clipboard()->setText(isString ? toQt(asPlainCell(text.toStdString())) : text);
  } else if (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_F2) {
    Q_EMIT shown.editRequested({});
  } else if (isPlain(event) && ((key >= Qt::Key_0 && key <= Qt::Key_9) || key == Qt::Key_Minus ||
                                key == Qt::Key_Period)) {
    Q_EMIT shown.editRequested(event.text());
  } else {
    return false;
  }
  return true;
}

void claimPlainKeys(QEvent& event) {
  if (event.type() != QEvent::ShortcutOverride) return;
  const auto& key = static_cast<const QKeyEvent&>(event);
  if ((isPlain(key) && key.key() < Qt::Key_F3) || key.matches(QKeySequence::Copy)) event.accept();
}

}  // namespace cs
