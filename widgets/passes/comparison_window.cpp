#include "widgets/passes/comparison_window.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QShortcut>

#include "core/base/scoped_value.h"
#include "widgets/document.h"
#include "widgets/graph/graph_view.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

constexpr size_t kBefore = 0;
constexpr size_t kAfter = 1;

/// One operator's place in the view that leads, and how far from there it is in the other.
struct Anchor {
  Point at;
  Point shift;
};

/// Between the nearest anchors above and below, so that the other view glides over what differs.
Point shiftAt(double y, const std::vector<Anchor>& anchors) {
  const Anchor* above = nullptr;
  const Anchor* below = nullptr;
  for (const Anchor& anchor : anchors) {
    const Anchor*& nearest = anchor.at.y <= y ? above : below;
    if (!nearest || std::abs(anchor.at.y - y) < std::abs(nearest->at.y - y)) nearest = &anchor;
  }
  if (!above || !below) return above ? above->shift : below ? below->shift : Point();
  const double share = (y - above->at.y) / (below->at.y - above->at.y);
  return {std::lerp(above->shift.x, below->shift.x, share),
          std::lerp(above->shift.y, below->shift.y, share)};
}

QString titleOf(const SessionState& state, int64_t version) {
  return version == 0 ? QObject::tr("As opened")
                      : QString("%1. %2").arg(QString::number(version),
                                              toQt(printable(state.versions[version].title)));
}

}  // namespace

ComparisonWindow::ComparisonWindow(Document& document, QWidget* parent)
    : QWidget(parent, Qt::Window),
      document_(document),
      baseline_(new QComboBox),
      current_(new QLabel),
      legend_(new QLabel),
      summary_(new QLabel),
      views_{new GraphView, new GraphView} {
  setWindowTitle(tr("Before and After"));
  resize(1100, 700);
  baseline_->setObjectName("baseline");
  baseline_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  legend_->setObjectName("legend");
  summary_->setObjectName("summary");
  for (QLabel* label : {current_, summary_}) {
    label->setTextFormat(Qt::PlainText);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  }
  auto* next = new QPushButton(tr("&Next change"));
  next->setObjectName("nextChange");

  auto* grid = new QGridLayout(this);
  for (const size_t side : {kBefore, kAfter}) {
    auto* heading = new QHBoxLayout;
    heading->addWidget(new QLabel(side == kBefore ? tr("<b>Before</b>") : tr("<b>After</b>")));
    heading->addWidget(side == kBefore ? static_cast<QWidget*>(baseline_) : current_, 1);
    grid->addLayout(heading, 0, static_cast<int>(side));
    grid->addWidget(views_[side], 1, static_cast<int>(side));
    grid->setColumnStretch(static_cast<int>(side), 1);
    views_[side]->setObjectName(side == kBefore ? "before" : "after");
    connect(views_[side], &GraphView::cameraMoved, this, [this, side] { follow(side); });
    connect(views_[side], &GraphView::diagramChanged, this, &ComparisonWindow::mark);
  }
  auto* foot = new QHBoxLayout;
  foot->setSpacing(16);
  foot->addWidget(legend_);
  foot->addWidget(summary_, 1);
  foot->addWidget(next);
  grid->addLayout(foot, 2, 0, 1, 2);

  connect(next, &QPushButton::clicked, this, &ComparisonWindow::goToNextChange);
  connect(baseline_, &QComboBox::activated, this, &ComparisonWindow::compare);
  connect(&document, &Document::modelChanged, this, &ComparisonWindow::listVersions);
  connect(&document, &Document::selectionChanged, this, [this] {
    if (document_.selection().graph != shown_.graph) compare();
  });
  connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this, &QWidget::close);
}

void ComparisonWindow::showEvent(QShowEvent*) { listVersions(); }

void ComparisonWindow::listVersions() {
  const SessionState& state = document_.state();
  baseline_->clear();
  for (int64_t version = 0; version < std::max<int64_t>(state.version, 1); ++version)
    baseline_->addItem(titleOf(state, version));
  baseline_->setCurrentIndex(baseline_->count() - 1);
  current_->setText(titleOf(state, state.version));
  compare();
}

