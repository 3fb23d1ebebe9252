#pragma once

#include <QDateTime>

#include "widgets/file_watcher.h"

class QWidget;

namespace cs {

class Banner;
class Document;

/// Keeps the open model and its file in step: saves, reloads, and notices when the file changes on
/// disk. Nothing is lost on either side without a question.
class ModelSaver : public QObject {
 public:
  /// Models in the folder `resources` are never overwritten.
  ModelSaver(Document& document, QWidget& window, Banner& banner, QString resources);

  /// `afterwards` is called if the model has been saved.
  void save(const std::function<void()>& afterwards = {});
  void saveAs(const std::function<void()>& afterwards = {});
  void saveWorkspace();
  void reload();
  /// Calls `proceed` once unsaved edits are saved or given up.
  void settleEdits(const std::function<void()>& proceed);

 private:
  QString path() const;
  QString suggestPath(const QString& extension) const;
  void saveIfAgreed(const QString& target, bool mayOverwrite,
                    const std::function<void()>& afterwards);
  void write(const QString& target, int64_t fileRevision, const std::function<void()>& afterwards);
  void adoptFile();
  void noticeChange();

  Document& document_;
  QWidget& window_;
  Banner& banner_;
  QString resources_;
  FileWatcher watcher_;
  /// Of the file as it was read or written, and as the user was last told.
  QDateTime ownTime_;
  QDateTime knownTime_;
};

}  // namespace cs
