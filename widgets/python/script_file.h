#pragma once

#include "widgets/file_watcher.h"

namespace cs {

/// A script on disk, and news of when its content changes.
class ScriptFile : public QObject {
  Q_OBJECT

 public:
  ScriptFile();

  /// An empty path lets go of the file. It does not throw: a file may appear later.
  void watch(const QString& path);
  const QString& path() const { return watcher_.path(); }

  /// With \n line ends. Throws if the file is unreadable, too large to edit or not UTF-8.
  static QString read(const QString& path);
  /// Atomically, with the line ends that the file has. Throws if it cannot.
  static void write(const QString& path, QString text);

  /// Looks now, instead of waiting to be told.
  void check();

 Q_SIGNALS:
  void changed();

 private:
  QByteArray content_;
  FileWatcher watcher_;
};

}  // namespace cs
