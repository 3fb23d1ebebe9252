#include "widgets/timeline_bar.h"

#include <QGridLayout>
#include <QLabel>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "core/run/generation/generation.h"
#include "widgets/document.h"
#include "widgets/generate/token_strip.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

using Phase = RunStatus::Phase;

QString nodeLink(const ModelFacts& facts, NodeRef node) {
  return linkTo(node,
                toHtml(fmt::format("{} #{}", printable(shownName(facts.node(node))), node.node)));
}

/// "main: WHILE #4 › body, iteration 2: ADD #0", with each operator a link.
QString describeStack(const ModelFacts& facts, const std::vector<CallStackEntry>& stack) {
  QStringList entries;
  for (const auto& [node, role, isInLoop, iteration, done] : stack) {
    QString entry = toHtml(role);
    if (isInLoop) entry += QString(", iteration %1").arg(iteration);
    if (!role.empty()) entry += ": ";
    if (node.node != kNoNode) entry += nodeLink(facts, node);
    entries.append(entry);
  }
  return entries.join(" › ");
}

QString describeRun(const SessionState& state) {
  const RunStatus& run = state.run;
  if (run.phase == Phase::Idle) return state.facts() ? "Press F10 to step, or F5 to run" : "";
  QString text = run.phase == Phase::Finished             ? "Finished"
                 : run.phase == Phase::Running            ? "Running "
                 : run.stop.reason == Stop::Reason::Error ? "Failed at "
                 : run.stack.size() > 1                   ? "Paused in "
                                                          : "Paused before ";
  text += describeStack(*state.facts(), run.stack);
  if (run.generation && run.phase != Phase::Finished) {
    const Turn& turn = run.generation->turn();
    text += toHtml(fmt::format(" · {} {}", printable(turn.stage->signature), turn.describe()));
  }
  const bool isBreakpoint = run.stop.reason == Stop::Reason::Breakpoint;
  if (!isBreakpoint && run.stop.reason != Stop::Reason::Hook) return text;
  text += isBreakpoint ? " · Breakpoint" : " · Hook";
  if (run.stop.node.node != kNoNode && run.stop.node != run.current())
    text += " after " + nodeLink(*state.facts(), run.stop.node);
  return text + ": " + toHtml(run.stop.message);
}

}  // namespace

TimelineTrack::TimelineTrack(Document& document) : document_(document) {
  setFixedHeight(22);
  setCursor(Qt::PointingHandCursor);
  connect(&document, &Document::runChanged, this, qOverload<>(&QWidget::update));
}

int64_t TimelineTrack::length() const {
  const SessionState& state = document_.state();
  if (state.run.phase != Phase::Idle)
    return std::max<int64_t>(state.run.endStep - state.run.firstStep + state.run.stepsAhead, 1);
  return state.facts()
             ? std::max<int64_t>(std::ssize(state.facts()->graph(state.entry.graph).nodes), 1)
             : 1;
}

QRectF TimelineTrack::track() const { return QRectF(rect()).adjusted(2, 4, -2, -4); }

int64_t TimelineTrack::stepAt(double x) const {
  const double share = std::clamp((x - track().x()) / track().width(), -1.0, 1.0);
  return document_.state().run.firstStep +
         std::clamp<int64_t>(
             static_cast<int64_t>(std::floor(share * static_cast<double>(length()))), -1,
             length() - 1);
}

