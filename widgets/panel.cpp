#include "widgets/panel.h"

#include <QEvent>
#include <QLabel>
#include <QStackedWidget>

namespace cs {

Panel::Panel(const QString& id, const QString& title)
    : QDockWidget(title), pages_(new QStackedWidget), hint_(new QLabel) {
  setObjectName(id);
  hint_->setObjectName("hint");
  hint_->setTextFormat(Qt::PlainText);
  hint_->setAlignment(Qt::AlignCenter);
  hint_->setWordWrap(true);
  hint_->setMargin(12);
  hint_->setForegroundRole(QPalette::PlaceholderText);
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
  show();
  raise();
  Q_EMIT revealed();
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
