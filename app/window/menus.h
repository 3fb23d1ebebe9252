#pragma once

#include "app/window/actions.h"

class QMainWindow;

// Each fills a menu of the main window, or a part of one.

namespace cs {

class BreakpointsPanel;
class Files;
class GraphPage;
class ModelSaver;
class ProfilePanel;
class ScriptPanel;

void addOpenActions(QMenu* menu, Actions& actions, Files& files);
void addSaveActions(QMenu* menu, Actions& actions, ModelSaver& saver);
void addHookActions(QMenu* menu, Actions& actions, Document& document, Files& files,
                    ScriptPanel& script);
void addExportAction(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addDeviceActions(QMenu* menu, Actions& actions, Document& document, ProfilePanel& profile);
void addEditActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addViewActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addGoActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addRunActions(QMenu* menu, Actions& actions, Document& document,
                   BreakpointsPanel& breakpoints);
/// Returns the submenu of things to try.
QMenu* addHelpActions(QMenu* menu, Actions& actions, QMainWindow& window, Files& files,
                      const QString& manual);

/// Keeps a plain key such as Space for the graph, so that other widgets have it too.
void confineToGraph(QAction* action, GraphPage& page);

}  // namespace cs
