#include "app/window/model_saver.h"

#include <QFileInfo>
#include <QSettings>

#include "app/window/recent_files.h"
#include "core/format/model_file.h"
#include "core/ir/bundle.h"
#include "core/passes/save_plan.h"
#include "core/workspace/workspace_file.h"
#include "widgets/banner.h"
#include "widgets/document.h"
#include "widgets/question.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kOriginsKey = "savesOrigins";

}  // namespace

ModelSaver::ModelSaver(Document& document, QWidget& window, Banner& banner, QString resources)
    : QObject(&window),
      document_(document),
      window_(window),
      banner_(banner),
      resources_(std::move(resources)),
      // Behind any save that a script has under way.
      watcher_([this] { document_.post([](Session&) {}, {}, [this] { noticeChange(); }); }) {
  connect(&document, &Document::modelChanged, this, [this] {
    if (document_.state().versions.size() == 1) adoptFile();
  });
}

bool ModelSaver::keepsOrigins() { return QSettings().value(kOriginsKey, true).toBool(); }
void ModelSaver::setKeepsOrigins(bool keeps) { QSettings().setValue(kOriginsKey, keeps); }

QString ModelSaver::path() const { return toQt(containingFile(document_.state().path)); }

QString ModelSaver::suggestPath(const QString& extension) const {
  const QFileInfo file(path());
  const QString name = file.completeBaseName() + extension;
  return path().startsWith(resources_) ? name : file.absolutePath() + '/' + name;
}

void ModelSaver::save(const std::function<void()>& afterwards) {
  const std::string extension = extensionOf(document_.state().path);
  const bool holdsItAlone =
      (extension == ".circle" || extension == ".tflite") && path() == toQt(document_.state().path);
  const bool isOwnFile =
      (holdsItAlone || isSavedAsBundle(document_.facts()->model(), path().toStdString())) &&
      !path().startsWith(resources_);
  isOwnFile ? enqueue({document_.facts(), path(), false, afterwards}) : saveAs(afterwards);
}

void ModelSaver::saveAs(const std::function<void()>& afterwards) {
  const Model& model = document_.facts()->model();
  const auto chosen = [=, this](const QString& target) {
    enqueue({document_.facts(), target, true, afterwards});
  };
  if (model.file.bundle) {
    const QString extension = toQt(model.file.bundle->extension());
    askWhereToSave(
        window_, "Save As", suggestPath(extension),
        {"The whole bundle (*" + extension + ")", "This model alone (*.circle *.tflite)"}, chosen);
  } else {
    askWhereToSaveModel(window_, "Save As", suggestPath('.' + toQt(nameOf(model.format))),
                        model.format, chosen);
  }
}

void ModelSaver::enqueue(Request request) {
  requests_.push_back(std::move(request));
  if (requests_.size() == 1) planFirst();
}

void ModelSaver::planFirst() {
  const Request& request = requests_.front();
  job_.start([facts = request.facts, target = request.target.toStdString(),
              options = SaveOptions{request.keepsOrigins}](
                 const std::stop_token&) { return planSave(facts->model(), target, options); },
             [this](SavePlan plan) { writeIfAgreed(std::move(plan)); },
             [this](const QString& message) { giveUp(message); });
}

void ModelSaver::writeIfAgreed(SavePlan plan) {
  const QFileInfo old(requests_.front().target);
  std::vector<std::string> notices = plan.notices;
  if (const std::string remark = remarkOnReplacedWeights(document_.state()); !remark.empty())
    notices.push_back(remark + ". Tensor > Keep in Model puts them into it");
  if (!plan.objection.empty()) {
    notices.push_back(fmt::format("this would replace {}, although {}. Save As keeps both",
                                  fileNameOf(plan.path), plan.objection));
  }
  if (!requests_.front().isChosen && old.exists() && old.lastModified() != ownTime_)
    notices.emplace_back(
        "the file has changed on disk since it was opened, and would be overwritten");
  if (!notices.empty() && !confirm(window_, "Save", toSentences(notices) + "\n\nSave anyway?",
                                   QMessageBox::Save, QMessageBox::Cancel))
    return dropFirst();
  plan.options.overwrites = true;
  Q_EMIT document_.remarked("Saving…");
  job_.start(
      [plan = std::make_shared<SavePlan>(std::move(plan))](const std::stop_token&) {
        carryOut(*plan);
        return remarkOnOrigins(*plan);
      },
      [this](const std::string& remark) { noteWritten(remark); },
      [this](const QString& message) { giveUp(message); });
}

void ModelSaver::noteWritten(const std::string& remarkOnOrigins) {
  const Request request = requests_.front();
  document_.markSaved(request.facts, request.target.toStdString());
  if (path() == request.target) adoptFile();
  banner_.hide();
  if (!remarkOnOrigins.empty()) {
    banner_.tell(Banner::Tone::Notice, toSentence(remarkOnOrigins) + '.', "Save Without Them",
                 [=, this] { enqueue({request.facts, request.target, false, {}, false}); });
  }
  rememberFile(request.target);
  Q_EMIT document_.remarked("Saved " + request.target);
  dropFirst();
  if (!request.afterwards) return;
  // An edit may have arrived while the file was written.
  document_.state().isModified() ? settleEdits(request.afterwards) : request.afterwards();
}

void ModelSaver::dropFirst() {
  requests_.pop_front();
  if (!requests_.empty()) planFirst();
}

void ModelSaver::giveUp(const QString& message) {
  Q_EMIT document_.remarked({});
  Q_EMIT document_.failed(message);
  dropFirst();
}

void ModelSaver::saveWorkspace() {
  if (document_.state().isModified()) {
    return banner_.tell(Banner::Tone::Notice,
                        "A workspace refers to the model's file, so save the model first.", "Save",
                        [this] { save([this] { saveWorkspace(); }); });
  }
  askWhereToSave(window_, "Save Workspace", suggestPath(toQt(kWorkspaceExtension)),
                 {"Workspace (*.circlescope)"}, [this](const QString& target) {
                   workspaceJob_.start(
                       [target, state = document_.state()](const std::stop_token&) {
                         writeWorkspaceFile(state, target.toStdString());
                         return target;
                       },
                       [this](const QString& saved) {
                         rememberFile(saved);
                         Q_EMIT document_.remarked("Saved " + saved);
                       },
                       [this](const QString& message) { Q_EMIT document_.failed(message); });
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
  if (!requests_.empty()) return;
  const QFileInfo file(watcher_.path());
  if (!file.exists() || std::exchange(knownTime_, file.lastModified()) == file.lastModified())
    return;
  banner_.tell(Banner::Tone::Notice, file.fileName() + " has changed on disk.", "Reload",
               [this] { reload(); });
}

}  // namespace cs
