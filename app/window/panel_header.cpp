#include "app/window/panel_header.h"

#include <QPainter>

#include "app/window/flat_tab.h"
#include "widgets/icons.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

namespace cs {

PanelHeader::PanelHeader(Panel& panel) : panel_(panel), tabs_(new QHBoxLayout) {
  setObjectName("header");
  auto* close = new QToolButton;
  close->setIcon(iconOf(Icon::Close));
  close->setIconSize({14, 14});
  close->setAutoRaise(true);
  close->setFocusPolicy(Qt::NoFocus);
  close->setToolTip("Close. The Window menu opens it again");
  connect(close, &QToolButton::clicked, &panel, &QWidget::hide);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->setSpacing(0);
  row->addLayout(tabs_);
  row->addStretch();
  row->addWidget(close);
}

void PanelHeader::setTabs(const Panels& panels) {
  while (const std::unique_ptr<QLayoutItem> item{tabs_->takeAt(0)}) delete item->widget();
  for (Panel* panel : panels) {
    auto* tab = new FlatTab(panel->objectName() + " tab", Qt::BottomEdge);
    tabs_->addWidget(tab);
    tab->setCurrent(panel == &panel_);
    const auto follow = [=, this] {
      tab->setText(panel->windowTitle());
      tab->setAlarmed(panel->isAlarmed());
      tab->setVisible(panel->isRelevant() || panel == &panel_);
    };
    follow();
    connect(panel, &QWidget::windowTitleChanged, tab, follow);
    connect(panel, &Panel::standingChanged, tab, follow);
    connect(tab, &QAbstractButton::clicked, panel, &Panel::revealAndFocus);
  }
}

void PanelHeader::paintEvent(QPaintEvent*) {
  QPainter(this).fillRect(
      0, height() - 1, width(), 1,
      blend(palette().color(QPalette::Window), Theme::of(palette()).border, 0.6));
}

}  // namespace cs
