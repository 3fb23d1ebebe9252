#pragma once

#include <QDateTime>
#include <QFileSystemWatcher>
#include <functional>

#include "core/workspace/workspace.h"

class QMenu;
class QWidget;

namespace cs {

class Actions;
class Banner;
class Document;
struct WorkspaceFile;

/// Opens and saves for the window: asks what must be asked, keeps the recent files, and notices
/// when the open one changes on disk.
class Files : public QObject {
 public:
  Files(Document& document, QWidget& window, Banner& banner, QString resources);

  void addTo(QMenu* menu, Actions& actions);

  /// A model or a workspace. `prepare` follows on the session's thread, if it has opened.
  void open(const QString& path, const Workspace::Command& prepare = {});
  void openExample(const QString& name, const Workspace::Command& prepare = {});
  /// By its extension: a model, a workspace, a hook script, or else input data.
  void openDropped(const QString& path);
  /// Calls `proceed` once unsaved edits are saved or given up.
  void settleEdits(const std::function<void()>& proceed);

 private:
  void openModel(const QString& path, const Workspace::Command& prepare);
  void openWorkspace(const QString& path, const Workspace::Command& prepare);
  void askAndRestore(const QString& path, const WorkspaceFile& file,
                     const Workspace::Command& prepare);
  void offerBundledModels(const QString& path);
  void reload();
  void save(bool asksWhere, const std::function<void()>& afterwards = {});
  void saveWorkspace();
  void attachHooks(const QString& path);
  QString path() const;
  QString folder() const;
  void fillRecent(QMenu* menu);
  void adoptFile();
  void watch();
  void noticeChange();

  Document& document_;
  QWidget& window_;
  Banner& banner_;
  QString resources_;
  QFileSystemWatcher watcher_;
  QString watched_;
  /// Of the file as it was read or written, and as the user was last told.
  QDateTime ownTime_;
  QDateTime knownTime_;
};

}  // namespace cs
