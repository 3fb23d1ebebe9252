#include <QFileInfo>

#include "app/window/files.h"
#include "app/window/menus.h"
#include "app/window/model_saver.h"
#include "app/window/recent_files.h"
#include "core/workspace/session_commands.h"
#include "widgets/graph/export.h"
#include "widgets/graph/graph_page.h"
#include "widgets/python/script_panel.h"
#include "widgets/text.h"

namespace cs {
namespace {

/// Asks for a file, and hands it to `files`.
std::function<void()> choosing(QMenu* menu, Files& files, const QString& title,
                               const QString& filter, void (Files::*use)(const QString&)) {
  return [=, &files] {
    askWhatToOpen(*menu->parentWidget()->window(), title, filter,
                  [use, &files](const QString& path) { (files.*use)(path); });
  };
}

}  // namespace

void addOpenActions(QMenu* menu, Actions& actions, Files& files) {
  actions.add(ActionId::Open, menu, "&Open…", QKeySequence::Open,
              choosing(menu, files, "Open", Files::modelFilter(), &Files::open), Actions::always);
  const auto openLayers = [menu, &files] {
    askForFolder(*menu->parentWidget()->window(), "Open TICO's Layers",
                 [&files](const QString& path) { files.open(path); });
  };
  actions.add(menu, "Open Folder of La&yers…", {}, openLayers, Actions::always);
  listRecentFiles(menu->addMenu("Open &Recent"), [&](const QString& path) { files.open(path); });
  QMenu* examples = menu->addMenu("Open E&xample");
  for (const QString& name : files.examples())
    examples->addAction(name, &files, [name, &files] { files.openExample(name); });
  actions.add(menu, "Open &Input…", Qt::CTRL | Qt::Key_I,
              choosing(menu, files, "Open Input", kTensorFiles, &Files::openInput));
}

void addSaveActions(QMenu* menu, Actions& actions, ModelSaver& saver) {
  actions.add(menu, "Re&load", Qt::CTRL | Qt::Key_R, [&] { saver.reload(); });
  menu->addSeparator();
  actions.add(ActionId::Save, menu, "&Save", QKeySequence::Save, [&] { saver.save(); });
  actions.add(menu, "Save &As…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, [&] { saver.saveAs(); });
  actions.addSwitch(menu, "Save with Ori&gin Tables", ModelSaver::keepsOrigins(),
                    &ModelSaver::setKeepsOrigins);
  actions.add(menu, "Save &Workspace…", {}, [&] { saver.saveWorkspace(); });
}

void addHookActions(QMenu* menu, Actions& actions, Document& document, Files& files,
                    ScriptPanel& script) {
  menu->addMenu(script.templates());
  actions.add(menu, "Attach &Hooks…", Qt::CTRL | Qt::Key_H,
              choosing(menu, files, "Attach Hooks", kScriptFiles, &Files::attachHooks));
  actions.add(
      menu, "&Detach Hooks", {}, [&] { files.attachHooks({}); },
      [&] { return !document.state().hooksPath.empty(); });
}

void addExportAction(QMenu* menu, Actions& actions, Document& document, GraphPage& page) {
  const auto exportTo = [&, job = std::make_shared<LatestJob>()](const QString& path) {
    const DiagramPtr diagram = page.view().source().diagram();
    if (!diagram) return;
    Marks marks;
    marks.colouring = page.view().marks().colouring;
    marks.isLit = page.view().marks().isLit;
    Q_EMIT document.remarked("Exporting…");
    job->start(
        [=, theme = Theme::of(page.palette()), state = document.state()](const std::stop_token&) {
          requireNotOpen(state, {path.toStdString()});
          exportDiagram(*diagram, marks, theme, path.toStdString());
          return "Exported " + path;
        },
        [&](const QString& remark) { Q_EMIT document.remarked(remark); },
        [&](const QString& message) { Q_EMIT document.failed(message); });
  };
  actions.add(menu, "&Export Picture…", Qt::CTRL | Qt::Key_E, [&, exportTo] {
    askWhereToSave(page, "Export Picture",
                   QFileInfo(toQt(document.state().path)).completeBaseName() + ".png",
                   {"PNG image (*.png)", "SVG drawing (*.svg)", "PDF document (*.pdf)"}, exportTo);
  });
}

}  // namespace cs
