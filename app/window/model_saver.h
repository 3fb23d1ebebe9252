#pragma once

#include <QDateTime>
#include <deque>

#include "core/analysis/model_facts.h"
#include "widgets/file_watcher.h"
#include "widgets/latest_job.h"

class QWidget;

namespace cs {

class Banner;
class Document;
struct SavePlan;

/// Keeps the open model and its file in step: saves, reloads, and notices when the file changes on
/// disk. Nothing is lost on either side without a question. It saves the version that the window
/// shows, and never waits for the session's thread, which a hook may block.
class ModelSaver : public QObject {
 public:
  /// Models in the folder `resources` are never overwritten.
  ModelSaver(Document& document, QWidget& window, Banner& banner, QString resources);

  /// A setting that lasts.
  static bool keepsOrigins();
  static void setKeepsOrigins(bool keeps);

  /// `afterwards` is called if the model has been saved.
  void save(const std::function<void()>& afterwards = {});
  void saveAs(const std::function<void()>& afterwards = {});
  void saveWorkspace();
  void reload();
  /// The file is not what the open model came from, so saving over it asks first.
  void distrustFile() { ownTime_ = {}; }
  /// Calls `proceed` once unsaved edits are saved or given up.
  void settleEdits(const std::function<void()>& proceed);

 private:
  struct Request {
    FactsPtr facts;
    QString target;
    /// Whether the user has just chosen the target, and so knows what it replaces.
    bool isChosen;
    std::function<void()> afterwards;
    bool keepsOrigins = ModelSaver::keepsOrigins();
  };

  QString path() const;
  QString suggestPath(const QString& extension) const;
  /// One at a time, so that the last to be asked for is the last to be written.
  void enqueue(Request request);
  void planFirst();
  void writeIfAgreed(SavePlan plan);
  void noteWritten(const std::string& remarkOnOrigins);
  void dropFirst();
  void giveUp(const QString& message);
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
  std::deque<Request> requests_;
  LatestJob workspaceJob_;
  LatestJob job_;
};

}  // namespace cs
