#include "app/window/recent_files.h"

#include <QFileInfo>
#include <QMenu>
#include <QSettings>

namespace cs {
namespace {

constexpr auto kRecentKey = "recentFiles";

}  // namespace

void rememberFile(const QString& path) {
  constexpr int kMostRecent = 10;
  QSettings settings;
  QStringList recent = settings.value(kRecentKey).toStringList();
  recent.prepend(QFileInfo(path).absoluteFilePath());
  recent.removeDuplicates();
  settings.setValue(kRecentKey, recent.mid(0, kMostRecent));
  startDialogsBeside(path);
}

void listRecentFiles(QMenu* menu, const PathChosen& chosen) {
  menu->setObjectName("recent");
  QObject::connect(menu, &QMenu::aboutToShow, menu, [=] {
    menu->clear();
    for (const QString& path : QSettings().value(kRecentKey).toStringList())
      menu->addAction(QString(path).replace('&', "&&"), menu, [=] { chosen(path); });
    if (menu->isEmpty()) menu->addAction("None yet")->setEnabled(false);
  });
}

}  // namespace cs
