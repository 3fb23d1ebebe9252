#include "widgets/tensor/element_bar.h"

#include <QAction>
#include <QKeyEvent>
#include <QLineEdit>
#include <QToolButton>

#include "widgets/parts.h"

namespace cs {

ElementBar::ElementBar(ShownTensor& shown, const QList<QAction*>& offers)
    : shown_(shown), readout_(plainLabel("readout")), entry_(new QLineEdit) {
  entry_->setObjectName("entry");
  entry_->hide();
  entry_->installEventFilter(this);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(6, 0, 2, 0);
  row->addWidget(readout_);
  row->addWidget(entry_, 1);
  for (QAction* offer : offers) {
    row->addWidget(offers_.emplace_back(buttonFor(offer, offer->objectName())), 0, Qt::AlignRight);
    connect(offer, &QAction::enabledChanged, this, &ElementBar::refresh);
  }
  setFixedHeight(entry_->sizeHint().height());
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

  connect(entry_, &QLineEdit::returnPressed, this, [this] {
    const std::function<void(QString)> accept = accept_;
    endQuestion();
    if (accept) accept(entry_->text());
  });
  connect(&shown, &ShownTensor::viewChanged, this, &ElementBar::endQuestion);
  connect(&shown, &ShownTensor::selectionChanged, this, &ElementBar::endQuestion);
  connect(&shown, &ShownTensor::hoverChanged, this, &ElementBar::refresh);
  refresh();
}

void ElementBar::ask(const QString& question, const QString& text, bool selectsText,
                     std::function<void(QString)> accept) {
  if (!accept_) focusBefore_ = window()->focusWidget();
  accept_ = std::move(accept);
  readout_->setText(question);
  readout_->setForegroundRole(QPalette::WindowText);
  for (QToolButton* button : offers_) button->hide();
  entry_->setText(text);
  if (selectsText) entry_->selectAll();
  entry_->show();
  entry_->setFocus();
}

void ElementBar::endQuestion() {
  accept_ = nullptr;
  if (entry_->hasFocus() && focusBefore_) focusBefore_->setFocus();
  entry_->hide();
  refresh();
}

void ElementBar::refresh() {
  if (accept_) return;
  const int64_t position = shown_.hovered() >= 0 ? shown_.hovered() : shown_.selected();
  const bool hasElement = position >= 0 && shown_.hasElements();
  readout_->setText(hasElement             ? shown_.describe(position)
                    : shown_.hasElements() ? "Point to read, double-click to edit"
                                           : "");
  readout_->setForegroundRole(hasElement ? QPalette::WindowText : QPalette::PlaceholderText);
  for (QToolButton* button : offers_) button->setVisible(button->defaultAction()->isEnabled());
}

bool ElementBar::eventFilter(QObject* watched, QEvent* event) {
  const bool isKey = event->type() == QEvent::KeyPress || event->type() == QEvent::ShortcutOverride;
  if (isKey && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
    if (event->type() == QEvent::KeyPress) endQuestion();
    event->accept();
    return true;
  }
  if (event->type() == QEvent::FocusOut && accept_) {
    const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
    if (reason == Qt::MouseFocusReason || reason == Qt::TabFocusReason) endQuestion();
  }
  return QWidget::eventFilter(watched, event);
}

}  // namespace cs
