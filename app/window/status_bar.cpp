#include "app/window/status_bar.h"

#include <QProgressBar>
#include <QToolButton>

#include "app/window/flat_tab.h"
#include "app/window/panel_arrangement.h"
#include "widgets/document.h"
#include "widgets/rich_text.h"

namespace cs {
namespace {

FlatTab* makeTab(const Topic& topic, PanelArrangement& arrangement) {
  auto* tab = new FlatTab(topic.id + " topic", Qt::TopEdge);
  tab->setText(topic.title);
  const auto follow = [tab, &topic] {
    tab->setCurrent(PanelArrangement::isOpen(topic));
    tab->setAlarmed(std::ranges::any_of(topic.panels, &Panel::isAlarmed));
  };
  for (const Panel* panel : topic.panels) {
    QObject::connect(panel, &QDockWidget::visibilityChanged, tab, follow);
    QObject::connect(panel, &Panel::standingChanged, tab, follow);
  }
  QObject::connect(tab, &QAbstractButton::clicked, &arrangement,
                   [&] { arrangement.toggle(topic); });
  return tab;
}

}  // namespace

StatusBar::StatusBar(Document& document, PanelArrangement& arrangement) {
  setSizeGripEnabled(false);
  auto* progress = new QProgressBar;
  progress->setRange(0, 0);
  progress->setFixedSize(90, 12);
  auto* cancel = new QToolButton;
  cancel->setText("Cancel");
  for (QWidget* widget : std::initializer_list<QWidget*>{progress, cancel}) {
    addPermanentWidget(widget);
    widget->hide();
  }
  connect(&document, &Document::busyChanged, this, [=, this, &document] {
    const bool isBusy = !document.busyWith().isEmpty();
    showMessage(isBusy ? document.busyWith() + "…" : QString());
    progress->setVisible(isBusy);
    cancel->setVisible(isBusy);
  });
  connect(cancel, &QToolButton::clicked, &document, &Document::interrupt);
  connect(&document, &Document::remarked, this,
          [this](const QString& remark) { showMessage(remark, 8000); });
  connect(&document, &Document::modelChanged, this, [this, &document] {
    if (document.busyWith().isEmpty()) clearMessage();
  });
  connect(this, &QStatusBar::messageChanged, this, [this](const QString& message) {
    setToolTip(message.isEmpty() ? message : toToolTip(message));
  });

  for (const Topic& topic : arrangement.topics()) addPermanentWidget(makeTab(topic, arrangement));
}

}  // namespace cs
