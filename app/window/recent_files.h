#pragma once

#include "widgets/file_dialogs.h"

class QMenu;

namespace cs {

/// Puts it first among the recent files, and starts the next dialog beside it.
void rememberFile(const QString& path);
/// Keeps the menu filled with the recent files.
void listRecentFiles(QMenu* menu, const PathChosen& chosen);

}  // namespace cs
