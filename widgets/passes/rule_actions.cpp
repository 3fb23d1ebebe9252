#include "widgets/passes/rule_actions.h"

#include <QFileInfo>

#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/passes/pattern_writer.h"
#include "widgets/document.h"
#include "widgets/file_dialogs.h"
#include "widgets/parts.h"
#include "widgets/text.h"

namespace cs {

RuleActions::RuleActions(Document& document, QWidget& panel)
    : QObject(&panel),
      load(makeAction(this, "&Load Rules…", "Run a Python file, and list its rules as passes",
                      [this] {
                        askWhatToOpen(*panel_.window(), "Load Rules", kScriptFiles,
                                      [this](const QString& path) { loadFile(path); });
                      })),
      write(makeAction(this, "&Write a Rule from Selection…",
                       "Start a Python rule whose pattern matches the selected operators",
                       [this] { writeFromSelection(); })),
      open(makeAction(this, "&Edit Rules", "Open their file in the Script panel",
                      [this] { Q_EMIT sourceRequested(file_.path(), 1); })),
      unload(makeAction(this, "&Unload Rules", {}, [this] { loadFile({}); })),
      document_(document),
      panel_(panel) {
  write->setObjectName("writeRule");
  connect(&file_, &ScriptFile::changed, this, [this] { loadFile(file_.path()); });
  connect(&document, &Document::rulesChanged, this, &RuleActions::update);
  connect(&document, &Document::selectionChanged, this, &RuleActions::update);
  update();
}

void RuleActions::update() {
  const QString path = toQt(document_.state().rulesPath);
  load->setEnabled(document_.facts() != nullptr);
  write->setEnabled(!document_.selection().nodes.empty());
  for (QAction* action : {open, unload}) action->setEnabled(!path.isEmpty());
  if (path == file_.path()) return;
  file_.watch(path);
  if (!path.isEmpty()) Q_EMIT otherFileLoaded();
}

void RuleActions::loadFile(const QString& path) {
  document_.post(
      [file = path.toStdString()](Session& session) {
        try {
          session.loadRules(file);
        } catch (const Error&) {
          // The state has the reason, which the panel shows until the file is mended.
          if (session.state().rulesProblem.empty()) throw;
        }
      },
      "Loading the rules");
}

void RuleActions::writeFromSelection() {
  if (!file_.path().isEmpty()) return appendStub(file_.path());
  askWhereToSave(*panel_.window(), "New File of Rules", "rules.py", {kScriptFiles},
                 [this](const QString& path) { appendStub(path); });
}

void RuleActions::appendStub(const QString& path) try {
  requireExtension(path.toStdString(), {".py"});
  const bool isLoaded = path == file_.path() && QFileInfo::exists(path);
  const QString earlier =
      (isLoaded ? ScriptFile::read(path).trimmed() : "import circlescope as cs") + "\n\n\n";
  const Selection& selection = document_.selection();
  const QString text = earlier + toQt(ruleStubFor(document_.facts()->model(), selection.graph,
                                                  selection.nodes, earlier.toStdString()));
  ScriptFile::write(path, text);
  isLoaded ? file_.check() : loadFile(path);
  Q_EMIT sourceRequested(path, static_cast<int>(text.count('\n')));
} catch (const Error& error) {
  Q_EMIT document_.failed(toSentence(error.what()));
}

}  // namespace cs
