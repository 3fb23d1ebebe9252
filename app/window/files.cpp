#include "app/window/files.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QSettings>
#include <QTimer>

#include "app/window/actions.h"
#include "core/format/model_file.h"
#include "core/ops/save_notices.h"
#include "core/workspace/workspace_file.h"
#include "widgets/banner.h"
#include "widgets/save_dialog.h"
#include "widgets/text.h"

namespace cs {
namespace {

constexpr auto kRecentKey = "recentFiles";

void remember(const QString& path) {
  constexpr int kMostRecent = 10;
  QSettings settings;
  QStringList recent = settings.value(kRecentKey).toStringList();
  recent.prepend(QFileInfo(path).absoluteFilePath());
  recent.removeDuplicates();
  settings.setValue(kRecentKey, recent.mid(0, kMostRecent));
}

int ask(QWidget& parent, const QString& title, const QString& text,
        QMessageBox::StandardButtons buttons, QMessageBox::StandardButton usual) {
  constexpr int kMostShown = 1500;
  QMessageBox box(QMessageBox::Question, title, text, buttons, &parent);
  if (text.size() > kMostShown) {
    box.setText(text.left(kMostShown) + "\n\n… There is more in the details.");
    box.setDetailedText(text);
  }
  box.setTextFormat(Qt::PlainText);
  box.setDefaultButton(usual);
  return box.exec();
}

QString listOf(const std::vector<std::string>& lines) {
  QStringList list;
  for (const std::string& line : lines) list.append(toSentence(printable(line)));
  return list.join('\n');
}

}  // namespace

Files::Files(Document& document, QWidget& window, Banner& banner, QString resources)
    : QObject(&window),
      document_(document),
      window_(window),
      banner_(banner),
      resources_(std::move(resources)) {
  // Writing takes a moment, and replacing a file ends the watch on it, so the folder is watched
  // too.
  auto* quiet = new QTimer(this);
  quiet->setSingleShot(true);
  quiet->setInterval(200);
  connect(&watcher_, &QFileSystemWatcher::fileChanged, quiet, qOverload<>(&QTimer::start));
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, quiet, qOverload<>(&QTimer::start));
  connect(quiet, &QTimer::timeout, this, &Files::noticeChange);
  connect(&document, &Document::modelChanged, this, [this] {
    if (document_.state().versions.size() == 1) adoptFile();
  });
}

