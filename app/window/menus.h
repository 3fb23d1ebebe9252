#pragma once

#include "app/window/actions.h"

// Each fills one menu of the main window.

namespace cs {

class BreakpointsPanel;
class GraphPage;

void addEditActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addViewActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addGoActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page);
void addRunActions(QMenu* menu, Actions& actions, Document& document,
                   BreakpointsPanel& breakpoints);
void addExportAction(QMenu* menu, Actions& actions, Document& document, GraphPage& page);

/// Keeps a plain key such as Space for the graph, so that other widgets have it too.
void confineToGraph(QAction* action, GraphPage& page);

}  // namespace cs
