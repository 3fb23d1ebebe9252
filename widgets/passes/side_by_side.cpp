#include "widgets/passes/side_by_side.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QShortcut>
#include <QSplitter>

#include "core/base/scoped_value.h"
#include "core/passes/diff/size_change.h"
#include "widgets/graph/graph_view.h"
#include "widgets/passes/change_list.h"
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

NodeRef placeOf(const Change& change, size_t side) {
  return (side == kBefore ? change.before : change.after).value_or(NodeRef());
}

void centreOn(GraphView& view, NodeId node) {
  const Point centre = view.source().diagram()->itemOf(node).rect.centre();
  // A change near the start is not worth half a view of nothing.
  const double topmost = view.source().diagram()->bounds.y + 0.45 * view.camera().region().height;
  view.moveCamera({centre.x, std::max(centre.y, topmost)}, view.camera().zoom);
}

}  // namespace

SideBySide::SideBySide(QWidget* parent, const Heading& before, const Heading& after)
    : QWidget(parent, Qt::Window),
      legend_(new QLabel),
      summary_(new QLabel),
      views_{new GraphView, new GraphView},
      list_(new ChangeList) {
  resize(QSize(1240, 700).boundedTo(screen()->availableSize() * 0.9));
  legend_->setObjectName("legend");
  summary_->setObjectName("summary");
  summary_->setTextFormat(Qt::PlainText);
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* next = new QPushButton("&Next change");
  next->setObjectName("nextChange");

  auto* graphs = new QWidget;
  auto* grid = new QGridLayout(graphs);
  grid->setContentsMargins({});
  for (const size_t side : {kBefore, kAfter}) {
    auto* heading = new QHBoxLayout;
    const auto& [title, detail] = side == kBefore ? before : after;
    heading->addWidget(new QLabel("<b>" + title + "</b>"));
    heading->addWidget(detail, 1);
    grid->addLayout(heading, 0, static_cast<int>(side));
    grid->addWidget(views_[side], 1, static_cast<int>(side));
    grid->setColumnStretch(static_cast<int>(side), 1);
    views_[side]->setObjectName(side == kBefore ? "before" : "after");
    connect(views_[side], &GraphView::cameraMoved, this, [this, side] { follow(side); });
    connect(views_[side], &GraphView::diagramChanged, this, &SideBySide::mark);
  }
  auto* foot = new QHBoxLayout;
  foot->setSpacing(16);
  foot->addWidget(legend_);
  foot->addWidget(summary_, 1);
  foot->addWidget(next);
  auto* splitter = new QSplitter;
  splitter->addWidget(list_);
  splitter->addWidget(graphs);
  splitter->setStretchFactor(1, 1);
  splitter->setSizes({380, 860});
  auto* column = new QVBoxLayout(this);
  column->addWidget(splitter, 1);
  column->addLayout(foot);

  connect(next, &QPushButton::clicked, list_, &ChangeList::chooseNext);
  connect(list_, &ChangeList::chosen, this, &SideBySide::goTo);
  connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this, &QWidget::close);
}

void SideBySide::display(Content content) {
  shown_ = std::move(content);
  awaited_ = nullptr;
  const Theme& theme = Theme::of(palette());
  QStringList entries;
  for (const Change::Kind kind :
       {Change::Kind::Removed, Change::Kind::Added, Change::Kind::Changed}) {
    entries << QString("<span style='color:%1'>●</span> %2 %3")
                   .arg(colourOf(kind, theme).name(),
                        QString::number(shown_.diff->operatorsThatAre(kind)), toQt(nameOf(kind)));
  }
  legend_->setText(entries.join(" &nbsp; "));
  summary_->setText(
      toSentence(shown_.diff->changes.empty()
                     ? shown_.diff->summary()
                     : describeSizeChange(*shown_.facts[kBefore], *shown_.facts[kAfter])));
  showGraphs(-1, shown_.graph);
  list_->setDiff(shown_.diff);
  list_->chooseFirstIn(graphs_[kBefore], graphs_[kAfter]);
}

/// Either may be -1 for the other's counterpart.
void SideBySide::showGraphs(int32_t before, int32_t after) {
  for (const GraphCounterparts& pair : shown_.diff->counterparts) {
    if (pair.before == before || pair.after == after)
      std::tie(before, after) = std::pair(pair.before, pair.after);
  }
  graphs_ = {std::max(before, 0), std::max(after, 0)};
  for (const size_t side : {kBefore, kAfter})
    views_[side]->source().show(shown_.facts[side], graphs_[side]);
  mark();
}

void SideBySide::goTo(const Change& change) {
  if (!change.before && !change.after) return;
  awaited_ = &change;
  showGraphs(change.before ? change.before->graph : -1, change.after ? change.after->graph : -1);
}

bool SideBySide::isLaidOut() const {
  return shown_.facts[kBefore] &&
         views_[kBefore]->source().shows(shown_.facts[kBefore], graphs_[kBefore]) &&
         views_[kAfter]->source().shows(shown_.facts[kAfter], graphs_[kAfter]);
}

void SideBySide::mark() {
  if (!isLaidOut()) return;
  const Theme& theme = Theme::of(palette());
  for (const size_t side : {kBefore, kAfter}) {
    Marks marks;
    for (const Change& change : shown_.diff->changes) {
      const NodeRef node = placeOf(change, side);
      if (node.node != kNoNode && node.graph == graphs_[side])
        marks.rings[node.node] = colourOf(change.kind, theme);
    }
    views_[side]->setMarks(std::move(marks));
  }
  if (!awaited_) return follow(kBefore);
  // Unfolding lays the graph out again, which leads back here.
  bool isFolded = false;
  for (const size_t side : {kBefore, kAfter}) {
    const NodeId node = placeOf(*awaited_, side).node;
    DiagramSource& source = views_[side]->source();
    if (node != kNoNode) source.uncover(source.diagram()->outline->cardOf(node));
    isFolded |= source.isPending();
  }
  if (isFolded) return;
  const size_t leader = awaited_->before ? kBefore : kAfter;
  const NodeId node = placeOf(*std::exchange(awaited_, nullptr), leader).node;
  if (node != kNoNode) centreOn(*views_[leader], node);
  follow(leader);
}

void SideBySide::follow(size_t leader) {
  if (isFollowing_ || !isLaidOut()) return;
  const ScopedValue following(isFollowing_, true);
  std::vector<Anchor> anchors;
  const auto& pairs = shown_.diff->counterparts;
  const auto pair = std::ranges::find(pairs, graphs_[kAfter], &GraphCounterparts::after);
  if (pair == pairs.end() || pair->before != graphs_[kBefore]) return;
  for (NodeId was = 0; was < std::ssize(pair->nodes); ++was) {
    if (pair->nodes[was] == kNoNode) continue;
    const std::array places{
        views_[kBefore]->source().diagram()->itemOf(was).rect.centre(),
        views_[kAfter]->source().diagram()->itemOf(pair->nodes[was]).rect.centre()};
    anchors.push_back(
        {places[leader],
         {places[1 - leader].x - places[leader].x, places[1 - leader].y - places[leader].y}});
  }
  const Camera camera = views_[leader]->camera();
  const Point shift = shiftAt(camera.centre.y, anchors);
  views_[1 - leader]->moveCamera({camera.centre.x + shift.x, camera.centre.y + shift.y},
                                 camera.zoom);
}

}  // namespace cs
