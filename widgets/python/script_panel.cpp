#include "widgets/python/script_panel.h"

#include <QFileInfo>
#include <QMenu>
#include <QPointer>
#include <QScrollBar>
#include <QToolBar>
#include <QToolButton>

#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/python/embedded_files.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/python/code_edit.h"
#include "widgets/python/traceback.h"
#include "widgets/question.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

QString absolute(const QString& path) {
  return path.isEmpty() ? path : QFileInfo(path).absoluteFilePath();
}

/// In dalgona's convention the class has the file's name, which need not be an identifier.
QString textOf(const EmbeddedFile& source) {
  QString text = toQt(source.text);
  if (!text.contains("class " + toQt(source.name))) return text;
  return text + "\n\n# The class is looked up by the name of this file.\nglobals()[__name__] = " +
         toQt(source.name) + '\n';
}

QLabel* makeLabel(const char* name) {
  QLabel* label = plainLabel(name);
  label->setContentsMargins(8, 2, 8, 2);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return label;
}

}  // namespace

ScriptPanel::ScriptPanel(Document& document)
    : Panel("script", "Script"),
      document_(document),
      editor_(new CodeEdit),
      templates_(new QMenu("&New Hook Script", this)),
      name_(makeLabel("name")),
      problem_(makeLabel("problem")) {
  editor_->installEventFilter(this);
  problem_->hide();
  auto* header = new QHBoxLayout;
  header->addWidget(makeToolBar());
  header->addWidget(name_, 1);
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addLayout(header);
  layout->addWidget(editor_, 1);
  layout->addWidget(problem_);
  setContent(content);
  setFocusProxy(editor_);

  connect(editor_, &CodeEdit::modificationChanged, this, &ScriptPanel::refresh);
  connect(editor_, &CodeEdit::modificationChanged, this, &ScriptPanel::draftChanged);
  connect(editor_, &CodeEdit::textChanged, this, &ScriptPanel::draftChanged);
  connect(&edited_, &ScriptFile::changed, this, &ScriptPanel::followDisk);
  connect(&attached_, &ScriptFile::changed, this, [this] { attach(attached_.path()); });
  connect(&document, &Document::hooksChanged, this, &ScriptPanel::followHooks);
  connect(&document, &Document::rulesChanged, this, &ScriptPanel::refresh);
  connect(&document, &Document::runChanged, this, &ScriptPanel::followRun);
  followHooks();
}

QToolBar* ScriptPanel::makeToolBar() {
  auto* bar = new QToolBar;
  bar->setToolButtonStyle(Qt::ToolButtonTextOnly);
  templates_->setObjectName("templates");
  templates_->setToolTipsVisible(true);
  for (const EmbeddedFile& source : hookTemplates()) {
    QAction* action = templates_->addAction(toQt(source.name) + "…");
    action->setToolTip(toQt(source.text).section('\n', 0, 0).remove('"'));
    connect(action, &QAction::triggered, this, [this, source] { chooseNewFile(source); });
  }
  const auto add = [&](const char* name, const QString& text, auto act) {
    QAction* action = bar->addAction(text, this, act);
    action->setObjectName(name);
    return action;
  };
  auto* create = new QToolButton;
  create->setText("New ▾");
  create->setToolTip("Start a script from a template");
  create->setMenu(templates_);
  hideMenuArrow(*create);
  create->setPopupMode(QToolButton::InstantPopup);
  bar->addWidget(create);
  add("open", "Open…", &ScriptPanel::chooseFile);
  save_ = add("save", "Save", &ScriptPanel::save);
  save_->setToolTip("Save the script, and attach it again if it is attached (Ctrl+S)");
  revert_ = add("revert", "Revert", [this] { load(edited_.path()); });
  bar->addSeparator();
  attach_ = add("attach", {}, &ScriptPanel::toggleAttached);
  return bar;
}

void ScriptPanel::showSource(const QString& path, int line) {
  reveal();
  edited_.check();
  if (!open(absolute(path))) return;
  editor_->markLine(line);
  editor_->setFocus();
}

