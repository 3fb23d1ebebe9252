#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <functional>

namespace cs {

/// Tells when a file may have changed, once the writing has paused. It outlasts the file's being
/// replaced.
class FileWatcher {
 public:
  explicit FileWatcher(std::function<void()> touched);

  /// An empty path lets go of the file. The file need not exist yet.
  void watch(const QString& path);
  const QString& path() const { return path_; }

 private:
  QString path_;
  QFileSystemWatcher watcher_;
  QTimer calm_;
};

}  // namespace cs
