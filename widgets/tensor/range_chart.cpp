#include "widgets/tensor/range_chart.h"

#include <QPainter>

#include "core/quantize/precision.h"
#include "widgets/tensor/shown_tensor.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// A channel with fewer has lost half of its 8 bits.
constexpr double kFewSteps = 16;

}  // namespace

RangeChart::RangeChart() {
  setObjectName("channelRanges");
  setFixedHeight(fontMetrics().height() * 5);
  hide();
}

void RangeChart::display(std::shared_ptr<const TensorStatistics> statistics,
                         const TensorType& type) {
  statistics_ = std::move(statistics);
  const bool isShown = statistics_ && statistics_->whole.min < statistics_->whole.max;
  setVisible(isShown);
  if (!isShown) return;
  const bool hasOneEncoding = type.isQuantized() && type.quantization->scales.size() == 1;
  step_ = hasOneEncoding ? type.scale() : 0;
  low_ = hasOneEncoding ? rangeHeldBy(type).least : statistics_->whole.min;
  high_ = hasOneEncoding ? rangeHeldBy(type).most : statistics_->whole.max;
  const auto narrow = std::ranges::count_if(statistics_->channels, [&](const Statistics& channel) {
    return channel.max - channel.min < kFewSteps * step_;
  });
  setAccessibleDescription(hasOneEncoding ? QString("%L1 of %L2 channels span under %3 steps")
                                                .arg(narrow)
                                                .arg(statistics_->channels.size())
                                                .arg(kFewSteps)
                                          : "The range of each channel");
  update();
}

void RangeChart::paintEvent(QPaintEvent* /*event*/) {
  if (!statistics_) return;
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  const int line = fontMetrics().height();
  const int margin = fontMetrics().horizontalAdvance("-0.0000") + 10;
  const QRectF plot(margin, line + 4, width() - margin - 6, height() - line - 8);
  painter.setPen(theme.faintText);
  painter.drawText(QRect(5, 0, width() - 10, line), Qt::AlignLeft,
                   fontMetrics().elidedText(accessibleDescription(), Qt::ElideRight, width() - 10));
  const QRectF axis(0, plot.top(), margin - 5, plot.height());
  painter.drawText(axis, Qt::AlignRight | Qt::AlignTop, formatNumber(high_, 3));
  painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, formatNumber(low_, 3));
  painter.fillRect(plot, blend(palette().base().color(), theme.accent, step_ > 0 ? 0.12 : 0.03));

  const auto yOf = [&](double x) {
    return plot.bottom() - (x - low_) / (high_ - low_) * plot.height();
  };
  const std::vector<Statistics>& channels = statistics_->channels;
  const double each = plot.width() / static_cast<double>(channels.size());
  for (double left = plot.left(); const Statistics& channel : channels) {
    if (channel.min <= channel.max) {
      painter.fillRect(
          QRectF(left, yOf(channel.max) - 1, std::max(each * 0.8, 1.0),
                 yOf(channel.min) - yOf(channel.max) + 1),
          channel.max - channel.min < kFewSteps * step_ ? theme.warning : theme.accent);
    }
    left += each;
  }
}

}  // namespace cs
