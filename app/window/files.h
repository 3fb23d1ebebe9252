#pragma once

#include <QObject>

#include "core/workspace/workspace.h"

class QWidget;

namespace cs {

class Banner;
class Document;
class ModelSaver;
struct WorkspaceFile;

/// Opens models, workspaces, inputs and hook scripts for the window, and asks what must be asked.
class Files : public QObject {
 public:
  Files(Document& document, QWidget& window, Banner& banner, ModelSaver& saver,
        const QString& resources);

  /// What `open` takes, for a file dialog.
  static QString modelFilter();
  QStringList examples() const;

  /// A model or a workspace. `prepare` follows on the session's thread, if it has opened.
  void open(const QString& path, const Workspace::Command& prepare);
  void open(const QString& path) { open(path, {}); }
  void openExample(const QString& name, const Workspace::Command& prepare = {});
  void openInput(const QString& path);
  /// An empty path detaches.
  void attachHooks(const QString& path);
  /// By its extension: a model, a workspace, a hook script, or else input data.
  void openDropped(const QString& path);

 private:
  void openModel(const QString& path, const Workspace::Command& prepare);
  void openWorkspace(const QString& path, const Workspace::Command& prepare);
  void askAndRestore(const QString& path, const WorkspaceFile& file,
                     const Workspace::Command& prepare);
  void offerBundledModels(const QString& path);

  Document& document_;
  QWidget& window_;
  Banner& banner_;
  ModelSaver& saver_;
  QString examples_;
};

}  // namespace cs
