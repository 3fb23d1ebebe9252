#include "widgets/parts.h"

#include <QMenu>
#include <QPushButton>

namespace cs {

QPushButton* menuButton(const QString& text, const QList<QAction*>& actions) {
  auto* button = new QPushButton(text);
  auto* menu = new QMenu(button);
  menu->addActions(actions);
  button->setMenu(menu);
  return button;
}

QWidget* invitationTo(const char* name, const QString& text, const QList<QAction*>& actions) {
  auto* page = new QWidget;
  page->setBackgroundRole(QPalette::Base);
  page->setAutoFillBackground(true);
  QLabel* purpose = hintLabel(name);
  purpose->setText(text);
  auto* row = new QHBoxLayout;
  row->setSpacing(6);
  row->setAlignment(Qt::AlignCenter);
  QVBoxLayout* column = columnIn(page);
  column->addStretch();
  column->addWidget(purpose);
  column->addLayout(row);
  column->addStretch();
  for (QAction* action : actions) {
    QToolButton* button = buttonFor(action);
    row->addWidget(button);
    button->setVisible(action->isEnabled());
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
  }
  return page;
}

}  // namespace cs
