#include "widgets/banner.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

#include "widgets/icons.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

namespace cs {

Banner::Banner(const char* name)
    : message_(plainLabel(name)), button_(new QPushButton), alternative_(new QPushButton) {
  message_->setWordWrap(true);
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* close = new QToolButton;
  close->setIcon(iconOf(Icon::Close));
  close->setAutoRaise(true);
  close->setToolTip("Close");
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(12, 5, 4, 5);
  layout->addWidget(message_, 1);
  layout->addWidget(button_);
  layout->addWidget(alternative_);
  layout->addWidget(close);
  connect(close, &QToolButton::clicked, this, &QWidget::hide);
  connect(button_, &QPushButton::clicked, this, [this] {
    hide();
    std::exchange(action_, {})();
  });
  connect(alternative_, &QPushButton::clicked, this, [this] {
    hide();
    std::exchange(alternativeAction_, {})();
  });
  hide();
}

void Banner::tell(Tone tone, const QString& message, const QString& button,
                  std::function<void()> action) {
  constexpr int kMostLines = 3;
  constexpr int kLongestLine = 400;
  QStringList lines = message.split('\n', Qt::SkipEmptyParts);
  if (lines.size() > kMostLines) lines = QStringList{lines.first() + " …", lines.last()};
  for (QString& line : lines) {
    if (line.size() > kLongestLine)
      line = line.left(kLongestLine / 2) + " … " + line.right(kLongestLine / 2);
  }
  tone_ = tone;
  message_->setText(lines.join('\n'));
  message_->setToolTip(message_->text() == message.trimmed()
                           ? ""
                           : "<pre>" + message.left(4000).toHtmlEscaped() + "</pre>");
  action_ = std::move(action);
  button_->setText(button);
  button_->setVisible(action_ != nullptr);
  alternative_->hide();
  show();
  update();
}

void Banner::addAlternative(const QString& button, std::function<void()> action) {
  alternativeAction_ = std::move(action);
  alternative_->setText(button);
  alternative_->show();
}

void Banner::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  const QColor colour = tone_ == Tone::Error ? theme.error : theme.current;
  QPainter painter(this);
  painter.fillRect(rect(), blend(theme.card, colour, 0.14));
  painter.fillRect(0, 0, 4, height(), colour);
}

}  // namespace cs