bool ScriptPanel::settleEdits() {
  if (!editor_->document()->isModified()) return true;
  const int answer = askToSaveChanges(*this, edited_.path());
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

std::optional<QString> ScriptPanel::draft() const {
  if (!editor_->document()->isModified() || path().isEmpty()) return std::nullopt;
  return editor_->source();
}

bool ScriptPanel::restoreDraft(const QString& path, const QString& text) {
  if (!settleEdits()) return false;
  reveal();
  edited_.watch(path);
  editor_->setPlainText(text);
  editor_->document()->setModified(true);
  refresh();
  return true;
}

bool ScriptPanel::open(const QString& path) {
  return path == edited_.path() || (settleEdits() && load(path));
}

bool ScriptPanel::load(const QString& path) try {
  const QString text = ScriptFile::read(path);
  const bool isSameFile = path == edited_.path();
  const int position = isSameFile ? editor_->textCursor().position() : 0;
  const int scrolled = isSameFile ? editor_->verticalScrollBar()->value() : 0;
  edited_.watch(QString(path));
  editor_->setPlainText(text);
  editor_->setExtraSelections({});
  QTextCursor cursor = editor_->textCursor();
  cursor.setPosition(std::min(position, editor_->document()->characterCount() - 1));
  editor_->setTextCursor(cursor);
  editor_->verticalScrollBar()->setValue(scrolled);
  problem_->hide();
  refresh();
  return true;
} catch (const Error& error) {
  showProblem(toQt(error.what()));
  return false;
}

bool ScriptPanel::save() try {
  if (edited_.path().isEmpty()) return false;
  ScriptFile::write(edited_.path(), editor_->source());
  editor_->document()->setModified(false);
  edited_.watch(QString(edited_.path()));
  problem_->hide();
  attached_.check();
  return true;
} catch (const Error& error) {
  showProblem(toQt(error.what()));
  return false;
}

void ScriptPanel::chooseFile() {
  askWhatToOpen(*window(), "Open Script", kScriptFiles,
                [this](const QString& path) { open(path); });
}

void ScriptPanel::chooseNewFile(const EmbeddedFile& source) {
  if (!settleEdits()) return;
  askWhereToSave(*window(), "New Script", toQt(source.name) + ".py", {kScriptFiles},
                 [this, source](const QString& path) { create(path, source); });
}

void ScriptPanel::create(const QString& path, const EmbeddedFile& source) try {
  reveal();
  editor_->setFocus();
  requireExtension(path.toStdString(), {".py"});
  ScriptFile::write(path, textOf(source));
  if (load(path)) attach(path);
} catch (const Error& error) {
  showProblem(toQt(error.what()));
}

void ScriptPanel::toggleAttached() {
  if (isAttached()) return attach({});
  if (!editor_->document()->isModified() || save()) attach(edited_.path());
}

void ScriptPanel::attach(const QString& path) {
  // A script that is being worked on often fails, so the reason stays beside it.
  const auto problem = std::make_shared<QString>();
  document_.post(
      [problem, path = path.toStdString()](Session& session) {
        try {
          session.attachHooks(path);
        } catch (const Error& error) {
          *problem = toQt(error.what());
        }
      },
      "Loading the script",
      [problem, panel = QPointer(this)] {
        if (!panel) return;
        if (!problem->isEmpty()) return panel->showProblem(*problem);
        if (!panel->editor_->document()->isModified()) panel->problem_->hide();
      });
}

void ScriptPanel::followHooks() {
  const QString path = absolute(toQt(document_.state().hooksPath));
  attached_.watch(path);
  edited_.check();
  if (!path.isEmpty() && path != edited_.path() && !editor_->document()->isModified()) load(path);
  refresh();
}

void ScriptPanel::followDisk() {
  if (editor_->document()->isModified()) {
    showProblem("Another program has changed the file. Save overwrites that; Revert loads it.");
  } else {
    load(edited_.path());
  }
}

void ScriptPanel::followRun() {
  const Stop& stop = document_.state().run.stop;
  const std::string error = stop.reason == Stop::Reason::Error ? stop.message : std::string();
  if (std::exchange(runError_, error) == error) return;
  if (error.empty()) return problem_->hide();
  if (!framesIn(toQt(error)).empty()) showProblem(toQt(error));
}

bool ScriptPanel::isAttached() const {
  return !edited_.path().isEmpty() && edited_.path() == attached_.path();
}

void ScriptPanel::showProblem(const QString& message) {
  int line = 0;
  for (const TracebackFrame& frame : framesIn(message)) {
    if (frame.path == edited_.path()) line = frame.line;
  }
  const QString cause = message.section('\n', -1).left(1000);
  problem_->setText(line > 0 ? QString("Line %1: %2").arg(line).arg(cause) : cause);
  problem_->show();
  if (line > 0 && !editor_->document()->isModified()) editor_->markLine(line);
}

void ScriptPanel::refresh() {
  const bool hasFile = !edited_.path().isEmpty();
  const bool isModified = editor_->document()->isModified();
  editor_->setReadOnly(!hasFile);
  editor_->setPlaceholderText(
      hasFile ? QString() : "Start a hook script from a template with New, or open one.");
  save_->setEnabled(isModified);
  revert_->setEnabled(isModified);
  const bool holdsRules = hasFile && edited_.path() == toQt(document_.state().rulesPath);
  attach_->setEnabled(hasFile);
  attach_->setText(isAttached() ? "Detach" : "Attach");

  QStringList parts;
  if (hasFile) parts << QFileInfo(edited_.path()).fileName() + (isModified ? "*" : "");
  if (isAttached()) {
    parts << "attached: its hooks fire in each run (F5)";
  } else if (holdsRules) {
    parts << "its rules are in the Passes panel, and follow each save";
  } else if (!attached_.path().isEmpty()) {
    parts << QString("%1 is attached").arg(QFileInfo(attached_.path()).fileName());
  } else if (hasFile) {
    parts << "not attached";
  }
  name_->setText(parts.join(" · "));
  name_->setToolTip(toToolTip(edited_.path()));
  QPalette colours;
  colours.setColor(QPalette::WindowText, Theme::of(palette()).error);
  problem_->setPalette(colours);
}

bool ScriptPanel::eventFilter(QObject* watched, QEvent* event) {
  // In the editor, the key that would save the model saves the script.
  const bool isKey = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
  if (watched != editor_ || !isKey || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Save))
    return Panel::eventFilter(watched, event);
  event->accept();
  if (event->type() == QEvent::KeyPress) save();
  return true;
}

}  // namespace cs
