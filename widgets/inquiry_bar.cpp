#include "widgets/inquiry_bar.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

namespace cs {

InquiryBar::InquiryBar(const QString& name) : bar_(new QProgressBar), ticker_(new QTimer(this)) {
  bar_->setObjectName(name);
  bar_->setFormat("%v of %m records");
  auto* cancel = new QPushButton("Cancel");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(6, 0, 4, 2);
  row->addWidget(bar_, 1);
  row->addWidget(cancel);
  connect(cancel, &QPushButton::clicked, this, [this] {
    if (progress_) progress_->stop.request_stop();
  });
  ticker_->setInterval(150);
  connect(ticker_, &QTimer::timeout, this, &InquiryBar::showProgress);
  hide();
}

void InquiryBar::watch(ProgressPtr progress, Entrance entrance) {
  progress_ = std::move(progress);
  if (!progress_) {
    ticker_->stop();
    return hide();
  }
  if (!ticker_->isActive()) ticker_->start();
  if (entrance == Entrance::AtOnce) showProgress();
}

void InquiryBar::showProgress() {
  const int64_t total = progress_->total;
  bar_->setRange(0, total > 1 ? static_cast<int>(total) : 0);
  bar_->setValue(static_cast<int>(progress_->done));
  show();
}

}  // namespace cs