void Files::addTo(QMenu* menu, Actions& actions) {
  const auto choose = [this](const QString& title, const QString& filter,
                             const std::function<void(const QString&)>& use) {
    return [=, this] {
      const QString chosen =
          QFileDialog::getOpenFileName(&window_, title, folder(), filter + ";;All files (*)");
      if (!chosen.isEmpty()) use(chosen);
    };
  };
  actions.add(
      menu, "&Open…", QKeySequence::Open,
      choose("Open",
             "Models and workspaces (*.circle *.tflite *.task *.circlescope *.c *.cc *.cpp *.h)",
             [this](const QString& path) { open(path); }),
      Actions::always);
  QMenu* recent = menu->addMenu("Open &Recent");
  recent->setObjectName("recent");
  connect(recent, &QMenu::aboutToShow, this, [=, this] { fillRecent(recent); });
  QMenu* examples = menu->addMenu("Open E&xample");
  for (const QString& name : QDir(resources_ + "/examples").entryList({"*.circle", "*.tflite"}))
    examples->addAction(name, this, [=, this] { openExample(name); });
  actions.add(menu, "Re&load", Qt::CTRL | Qt::Key_R, [this] { reload(); });
  menu->addSeparator();
  actions.add(menu, "&Save", QKeySequence::Save, [this] { save(false); });
  actions.add(menu, "Save &As…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, [this] { save(true); });
  actions.add(menu, "Save &Workspace…", {}, [this] { saveWorkspace(); });
  menu->addSeparator();
  actions.add(menu, "Attach &Hooks…", Qt::CTRL | Qt::Key_H,
              choose("Attach Hooks", "Python scripts (*.py)",
                     [this](const QString& path) { attachHooks(path); }));
  actions.add(
      menu, "&Detach Hooks", {}, [this] { attachHooks({}); },
      [this] { return !document_.state().hooksPath.empty(); });
}

QString Files::path() const { return toQt(containingFile(document_.state().path)); }

QString Files::folder() const {
  return path().isEmpty() || path().startsWith(resources_) ? QDir::currentPath()
                                                           : QFileInfo(path()).absolutePath();
}

void Files::fillRecent(QMenu* menu) {
  menu->clear();
  for (const QString& path : QSettings().value(kRecentKey).toStringList())
    menu->addAction(QString(path).replace('&', "&&"), this, [=, this] { open(path); });
  if (menu->isEmpty()) menu->addAction("None yet")->setEnabled(false);
}

void Files::open(const QString& path, const Workspace::Command& prepare) {
  settleEdits([=, this] {
    path.endsWith(toQt(kWorkspaceExtension)) ? openWorkspace(path, prepare)
                                             : openModel(path, prepare);
  });
}

void Files::openExample(const QString& name, const Workspace::Command& prepare) {
  const QString examples = resources_ + "/examples/";
  open(examples + name, [=](Session& session) {
    session.setInputs({.sources = {(examples + "samples/digit_3.npy").toStdString()}});
    if (prepare) prepare(session);
  });
}

void Files::openDropped(const QString& path) {
  const QString suffix = QFileInfo(path).suffix().toLower();
  const bool isModel =
      QStringList{"circle", "tflite", "lite", "task", "circlescope", "c", "cc", "cpp", "h"}
          .contains(suffix);
  if (isModel || !document_.facts()) return open(path);
  if (suffix == "py") {
    const QString question = "Run " + QFileInfo(path).fileName() + " as a hook script?";
    if (ask(window_, "Attach Hooks", question, QMessageBox::Yes | QMessageBox::No,
            QMessageBox::No) == QMessageBox::Yes)
      attachHooks(path);
    return;
  }
  document_.post(
      [file = path.toStdString()](Session& session) { session.setInputs({.sources = {file}}); },
      "Reading the input");
}

void Files::openModel(const QString& path, const Workspace::Command& prepare) {
  document_.post(
      [file = path.toStdString(), prepare](Session& session) {
        session.open(file);
        if (prepare) prepare(session);
      },
      "Opening " + QFileInfo(path).fileName(),
      [=, this] {
        if (document_.state().path != path.toStdString() || path.startsWith(resources_)) return;
        remember(path);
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
      ask(window_, "Open Workspace",
          "This workspace has Python code, which can do anything that you can:\n\n" +
              toQt(join(python, "\n")) + "\n\nRun it?",
          QMessageBox::Yes | QMessageBox::No, QMessageBox::No) == QMessageBox::Yes;
  const auto failures = std::make_shared<std::vector<std::string>>();
  document_.post(
      [=](Session& session) {
        *failures = cs::openWorkspace(session, file, runsPython);
        if (prepare) prepare(session);
      },
      "Opening the workspace",
      [=, this] {
        remember(path);
        if (!failures->empty()) banner_.tell(Banner::Tone::Error, listOf(*failures));
      });
}

void Files::reload() {
  if (document_.state().isModified() && ask(window_, "Reload", "Discard your changes to the model?",
                                            QMessageBox::Discard | QMessageBox::Cancel,
                                            QMessageBox::Cancel) != QMessageBox::Discard) {
    return;
  }
  document_.post([](Session& session) { session.reload(); }, "Reloading");
}

void Files::settleEdits(const std::function<void()>& proceed) {
  if (!document_.state().isModified()) return proceed();
  const int answer =
      ask(window_, "Unsaved Changes", "Save the changes to " + QFileInfo(path()).fileName() + "?",
          QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (answer == QMessageBox::Save) save(false, proceed);
  if (answer == QMessageBox::Discard) proceed();
}

void Files::save(bool asksWhere, const std::function<void()>& afterwards) {
  const FactsPtr facts = document_.facts();
  const QString format = toQt(nameOf(facts->model().format));
  const QFileInfo file(path());
  QString target = path();
  const bool isModelFile = QStringList{"circle", "tflite"}.contains(file.suffix().toLower()) &&
                           path() == toQt(document_.state().path);
  if (asksWhere || !isModelFile || target.startsWith(resources_)) {
    QStringList filters{"Circle model (*.circle)", "TFLite model (*.tflite)"};
    if (format == "tflite") filters.swapItemsAt(0, 1);
    target = askWhereToSave(window_, "Save As",
                            folder() + "/" + file.completeBaseName() + "." + format, filters);
    if (target.isEmpty()) return;
  }
  const auto write = [=, this](std::vector<std::string> notices) {
    const QFileInfo old(target);
    if (!asksWhere && target == watched_ && old.exists() && old.lastModified() != ownTime_)
      notices.emplace_back(
          "the file has changed on disk since it was opened, and would be overwritten");
    if (!notices.empty() &&
        ask(window_, "Save", listOf(notices) + "\n\nSave anyway?",
            QMessageBox::Save | QMessageBox::Cancel, QMessageBox::Cancel) != QMessageBox::Save) {
      return;
    }
    const auto isSaved = std::make_shared<bool>(false);
    document_.post(
        [=](Session& session) {
          session.save(target.toStdString());
          *isSaved = true;
        },
        "Saving",
        [=, this] {
          if (!*isSaved) return;
          adoptFile();
          banner_.hide();
          remember(target);
          Q_EMIT document_.remarked("Saved " + target);
          if (afterwards) afterwards();
        });
  };
  document_.query(this, [=](Session&) {
    return [write, notices = saveNotices(facts->model(), target.toStdString())] { write(notices); };
  });
}

void Files::saveWorkspace() {
  if (document_.state().isModified()) {
    return banner_.tell(Banner::Tone::Notice,
                        "A workspace refers to the model's file, so save the model first.", "Save",
                        [this] { save(false, [this] { saveWorkspace(); }); });
  }
  const QString target = askWhereToSave(
      window_, "Save Workspace",
      folder() + "/" + QFileInfo(path()).completeBaseName() + toQt(kWorkspaceExtension),
      {"Workspace (*.circlescope)"});
  if (target.isEmpty()) return;
  document_.query(this, [=, this](Session& session) {
    writeWorkspaceFile(session.state(), target.toStdString());
    return [=, this] {
      remember(target);
      Q_EMIT document_.remarked("Saved " + target);
    };
  });
}

void Files::attachHooks(const QString& path) {
  document_.post([script = path.toStdString()](Session& session) { session.attachHooks(script); },
                 "Loading the script");
}

void Files::adoptFile() {
  watch();
  ownTime_ = knownTime_;
}

void Files::watch() {
  if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.isEmpty())
    watcher_.removePaths(watched);
  watched_ = path();
  const QFileInfo file(watched_);
  knownTime_ = file.lastModified();
  if (file.exists()) watcher_.addPaths({watched_, file.absolutePath()});
}

void Files::noticeChange() {
  // Behind any save of our own that is under way.
  document_.post([](Session&) {}, {},
                 [this] {
                   const QFileInfo file(watched_);
                   if (!file.exists() || file.lastModified() == knownTime_) return;
                   watch();
                   banner_.tell(Banner::Tone::Notice, file.fileName() + " has changed on disk.",
                                "Reload", [this] { reload(); });
                 });
}

}  // namespace cs