void TimelineTrack::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  const RunStatus& run = document_.state().run;
  const QRectF area = track();
  const QColor empty = blend(palette().window().color(), theme.border, 0.45);
  const double pitch = area.width() / static_cast<double>(length());
  const int64_t cells = std::min<int64_t>(length(), qRound(area.width()));
  QPainter painter(this);
  for (int64_t cell = 0; cell < cells; ++cell) {
    const int64_t step = run.firstStep + cell * length() / cells;
    const auto edge = [&](int64_t at) {
      return std::round(area.x() +
                        area.width() * static_cast<double>(at) / static_cast<double>(cells));
    };
    QRectF box(edge(cell), area.y(), edge(cell + 1) - edge(cell) - (pitch >= 5 ? 1 : 0),
               area.height());
    painter.fillRect(box, empty);
    if (step >= run.timeline.size() || run.timeline[step].node.node == kNoNode) continue;
    const Step& taken = run.timeline[step];
    const QColor colour = theme.category(operatorOf(document_.facts()->node(taken.node)).category)
                              .lighter(theme.isDark ? 120 : 100);
    // Steps inside subgraphs are lower.
    box.setTop(box.top() + 4 * std::min(taken.depth, 2));
    painter.fillRect(box, step < run.position ? colour : blend(empty, colour, 0.35));
  }
  if (run.phase == Phase::Idle) return;
  const double x = std::round(area.x() + pitch * static_cast<double>(run.position - run.firstStep));
  painter.fillRect(QRectF(x - 2, 0, 3, height()),
                   run.stop.reason == Stop::Reason::Error ? theme.error : theme.current);
}

void TimelineTrack::mousePressEvent(QMouseEvent* event) { mouseMoveEvent(event); }

void TimelineTrack::mouseMoveEvent(QMouseEvent* event) {
  if (!(event->buttons() & Qt::LeftButton) || !document_.facts()) return;
  const RunStatus& run = document_.state().run;
  int64_t position = stepAt(event->position().x()) + 1;
  // A drag must not slip into the next turn, and from there into the one after.
  if (run.generation) position = std::min(position, run.firstStep + length() - 1);
  document_.query(
      this,
      [position](Session& session) {
        session.resume({.kind = Goal::Kind::Position, .position = position});
        return nullptr;
      },
      this);
}

bool TimelineTrack::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Timeline& timeline = document_.state().run.timeline;
  const int64_t index = stepAt(help->pos().x());
  std::string tip = "Click to run to here";
  if (index >= 0 && index < timeline.size() && timeline[index].node.node != kNoNode) {
    const Step& step = timeline[index];
    tip = fmt::format("Step {}: {}{}", index + 1 - document_.state().run.firstStep,
                      nodeLabel(document_.facts()->model(), step.node),
                      step.depth > 0 ? fmt::format(", iteration {}", step.iteration) : "");
  }
  QToolTip::showText(help->globalPos(), toToolTip(toQt(tip)), this);
  return true;
}

TimelineBar::TimelineBar(Document& document)
    : document_(document), stack_(new QLabel), progress_(new QLabel) {
  stack_->setObjectName("stack");
  stack_->setTextFormat(Qt::RichText);
  stack_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  stack_->setWordWrap(true);
  stack_->setAlignment(Qt::AlignTop);
  stack_->setMaximumHeight(3 * fontMetrics().lineSpacing());
  progress_->setObjectName("progress");
  progress_->setForegroundRole(QPalette::PlaceholderText);
  auto* layout = new QGridLayout(this);
  layout->setContentsMargins(8, 4, 8, 2);
  layout->setVerticalSpacing(0);
  layout->addWidget(stack_, 0, 0);
  layout->addWidget(progress_, 0, 1, Qt::AlignTop);
  layout->addWidget(new TokenStrip(document), 1, 0, 1, 2);
  layout->addWidget(new TimelineTrack(document), 2, 0, 1, 2);
  layout->setColumnStretch(0, 1);
  connect(&document, &Document::runChanged, this, &TimelineBar::refresh);
  connect(stack_, &QLabel::linkActivated, this,
          [this](const QString& link) { document_.reveal(Selection::of(linkedNode(link))); });
}

void TimelineBar::refresh() {
  const RunStatus& run = document_.state().run;
  stack_->setText(describeRun(document_.state()));
  stack_->setToolTip("<p>" + stack_->text() + "</p>");
  const bool isOpenEnded = run.stack.size() > 1 && run.position == run.timeline.size();
  progress_->setText(run.phase == Phase::Idle
                         ? ""
                         : QString("Step %L1 of %L2%3")
                               .arg(run.position - run.firstStep)
                               .arg(run.endStep - run.firstStep + run.stepsAhead)
                               .arg(isOpenEnded ? "+" : ""));
}

}  // namespace cs
