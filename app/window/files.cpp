#include "app/window/files.h"

#include <QDir>
#include <QMenu>

#include "app/window/model_saver.h"
#include "app/window/recent_files.h"
#include "core/format/layer_folder.h"
#include "core/format/model_file.h"
#include "core/workspace/workspace_file.h"
#include "widgets/banner.h"
#include "widgets/document.h"
#include "widgets/question.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kModelPatterns =
    "*.circle *.tflite *.lite *.task *.litertlm *.circlescope *.c *.cc *.cpp *.h";

}  // namespace

Files::Files(Document& document, QWidget& window, Banner& banner, ModelSaver& saver,
             const QString& resources)
    : QObject(&window),
      document_(document),
      window_(window),
      banner_(banner),
      saver_(saver),
      examples_(resources + "/examples/") {}

QString Files::modelFilter() { return QString("Models and workspaces (%1)").arg(kModelPatterns); }

QStringList Files::examples() const {
  return QDir(examples_).entryList({"*.circle", "*.tflite", "*.litertlm"});
}

void Files::open(const QString& path, const Workspace::Command& prepare) {
  saver_.settleEdits([=, this] {
    path.endsWith(toQt(kWorkspaceExtension)) ? openWorkspace(path, prepare)
                                             : openModel(path, prepare);
  });
}

void Files::openExample(const QString& name, const Workspace::Command& prepare) {
  open(examples_ + name, [prepare, sample = examples_ + "samples/digit_3.npy"](Session& session) {
    InputRequest request{.sources = {InputSource::file(sample.toStdString())}};
    if (session.facts().model().file.bundle)
      request = {.generation =
                     GenerationRequest{.prompt = "The fox found a red kite", .steps = 40}};
    session.setInputs(std::move(request));
    if (prepare) prepare(session);
  });
}

void Files::openInput(const QString& path) {
  document_.post(
      [file = path.toStdString()](Session& session) {
        session.setInputs({.sources = {InputSource::file(file)}});
      },
      "Reading the input");
}

void Files::openDropped(const QString& path) {
  const QString name = QFileInfo(path).fileName();
  if (QDir::match(kModelPatterns, name) || isLayerFolder(path.toStdString()) || !document_.facts())
    return open(path);
  if (!QDir::match("*.py", name)) return openInput(path);
  if (confirm(window_, "Attach Hooks", "Run " + name + " as a hook script?", QMessageBox::Yes,
              QMessageBox::No))
    attachHooks(path);
}

void Files::openModel(const QString& path, const Workspace::Command& prepare) {
  document_.post(
      [file = path.toStdString(), prepare](Session& session) {
        session.open(file);
        if (prepare) prepare(session);
      },
      "Opening " + QFileInfo(path).fileName(),
      [=, this] {
        if (document_.state().path != path.toStdString() || path.startsWith(examples_)) return;
        rememberFile(path);
        offerBundledModels(path);
      });
}

void Files::offerBundledModels(const QString& path) {
  document_.query(this, [=, this](Session&) -> std::function<void()> {
    const std::vector<std::string> models = bundledModels(containingFile(path.toStdString()));
    if (models.size() < 2) return {};
    return [=, this] {
      banner_.tell(Banner::Tone::Notice, QString("This bundle holds %1 models.").arg(models.size()),
                   "Choose…", [=, this] {
                     QMenu menu;
                     for (const std::string& model : models)
                       menu.addAction(toQt(printable(model)).section('#', -1).replace('&', "&&"),
                                      this, [=, this] { open(toQt(model)); });
                     menu.exec(QCursor::pos());
                   });
    };
  });
}

void Files::openWorkspace(const QString& path, const Workspace::Command& prepare) {
  const auto file = std::make_shared<std::optional<WorkspaceFile>>();
  document_.post([=](Session&) { *file = readWorkspaceFile(path.toStdString()); }, {},
                 [=, this] {
                   if (*file) askAndRestore(path, **file, prepare);
                 });
}

void Files::askAndRestore(const QString& path, const WorkspaceFile& file,
                          const Workspace::Command& prepare) {
  const std::vector<std::string> python = file.python();
  const bool runsPython =
      !python.empty() &&
      confirm(window_, "Open Workspace",
              "This workspace has Python code, which can do anything that you can:\n\n" +
                  toQt(join(python, "\n")) + "\n\nRun it?",
              QMessageBox::Yes, QMessageBox::No);
  const auto failures = std::make_shared<std::vector<std::string>>();
  document_.post(
      [=](Session& session) {
        *failures = cs::openWorkspace(session, file, runsPython);
        if (prepare) prepare(session);
        if (session.state().reference) session.askForComparison();
      },
      "Opening the workspace",
      [=, this] {
        rememberFile(path);
        if (!failures->empty()) banner_.tell(Banner::Tone::Error, toSentences(*failures));
      });
}

void Files::attachHooks(const QString& path) {
  document_.post([script = path.toStdString()](Session& session) { session.attachHooks(script); },
                 "Loading the script");
}

}  // namespace cs