void ComparisonWindow::compare() {
  const SessionState& state = document_.state();
  if (!isVisible() || !state.facts()) return;
  const std::vector<Version> steps(state.versions.begin() + baseline_->currentIndex(),
                                   state.versions.begin() + state.version + 1);
  job_.start(
      [steps, graph = document_.selection().graph](const std::stop_token&) {
        std::vector<EditLog> logs = unchangedLogs(steps[0].facts->model());
        for (const Version& step : std::span(steps).subspan(1)) logs = chained(logs, *step.logs);
        return Shown{{steps.front().facts, steps.back().facts},
                     graph,
                     differenceBetween(*steps.front().facts, *steps.back().facts, logs),
                     logs[graph].nodeMap};
      },
      [this](Shown shown) { display(std::move(shown)); });
}

void ComparisonWindow::display(Shown shown) {
  shown_ = std::move(shown);
  visited_ = -1;
  const Theme& theme = Theme::of(palette());
  const auto entry = [](const QColor& colour, size_t count, const QString& what) {
    return QString("<span style='color:%1'>●</span> %2 %3")
        .arg(colour.name(), QString::number(count), what);
  };
  const Difference& difference = shown_.difference;
  legend_->setText(QStringList{entry(theme.error, difference.removed.size(), tr("removed")),
                               entry(theme.success, difference.added.size(), tr("added")),
                               entry(theme.warning, difference.changed.size(), tr("changed"))}
                       .join(" &nbsp; "));
  summary_->setText(toSentence(difference.text()));
  for (const size_t side : {kBefore, kAfter})
    views_[side]->source().show(shown_.facts[side], shown_.graph);
  mark();
}

bool ComparisonWindow::isLaidOut() const {
  return shown_.facts[kBefore] &&
         views_[kBefore]->source().shows(shown_.facts[kBefore], shown_.graph) &&
         views_[kAfter]->source().shows(shown_.facts[kAfter], shown_.graph);
}

void ComparisonWindow::mark() {
  if (!isLaidOut()) return;
  const Theme& theme = Theme::of(palette());
  std::array<Marks, 2> marks;
  const auto ring = [&](size_t side, NodeRef node, const QColor& colour) {
    if (node.graph == shown_.graph) marks[side].rings[node.node] = colour;
  };
  for (const NodeRef node : shown_.difference.removed) ring(kBefore, node, theme.error);
  for (const NodeRef node : shown_.difference.added) ring(kAfter, node, theme.success);
  for (const auto& [was, is] : shown_.difference.changed) {
    ring(kBefore, was, theme.warning);
    ring(kAfter, is, theme.warning);
  }
  for (const size_t side : {kBefore, kAfter}) views_[side]->setMarks(std::move(marks[side]));
  if (visited_ < 0) goToNextChange();
  follow(kBefore);
}

void ComparisonWindow::follow(size_t leader) {
  if (isFollowing_ || !isLaidOut()) return;
  const ScopedValue following(isFollowing_, true);
  std::vector<Anchor> anchors;
  for (NodeId was = 0; was < std::ssize(shown_.nodeMap); ++was) {
    if (shown_.nodeMap[was] == kNoNode) continue;
    const std::array places{
        views_[kBefore]->source().diagram()->itemOf(was).rect.centre(),
        views_[kAfter]->source().diagram()->itemOf(shown_.nodeMap[was]).rect.centre()};
    anchors.push_back(
        {places[leader],
         {places[1 - leader].x - places[leader].x, places[1 - leader].y - places[leader].y}});
  }
  const Camera camera = views_[leader]->camera();
  const Point shift = shiftAt(camera.centre.y, anchors);
  views_[1 - leader]->moveCamera({camera.centre.x + shift.x, camera.centre.y + shift.y},
                                 camera.zoom);
}

void ComparisonWindow::goToNextChange() {
  if (!isLaidOut()) return;
  const size_t side = views_[kBefore]->marks().rings.empty() ? kAfter : kBefore;
  std::map<double, Point> changes;
  for (const auto& [node, colour] : views_[side]->marks().rings) {
    const Point centre = views_[side]->source().diagram()->itemOf(node).rect.centre();
    changes[centre.y] = centre;
  }
  if (changes.empty()) return;
  // Changes in the middle of the view have been seen already.
  const double seen =
      visited_ < 0 ? -INFINITY : visited_ + views_[side]->camera().region().height / 3;
  const auto next =
      changes.upper_bound(seen) == changes.end() ? changes.begin() : changes.upper_bound(seen);
  visited_ = std::max(next->first, 0.0);
  views_[side]->moveCamera(next->second, views_[side]->camera().zoom);
}

}  // namespace cs
