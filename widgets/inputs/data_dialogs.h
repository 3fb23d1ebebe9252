#pragma once

#include <QString>
#include <functional>

class QWidget;

// File dialogs for tensor data. They return at once, and start where the last one ended.

namespace cs {

using PathChosen = std::function<void(const std::string& path)>;

void askForDataFile(QWidget* parent, const QString& title, PathChosen chosen);
void askForDataFolder(QWidget* parent, const QString& title, PathChosen chosen);
/// `name` has no extension.
void askForExportFile(QWidget* parent, const QString& title, const QString& name,
                      PathChosen chosen);

}  // namespace cs
