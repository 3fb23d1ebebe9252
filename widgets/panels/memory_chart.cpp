#include "widgets/panels/memory_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <set>

#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {

using Block = MemoryPlan::Block;

void MemoryChart::setPlan(std::shared_ptr<const MemoryPlan> plan) {
  plan_ = std::move(plan);
  update();
}

void MemoryChart::setMode(Mode mode) {
  mode_ = mode;
  update();
}

void MemoryChart::setStep(int32_t step) {
  step_ = step;
  update();
}

void MemoryChart::setRoom(std::optional<int64_t> bytes) {
  room_ = bytes;
  update();
}

const std::vector<Block>& MemoryChart::blocks() const {
  return mode_ == Mode::Stored ? plan_->storedBlocks : plan_->blocks;
}

int64_t MemoryChart::mostBytes() const {
  int64_t most = std::max<int64_t>(plan_->liveBytes[plan_->peakStep], 1);
  for (const Block& block : blocks()) most = std::max(most, mode_ == Mode::Live ? 0 : block.end());
  // A budget far above the plan would flatten it.
  return std::clamp(room_.value_or(0), most, 2 * most);
}

QRectF MemoryChart::plot() const {
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("999.9 KiB") + 12, 10, -10,
                                 -fontMetrics().height() - 6);
}

QRectF MemoryChart::rectOf(const Block& block, int64_t mostBytes) const {
  const QRectF area = plot();
  const double perStep = area.width() / static_cast<double>(plan_->order.size());
  const double perByte = area.height() / static_cast<double>(mostBytes);
  return {area.x() + block.first * perStep,
          area.bottom() - static_cast<double>(block.end()) * perByte,
          (block.last - block.first + 1) * perStep, static_cast<double>(block.bytes) * perByte};
}

void MemoryChart::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!plan_) return;
  const QRectF area = plot();
  const int64_t most = mostBytes();
  for (const int half : {0, 1, 2}) {
    const double y = area.bottom() - area.height() * half / 2;
    painter.setPen(blend(palette().base().color(), theme.border, 0.6));
    painter.drawLine(QPointF(area.x(), y), QPointF(area.right(), y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(0, y - 10, area.x() - 6, 20), Qt::AlignRight | Qt::AlignVCenter,
                     toQt(formatBytes(most * half / 2)));
  }
  const QRectF below(area.x(), area.bottom() + 3, area.width(), fontMetrics().height());
  painter.drawText(below, Qt::AlignLeft, "step 1");
  painter.drawText(below, Qt::AlignRight, QString("step %L1").arg(plan_->order.size()));
  mode_ == Mode::Live ? paintLiveBytes(painter) : paintBlocks(painter);
  paintRoom(painter);
  const double x = rectOf({kNoTensor, step_, step_, 0}, most).center().x();
  painter.setPen(QPen(theme.text, 1, Qt::DashLine));
  painter.drawLine(QPointF(x, area.top() - 4), QPointF(x, area.bottom() + 2));
}

void MemoryChart::paintLiveBytes(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const int64_t steps = std::ssize(plan_->order);
  const int64_t bars = std::min<int64_t>(steps, qRound(plot().width()));
  for (int64_t bar = 0; bar < bars; ++bar) {
    const auto first = static_cast<int32_t>(bar * steps / bars);
    const auto last = static_cast<int32_t>((bar + 1) * steps / bars - 1);
    const Block column{
        kNoTensor, first, last,
        *std::max_element(plan_->liveBytes.begin() + first, plan_->liveBytes.begin() + last + 1)};
    QRectF rect = rectOf(column, mostBytes());
    rect.setWidth(rect.width() >= 5 ? rect.width() - 1.5 : std::max(rect.width(), 1.0));
    painter.fillRect(rect, column.isLiveAt(plan_->peakStep) ? theme.series(1) : theme.series(0));
  }
}

void MemoryChart::paintRoom(QPainter& painter) const {
  if (!room_ || *room_ > mostBytes()) return;
  const Theme& theme = Theme::of(palette());
  const QRectF area = plot();
  const double y = rectOf({kNoTensor, 0, 0, std::max<int64_t>(*room_, 0)}, mostBytes()).top();
  painter.setPen(QPen(*room_ < plan_->arenaBytes ? theme.error : theme.success, 1.5));
  painter.drawLine(QPointF(area.x(), y), QPointF(area.right(), y));
  const double line = fontMetrics().height();
  painter.drawText(QRectF(area.x(), y - line < 0 ? y + 1 : y - line, area.width(), line),
                   Qt::AlignRight, "Budget, less the tail");
}

void MemoryChart::paintBlocks(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  std::set<NodeId> overwriting;
  for (const Finding& overlap : plan_->overlaps) overwriting.insert(overlap.node->node);
  const int64_t most = mostBytes();
  for (const Block& block : blocks()) {
    const QRectF rect = rectOf(block, most);
    const bool overlaps = mode_ == Mode::Stored && overwriting.contains(plan_->order[block.first]);
    QColor colour = overlaps ? theme.error : theme.series(block.tensor == kNoTensor ? 2 : 0);
    colour.setAlpha(block.isLiveAt(step_) ? 215 : 120);
    const double inset = rect.width() > 4 && rect.height() > 4 ? 0.5 : 0;
    painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({1, 1}))
                         .adjusted(inset, inset, -inset, -inset),
                     colour);
  }
}

void MemoryChart::mousePressEvent(QMouseEvent* event) {
  if (!plan_) return;
  const auto steps = static_cast<double>(plan_->order.size());
  const double step =
      std::clamp((event->position().x() - plot().x()) / plot().width() * steps, 0.0, steps - 1);
  const int64_t most = mostBytes();
  const auto hit = std::ranges::find_if(blocks(), [&](const Block& block) {
    return rectOf(block, most).contains(event->position());
  });
  Q_EMIT clicked(static_cast<int32_t>(step),
                 mode_ == Mode::Live || hit == blocks().end() ? kNoTensor : hit->tensor);
}

}  // namespace cs
