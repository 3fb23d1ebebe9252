#include "widgets/parts.h"

#include <QApplication>
#include <QMenu>
#include <QPointer>
#include <QProxyStyle>
#include <QPushButton>
#include <QStyleOption>
#include <QTabBar>

namespace cs {
namespace {

/// A style sheet would do too, but keeps the palette that it first saw.
class ArrowlessStyle : public QProxyStyle {
 public:
  ArrowlessStyle() : QProxyStyle("Fusion") {}

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                          QPainter* painter, const QWidget* widget) const override {
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
    if (!button) return QProxyStyle::drawComplexControl(control, option, painter, widget);
    QStyleOptionToolButton plain = *button;
    plain.features.setFlag(QStyleOptionToolButton::HasMenu, false);
    QProxyStyle::drawComplexControl(control, &plain, painter, widget);
  }
};

}  // namespace

void setUpTabs(QTabBar& tabs, const char* name, std::initializer_list<const char*> titles) {
  tabs.setObjectName(name);
  tabs.setDocumentMode(true);
  tabs.setDrawBase(false);
  tabs.setExpanding(false);
  for (const char* title : titles) tabs.addTab(title);
}

QHBoxLayout* headlineOf(QWidget* text, std::initializer_list<QWidget*> buttons) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins(0, 2, 4, 2);
  row->addWidget(text, 1);
  for (QWidget* button : buttons) row->addWidget(button, 0, Qt::AlignTop);
  return row;
}

void hideMenuArrow(QToolButton& button) {
  static QPointer<QStyle> style;
  if (!style) (style = new ArrowlessStyle)->setParent(qApp);
  button.setStyle(style);
}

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
