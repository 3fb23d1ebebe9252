#pragma once

#include <QMessageBox>

// These wait for the answer. Their text is plain, and the rest of a long one is behind a button.

namespace cs {

/// Whether the user chooses `yes` over `no`, which is the default.
bool confirm(QWidget& parent, const QString& title, const QString& text,
             QMessageBox::StandardButton yes, QMessageBox::StandardButton no);
/// Save, Discard or Cancel.
int askToSaveChanges(QWidget& parent, const QString& path);

}  // namespace cs
