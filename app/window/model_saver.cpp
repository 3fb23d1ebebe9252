#include "app/window/model_saver.h"

#include <QFileInfo>

#include "app/window/recent_files.h"
#include "core/format/model_file.h"
#include "core/ops/save_notices.h"
#include "core/workspace/workspace_file.h"
#include "widgets/banner.h"
#include "widgets/document.h"
#include "widgets/question.h"
#include "widgets/text.h"

namespace cs {

ModelSaver::ModelSaver(Document& document, QWidget& window, Banner& banner, QString resources)
    : QObject(&window),
      document_(document),
      window_(window),
      banner_(banner),
      resources_(std::move(resources)),
      // Behind any save of our own that is under way.
      watcher_([this] { document_.post([](Session&) {}, {}, [this] { noticeChange(); }); }) {
  connect(&document, &Document::modelChanged, this, [this] {
    if (document_.state().versions.size() == 1) adoptFile();
  });
}

QString ModelSaver::path() const { return toQt(containingFile(document_.state().path)); }

QString ModelSaver::suggestPath(const QString& extension) const {
  const QFileInfo file(path());
  const QString name = file.completeBaseName() + extension;
  return path().startsWith(resources_) ? name : file.absolutePath() + '/' + name;
}

void ModelSaver::save(const std::function<void()>& afterwards) {
  const std::string extension = extensionOf(document_.state().path);
  const bool isOwnFile = (extension == ".circle" || extension == ".tflite") &&
                         path() == toQt(document_.state().path) && !path().startsWith(resources_);
  isOwnFile ? saveIfAgreed(path(), false, afterwards) : saveAs(afterwards);
}

void ModelSaver::saveAs(const std::function<void()>& afterwards) {
  const Format format = document_.facts()->model().format;
  askWhereToSaveModel(window_, "Save As", suggestPath('.' + toQt(nameOf(format))), format,
                      [=, this](const QString& target) { saveIfAgreed(target, true, afterwards); });
}

void ModelSaver::saveIfAgreed(const QString& target, bool mayOverwrite,
                              const std::function<void()>& afterwards) {
  const auto askAndWrite =
      [=, this, file = document_.state().revisions.file](std::vector<std::string> notices) {
        const QFileInfo old(target);
        if (!mayOverwrite && old.exists() && old.lastModified() != ownTime_)
          notices.emplace_back(
              "the file has changed on disk since it was opened, and would be overwritten");
        if (notices.empty() || confirm(window_, "Save", toSentences(notices) + "\n\nSave anyway?",
                                       QMessageBox::Save, QMessageBox::Cancel))
          write(target, file, afterwards);
      };
  const auto notices = std::make_shared<std::optional<std::vector<std::string>>>();
  document_.post(
      [=](Session& session) {
        *notices = saveNotices(session.facts().model(), target.toStdString());
      },
      "Saving",
      [=] {
        if (*notices) askAndWrite(**notices);
      });
}

void ModelSaver::write(const QString& target, int64_t fileRevision,
                       const std::function<void()>& afterwards) {
  const auto isSaved = std::make_shared<bool>(false);
  document_.post(
      [=](Session& session) {
        require(session.state().revisions.file == fileRevision,
                "{} was not saved, since another model has been opened", target.toStdString());
        session.save(target.toStdString());
        *isSaved = true;
      },
      "Saving",
      [=, this] {
        if (!*isSaved) return;
        adoptFile();
        banner_.hide();
        rememberFile(target);
        Q_EMIT document_.remarked("Saved " + target);
        if (afterwards) afterwards();
      });
}

void ModelSaver::saveWorkspace() {
  if (document_.state().isModified()) {
    return banner_.tell(Banner::Tone::Notice,
                        "A workspace refers to the model's file, so save the model first.", "Save",
                        [this] { save([this] { saveWorkspace(); }); });
  }
  askWhereToSave(window_, "Save Workspace", suggestPath(toQt(kWorkspaceExtension)),
                 {"Workspace (*.circlescope)"}, [this](const QString& target) {
                   document_.query(this, [=, this](Session& session) {
                     writeWorkspaceFile(session.state(), target.toStdString());
                     return [=, this] {
                       rememberFile(target);
                       Q_EMIT document_.remarked("Saved " + target);
                     };
                   });
                 });
}

void ModelSaver::reload() {
  if (document_.state().isModified() &&
      !confirm(window_, "Reload", "Discard your changes to the model?", QMessageBox::Discard,
               QMessageBox::Cancel))
    return;
  document_.pause();
  document_.post(&Session::reload, "Reloading");
}

void ModelSaver::settleEdits(const std::function<void()>& proceed) {
  const int answer =
      document_.state().isModified() ? askToSaveChanges(window_, path()) : QMessageBox::Discard;
  if (answer == QMessageBox::Cancel) return;
  // Or a hook that never returns would hold up all that follows.
  document_.pause();
  answer == QMessageBox::Save ? save(proceed) : proceed();
}

void ModelSaver::adoptFile() {
  watcher_.watch(path());
  ownTime_ = knownTime_ = QFileInfo(path()).lastModified();
}

void ModelSaver::noticeChange() {
  const QFileInfo file(watcher_.path());
  if (!file.exists() || std::exchange(knownTime_, file.lastModified()) == file.lastModified())
    return;
  banner_.tell(Banner::Tone::Notice, file.fileName() + " has changed on disk.", "Reload",
               [this] { reload(); });
}

}  // namespace cs
