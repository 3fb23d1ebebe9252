#include "widgets/generate/token_strip.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/tokens/token_scores.h"
#include "core/workspace/session_commands.h"
#include "widgets/document.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr int kPadding = 6;
constexpr int kGap = 2;

/// Where the comparison has blamed an operator, if it was on the same tokens up to there.
std::optional<int64_t> blamedToken(const SessionState& state, const Ints& tokens) {
  const ComparisonPtr& comparison = state.comparison.result;
  if (!comparison || !comparison->tokens || !comparison->culprit) return std::nullopt;
  const auto same = std::ranges::mismatch(tokens, comparison->tokens->tokens).in1 - tokens.begin();
  return comparison->shownToken < same ? std::optional(comparison->shownToken) : std::nullopt;
}

}  // namespace

TokenStrip::TokenStrip(Document& document) : document_(document) {
  setObjectName("tokens");
  setFixedHeight(fontMetrics().height() + 10);
  setCursor(Qt::PointingHandCursor);
  hide();
  for (const auto change : {&Document::runChanged, &Document::inputsChanged,
                            &Document::breakpointsChanged, &Document::comparisonChanged})
    connect(&document, change, this, &TokenStrip::refresh);
}

void TokenStrip::refresh() {
  const SessionState& state = document_.state();
  const Prompt* prompt = state.prompt();
  setVisible(prompt != nullptr);
  tokens_ = state.run.furthest ? state.run.furthest->tokens()
            : prompt           ? prompt->course.prompt
                               : Ints();
  texts_.clear();
  edges_ = {0};
  for (const int64_t token : prompt ? tokens_ : Ints()) {
    const QString piece = toQt(prompt->model->pieceOf(token));
    texts_ << (piece.trimmed().isEmpty() ? "␣" : piece.trimmed());
    edges_.push_back(edges_.back() + fontMetrics().horizontalAdvance(texts_.back()) + 2 * kPadding +
                     kGap);
  }
  const GenerationPtr& now = state.run.generation;
  const QRect current = prompt && now ? boxOf(now->turn().end - 1) : QRect(-offset_, 0, 1, 1);
  const int margin = width() / 5;
  scrollTo(offset_ + std::max(current.right() + margin - width(), 0) +
           std::min(current.left() - margin, 0));
}

void TokenStrip::scrollTo(int offset) {
  offset_ = std::clamp(offset, 0, std::max(edges_.back() + kGap - width(), 0));
  update();
}

QRect TokenStrip::boxOf(int64_t position) const {
  return {edges_[position] - offset_ + kGap, 3, edges_[position + 1] - edges_[position] - kGap,
          height() - 5};
}

int64_t TokenStrip::positionAt(int x) const {
  const int64_t position = std::ranges::upper_bound(edges_, x + offset_) - edges_.begin() - 1;
  return position < texts_.size() ? position : -1;
}

void TokenStrip::paintEvent(QPaintEvent*) {
  const SessionState& state = document_.state();
  if (!state.prompt()) return;
  const Theme& theme = Theme::of(palette());
  const GenerationPtr& now = state.run.generation;
  const std::optional<int64_t> blamed = blamedToken(state, tokens_);
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  for (int64_t i = std::max<int64_t>(positionAt(0), 0); i < texts_.size(); ++i) {
    const QRectF box = QRectF(boxOf(i)).adjusted(0.5, 0.5, -0.5, -0.5);
    if (box.left() > width()) break;
    const bool isAdded = i >= std::ssize(state.prompt()->course.prompt);
    const bool isCurrent = now && !now->isOver() && now->turn().takes(i);
    const bool liesAhead = now && !now->isOver() && i >= now->turn().end;
    painter.setBrush(i == blamed ? blend(theme.card, theme.error, 0.3)
                     : isAdded   ? blend(theme.card, theme.accent, liesAhead ? 0.08 : 0.2)
                                 : theme.card);
    painter.setPen(isCurrent ? QPen(theme.current, 2) : QPen(theme.border));
    painter.drawRoundedRect(box, 4, 4);
    painter.setPen(liesAhead ? theme.faintText : theme.text);
    painter.drawText(box, Qt::AlignCenter, texts_[i]);
    if (std::ranges::count(state.breakpoints, i, &Breakpoint::token) == 0) continue;
    painter.setPen(theme.card);
    painter.setBrush(theme.error);
    painter.drawEllipse(box.topLeft() + QPointF(2, 1), 4, 4);
  }
}

void TokenStrip::mousePressEvent(QMouseEvent* event) {
  const int64_t position = positionAt(event->pos().x());
  if (position < 0) return;
  if (event->button() != Qt::RightButton) return document_.goToToken(position);
  document_.postForModel(
      [position](Session& session) { toggleBreakpointAtToken(session, position); });
}

void TokenStrip::wheelEvent(QWheelEvent* event) {
  scrollTo(offset_ - event->angleDelta().x() - event->angleDelta().y());
}

void TokenStrip::resizeEvent(QResizeEvent*) { refresh(); }

bool TokenStrip::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int64_t position = positionAt(help->pos().x());
  const std::string tip =
      position < 0
          ? ""
          : fmt::format("Token {} is {}. Click to go there, or right-click to break there.",
                        position, document_.state().prompt()->model->describe(tokens_[position]));
  QToolTip::showText(help->globalPos(), tip.empty() ? "" : toToolTip(toQt(tip)), this);
  return true;
}

}  // namespace cs
