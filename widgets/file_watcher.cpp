#include "widgets/file_watcher.h"

#include <QFileInfo>

namespace cs {

FileWatcher::FileWatcher(std::function<void()> touched) {
  calm_.setSingleShot(true);
  calm_.setInterval(200);
  calm_.callOnTimeout([this, touched = std::move(touched)] {
    watch(QString(path_));
    touched();
  });
  QObject::connect(&watcher_, &QFileSystemWatcher::fileChanged, &calm_,
                   qOverload<>(&QTimer::start));
  // Other files in a busy folder must not put the news off.
  QObject::connect(&watcher_, &QFileSystemWatcher::directoryChanged, &calm_, [this] {
    if (!calm_.isActive()) calm_.start();
  });
}

void FileWatcher::watch(const QString& path) {
  for (const QString& watched : watcher_.files() + watcher_.directories())
    watcher_.removePath(watched);
  path_ = path;
  if (!path.isEmpty()) watcher_.addPaths({path, QFileInfo(path).absolutePath()});
}

}  // namespace cs
