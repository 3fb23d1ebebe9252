#include "app/window/status_bar.h"

#include <QProgressBar>
#include <QToolButton>

#include "widgets/document.h"
#include "widgets/panel.h"
#include "widgets/rich_text.h"

namespace cs {

StatusBar::StatusBar(Document& document, const std::vector<Panel*>& drawers) {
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

  for (Panel* drawer : drawers) {
    auto* button = new QToolButton;
    button->setObjectName(drawer->objectName() + " button");
    button->setText(drawer->windowTitle());
    button->setCheckable(true);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    addPermanentWidget(button);
    connect(drawer, &QWidget::windowTitleChanged, button, &QToolButton::setText);
    connect(drawer, &QDockWidget::visibilityChanged, button, &QToolButton::setChecked);
    connect(button, &QToolButton::clicked, drawer, [=](bool isOn) {
      if (!isOn) return drawer->hide();
      drawer->reveal();
      drawer->setFocus();
    });
  }
}

QWidget* StatusBar::buttonOf(const Panel& drawer) const {
  return findChild<QToolButton*>(drawer.objectName() + " button");
}

}  // namespace cs
