#include "widgets/panel.h"

#include <QEvent>
#include <QStackedWidget>

#include "widgets/next_step.h"
#include "widgets/parts.h"

namespace cs {

Panel::Panel(const QString& id, const QString& title)
    : QDockWidget(title), pages_(new QStackedWidget), hint_(hintLabel("hint")) {
  setObjectName(id);
  hint_->setBackgroundRole(QPalette::Base);
  hint_->setAutoFillBackground(true);
  pages_->addWidget(hint_);
  pages_->installEventFilter(this);
  setWidget(pages_);
  // A dock behind another's tab counts as visible to Qt.
  connect(this, &QDockWidget::visibilityChanged, this, [this](bool isSeen) {
    isCovered_ = !isSeen;
    if (isStale_) invalidate();
  });
}

void Panel::reveal() {
  Q_EMIT aboutToReveal();
  show();
  raise();
  Q_EMIT revealed();
}

void Panel::revealAndFocus() {
  reveal();
  setFocus();
}

void Panel::setRelevant(bool isRelevant) {
  if (std::exchange(isRelevant_, isRelevant) != isRelevant) Q_EMIT standingChanged();
}

void Panel::setAlarmed(bool isAlarmed) {
  if (std::exchange(isAlarmed_, isAlarmed) != isAlarmed) Q_EMIT standingChanged();
}

NextStepButton* Panel::makeStepButton() {
  auto* button = new NextStepButton;
  connect(button, &NextStepButton::chosen, this, &Panel::stepRequested);
  return button;
}

void Panel::setContent(QWidget* content) { pages_->setCurrentIndex(pages_->addWidget(content)); }

void Panel::showHint(const QString& text) {
  hint_->setText(text);
  pages_->setCurrentIndex(0);
}

void Panel::showContent() { pages_->setCurrentIndex(1); }

void Panel::invalidate() {
  isStale_ = true;
  QMetaObject::invokeMethod(this, &Panel::refreshIfSeen, Qt::QueuedConnection);
}

void Panel::refreshIfSeen() {
  if (!isStale_ || !isVisible() || isCovered_) return;
  isStale_ = false;
  refresh();
}

bool Panel::eventFilter(QObject* watched, QEvent* event) {
  const bool needsRefresh =
      (event->type() == QEvent::Show && isStale_) || event->type() == QEvent::PaletteChange;
  if (watched == pages_ && needsRefresh) invalidate();
  return QDockWidget::eventFilter(watched, event);
}

}  // namespace cs
