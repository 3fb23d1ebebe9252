#include <QActionGroup>
#include <QSettings>

#include "app/window/menus.h"
#include "widgets/graph/graph_page.h"

namespace cs {
namespace {

/// A switch that is remembered, and applied at once.
void addSetting(QMenu* menu, Actions& actions, const QString& text, const QString& key, bool usual,
                const std::function<void(bool)>& apply) {
  const bool isOn = QSettings().value(key, usual).toBool();
  apply(isOn);
  actions.addSwitch(menu, text, isOn, [=](bool now) {
    QSettings().setValue(key, now);
    apply(now);
  });
}

void addThemes(QMenu* menu, Actions& actions) {
  const int saved = std::clamp(QSettings().value("theme").toInt(), 0, 2);
  applyTheme(static_cast<ThemeChoice>(saved));
  auto* group = new QActionGroup(menu);
  for (int theme = 0; const char* text : {"As the &System", "&Light", "&Dark"}) {
    group->addAction(actions.addSwitch(menu, text, theme == saved, [theme](bool) {
      QSettings().setValue("theme", theme);
      applyTheme(static_cast<ThemeChoice>(theme));
    }));
    ++theme;
  }
}

void foldAtSelection(Document& document, DiagramSource& source, bool folds) {
  const NodeRef node = document.selection().node();
  if (!source.shows(document.facts(), node.graph)) return;
  const Diagram& diagram = *source.diagram();
  const int32_t folded = diagram.itemOf(node.node).group;
  const int32_t around = folded != 0
                             ? diagram.outline->groups()[folded].parent
                             : diagram.outline->cards()[diagram.outline->cardOf(node.node)].group;
  if (const int32_t group = folds ? around : folded; group != 0) source.setFolded(group, folds);
}

}  // namespace

void confineToGraph(QAction* action, GraphPage& page) {
  action->setShortcutContext(Qt::WidgetShortcut);
  page.view().addAction(action);
}

void addViewActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page) {
  GraphView& view = page.view();
  DiagramSource& source = view.source();
  actions.add(menu, "Zoom &In", Qt::CTRL | Qt::Key_Plus, [&] { view.zoomBy(1.25); })
      ->setShortcuts({Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal});
  actions.add(menu, "Zoom &Out", Qt::CTRL | Qt::Key_Minus, [&] { view.zoomBy(0.8); });
  actions.add(menu, "&Actual Size", Qt::CTRL | Qt::Key_0,
              [&] { view.moveCamera(view.camera().centre, 1); });
  confineToGraph(actions.add(ActionId::Fit, menu, "&Fit", Qt::Key_Space, [&] { view.fit(); }),
                 page);
  menu->addSeparator();

  const auto hasOperator = [&] { return !document.selection().nodes.empty(); };
  actions.add(
      ActionId::FoldGroup, menu, "Fold &Group", Qt::CTRL | Qt::Key_BracketLeft,
      [&] { foldAtSelection(document, source, true); }, hasOperator);
  actions.add(
      ActionId::UnfoldGroup, menu, "&Unfold Group", Qt::CTRL | Qt::Key_BracketRight,
      [&] { foldAtSelection(document, source, false); }, hasOperator);
  actions.add(menu, "Fold All", Qt::CTRL | Qt::ALT | Qt::Key_BracketLeft,
              [&] { source.setAllFolded(true); });
  actions.add(menu, "Unfold All", Qt::CTRL | Qt::ALT | Qt::Key_BracketRight,
              [&] { source.setAllFolded(false); });
  menu->addSeparator();

  const auto restyle = [&source](void (*change)(DiagramStyle&, bool)) {
    return [&source, change](bool isOn) {
      DiagramStyle style = source.style();
      change(style, isOn);
      source.setStyle(style);
    };
  };
  addSetting(menu, actions, "&Left to Right", "leftToRight", false,
             restyle([](DiagramStyle& style, bool isOn) {
               style.flow = isOn ? Flow::Right : Flow::Down;
             }));
  addSetting(menu, actions, "Show &Names", "showNames", false,
             restyle([](DiagramStyle& style, bool isOn) { style.showsNames = isOn; }));
  addSetting(menu, actions, "Show O&ptions", "showOptions", false,
             restyle([](DiagramStyle& style, bool isOn) { style.showsOptions = isOn; }));
  addSetting(menu, actions, "Show &Minimap", "showMinimap", true,
             [&](bool isOn) { view.setMinimapShown(isOn); });
  addThemes(menu->addMenu("&Theme"), actions);
}

}  // namespace cs
