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
  const auto add = [&](ActionId id, Icon icon, const char* word) {
    actions[id]->setIcon(iconOf(icon));
    actions[id]->setIconText(word);
    addAction(actions[id]);
  };
  add(ActionId::Open, Icon::Open, "Open");
  add(ActionId::Save, Icon::Save, "Save");
  addSeparator();
  add(ActionId::Run, Icon::Run, "Run");
  add(ActionId::Pause, Icon::Pause, "Pause");
  add(ActionId::Stop, Icon::Stop, "Stop");
  add(ActionId::Restart, Icon::Restart, "Restart");
  addSeparator();
  add(ActionId::StepBack, Icon::StepBack, "Back");
  add(ActionId::StepOver, Icon::StepOver, "Step");
  add(ActionId::StepInto, Icon::StepInto, "Into");
  add(ActionId::StepOut, Icon::StepOut, "Out");
  addSeparator();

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
