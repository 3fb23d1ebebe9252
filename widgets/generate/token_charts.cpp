#include "widgets/generate/token_charts.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "core/base/division.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// From the card's colour at 0 to the accent at 1. NaN is left blank.
QImage pictureOf(std::span<const float> shares, int64_t columns, const Theme& theme) {
  QImage image(static_cast<int>(columns), static_cast<int>(std::ssize(shares) / columns),
               QImage::Format_ARGB32);
  std::array<QRgb, 256> shades{};
  for (int i = 0; i < 256; ++i) shades[i] = blend(theme.card, theme.accent, i / 255.0).rgb();
  std::ranges::transform(shares, reinterpret_cast<QRgb*>(image.bits()), [&](float share) {
    return std::isnan(share) ? 0 : shades[static_cast<int>(255 * std::clamp(share, 0.0F, 1.0F))];
  });
  return image;
}

void drawPicture(QPainter& painter, const QRect& box, const QImage& image, const Theme& theme) {
  const bool shrinks = image.width() > box.width() || image.height() > box.height();
  painter.drawImage(box, shrinks ? image.scaled(image.size().boundedTo(box.size()),
                                                Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                                 : image);
  painter.setPen(theme.border);
  painter.drawRect(box.adjusted(0, 0, -1, -1));
}

void drawLack(QPainter& painter, const QWidget& widget, const QString& text) {
  painter.setPen(Theme::of(widget.palette()).faintText);
  painter.drawText(widget.rect(), Qt::AlignCenter | Qt::TextWordWrap, text);
}

/// The row and the column at a point of a picture.
std::pair<int64_t, int64_t> cellAt(const QRect& box, QPoint point, int64_t rows, int64_t columns) {
  return {(point.y() - box.top()) * rows / box.height(),
          (point.x() - box.left()) * columns / box.width()};
}

}  // namespace

CandidateBars::CandidateBars() { setObjectName("candidates"); }

void CandidateBars::setBars(std::vector<Bar> bars) {
  bars_ = std::move(bars);
  update();
}

void CandidateBars::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  const int pitch = fontMetrics().height() + 3;
  QPainter painter(this);
  if (bars_.empty()) return drawLack(painter, *this, "No token has been scored yet");
  for (int i = 0; i < std::min<int>(static_cast<int>(bars_.size()), height() / pitch); ++i) {
    const QRect row(0, i * pitch, width(), pitch - 2);
    const QString share = QString::number(100 * bars_[i].probability, 'f', 1) + '%';
    painter.fillRect(row, theme.card);
    painter.fillRect(QRectF(row.topLeft(), QSizeF(width() * bars_[i].probability, row.height())),
                     blend(theme.card, theme.accent, i == 0 ? 0.4 : 0.2));
    const QRect text = row.adjusted(5, 0, -5, 0);
    painter.setPen(theme.text);
    painter.drawText(text, Qt::AlignVCenter | Qt::AlignRight, share);
    painter.drawText(
        text, Qt::AlignVCenter,
        fontMetrics().elidedText(bars_[i].piece, Qt::ElideRight,
                                 text.width() - fontMetrics().horizontalAdvance(share) - 4));
  }
}

AttentionPictures::AttentionPictures() { setObjectName("attention"); }

void AttentionPictures::setMap(Value map, QStringList pieces, QString lack) {
  map_ = std::move(map);
  pieces_ = std::move(pieces);
  lack_ = std::move(lack);
  update();
}

QRect AttentionPictures::squareOf(int64_t head) const {
  constexpr int kGap = 4;
  const int64_t heads = map_.shape()[0];
  std::pair<int64_t, int64_t> best(kGap + 1, heads);
  for (int64_t across = 1; across <= heads; ++across) {
    const int64_t pitch =
        std::min((width() + kGap) / across, (height() + kGap) / wholeUnits(heads, across));
    best = std::max(best, {pitch, across});
  }
  const auto [pitch, across] = best;
  return {QPoint(static_cast<int>(head % across * pitch), static_cast<int>(head / across * pitch)),
          QSize(1, 1) * static_cast<double>(pitch - kGap)};
}

void AttentionPictures::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  if (!map_) return drawLack(painter, *this, lack_);
  const Theme& theme = Theme::of(palette());
  for (int64_t head = 0; head < map_.shape()[0]; ++head) {
    Value shares = map_.entry(head).clone();
    // Attention that is spread thin would not show.
    for (float& share : shares.writable<float>()) share = std::sqrt(share);
    const QRect square = squareOf(head);
    drawPicture(painter, square, pictureOf(shares.as<float>(), map_.shape()[1], theme), theme);
    painter.setPen(theme.faintText);
    if (square.width() >= 40)
      painter.drawText(square.adjusted(0, 1, -4, 0), Qt::AlignRight, QString::number(head));
  }
}

bool AttentionPictures::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString tip;
  for (int64_t head = 0; map_ && head < map_.shape()[0]; ++head) {
    if (!squareOf(head).contains(help->pos())) continue;
    const int64_t tokens = map_.shape()[1];
    const auto [row, column] = cellAt(squareOf(head), help->pos(), tokens, tokens);
    const float share = map_.as<float>()[(head * tokens + row) * tokens + column];
    if (std::isnan(share)) continue;
    tip = toToolTip(toQt(fmt::format("In head {}, token {} ('{}') gives {:.1f}% to token {} ('{}')",
                                     head, row, pieces_.value(row).toStdString(), 100 * share,
                                     column, pieces_.value(column).toStdString())));
  }
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

CachePicture::CachePicture() { setObjectName("caches"); }

void CachePicture::setMap(CacheMap map) {
  map_ = std::move(map);
  update();
}

/// The names stand beside it where the rows are high enough.
QRect CachePicture::plot() const {
  const auto rows = static_cast<int>(map_.names.size());
  const int line = fontMetrics().height();
  int names = 0;
  for (const std::string& name : map_.names)
    names = std::max(names, fontMetrics().horizontalAdvance(toQt(printable(name))) + 6);
  const int left = rows * line <= height() && 2 * names <= width() ? names : 0;
  return {left, 0, width() - left, std::min(height(), rows * (line + 6))};
}

void CachePicture::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  if (map_.names.empty()) return drawLack(painter, *this, "No cache is among the ports");
  const Theme& theme = Theme::of(palette());
  const QRect box = plot();
  const auto rows = static_cast<int>(map_.names.size());
  const int64_t places = map_.sizes.shape()[1];
  Value shares = map_.sizes.clone();
  painter.setPen(theme.faintText);
  for (int row = 0; row < rows; ++row) {
    const std::span<float> sizes = shares.writable<float>().subspan(row * places, places);
    float largest = 0;
    for (const float size : sizes) largest = std::fmax(largest, size);
    for (float& size : sizes) size /= largest > 0 ? largest : 1;
    painter.drawText(QRect(0, row * box.height() / rows, box.left(), box.height() / rows),
                     Qt::AlignVCenter, toQt(printable(map_.names[row])));
  }
  drawPicture(painter, box, pictureOf(shares.as<float>(), places, theme), theme);
}

bool CachePicture::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString tip;
  if (!map_.names.empty() && plot().contains(help->pos())) {
    const int64_t places = map_.sizes.shape()[1];
    const auto [row, place] = cellAt(plot(), help->pos(), std::ssize(map_.names), places);
    tip = toToolTip(
        toQt(fmt::format("{} has an RMS of {:.3g} at place {}", printable(map_.names[row]),
                         map_.sizes.as<float>()[row * places + place], place)));
  }
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

}  // namespace cs
