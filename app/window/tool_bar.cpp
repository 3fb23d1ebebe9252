#include "app/window/tool_bar.h"

#include <QBoxLayout>
#include <QLabel>

#include "app/window/actions.h"
#include "widgets/icons.h"

namespace cs {

ToolBar::ToolBar(const Actions& actions, QWidget* colours, QWidget* find) : QToolBar("Tools") {
  setObjectName("tools");
  setMovable(false);
  toggleViewAction()->setVisible(false);
  setIconSize({16, 16});
  actions["Open"]->setIcon(iconOf(Icon::Open));
  actions["Save"]->setIcon(iconOf(Icon::Save));
  for (const QStringList& group : {QStringList{"Open", "Save"},
                                   {"Run", "Pause", "Stop", "Restart"},
                                   {"Step Back", "Step Over", "Step Into", "Step Out"}}) {
    for (const QString& name : group) {
      actions[name]->setIconText(name == "Step Over" ? "Step" : name.section(' ', -1));
      addAction(actions[name]);
    }
    addSeparator();
  }

  auto* rest = new QWidget;
  rest->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* row = new QHBoxLayout(rest);
  row->setContentsMargins(6, 0, 2, 0);
  row->addWidget(new QLabel("Colour by"));
  row->addWidget(colours);
  row->addStretch(1);
  row->addWidget(find, 100);
  find->setMaximumWidth(344);
  addWidget(rest);
}

void ToolBar::resizeEvent(QResizeEvent* event) {
  constexpr int kRoomForWords = 1100;
  setToolButtonStyle(width() < kRoomForWords ? Qt::ToolButtonIconOnly
                                             : Qt::ToolButtonTextBesideIcon);
  QToolBar::resizeEvent(event);
}

}  // namespace cs
