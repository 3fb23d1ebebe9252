#include "widgets/passes/side_by_side.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QShortcut>

#include "core/base/scoped_value.h"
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

}  // namespace

SideBySide::SideBySide(QWidget* parent, const Heading& before, const Heading& after)
    : QWidget(parent, Qt::Window),
      legend_(new QLabel),
      summary_(new QLabel),
      views_{new GraphView, new GraphView} {
  resize(QSize(1100, 700).boundedTo(screen()->availableSize() * 0.9));
  legend_->setObjectName("legend");
  summary_->setObjectName("summary");
  summary_->setTextFormat(Qt::PlainText);
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* next = new QPushButton("&Next change");
  next->setObjectName("nextChange");

  auto* grid = new QGridLayout(this);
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
  grid->addLayout(foot, 2, 0, 1, 2);

  connect(next, &QPushButton::clicked, this, &SideBySide::goToNextChange);
  connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this, &QWidget::close);
}

void SideBySide::display(Content content) {
  shown_ = std::move(content);
  visited_ = -1;
  const Theme& theme = Theme::of(palette());
  const auto entry = [](const QColor& colour, size_t count, const QString& what) {
    return QString("<span style='color:%1'>●</span> %2 %3")
        .arg(colour.name(), QString::number(count), what);
  };
  const Difference& difference = shown_.difference;
  legend_->setText(QStringList{entry(theme.error, difference.removed.size(), "removed"),
                               entry(theme.success, difference.added.size(), "added"),
                               entry(theme.warning, difference.changed.size(), "changed")}
                       .join(" &nbsp; "));
  summary_->setText(toSentence(difference.text()));
  for (const size_t side : {kBefore, kAfter})
    views_[side]->source().show(shown_.facts[side], shown_.graphs[side]);
  mark();
}

bool SideBySide::isLaidOut() const {
  return shown_.facts[kBefore] &&
         views_[kBefore]->source().shows(shown_.facts[kBefore], shown_.graphs[kBefore]) &&
         views_[kAfter]->source().shows(shown_.facts[kAfter], shown_.graphs[kAfter]);
}

void SideBySide::mark() {
  if (!isLaidOut()) return;
  const Theme& theme = Theme::of(palette());
  std::array<Marks, 2> marks;
  const auto ring = [&](size_t side, NodeRef node, const QColor& colour) {
    if (node.graph == shown_.graphs[side]) marks[side].rings[node.node] = colour;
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

void SideBySide::follow(size_t leader) {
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

void SideBySide::goToNextChange() {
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
  // A change near the start is not worth half a view of nothing.
  const Camera camera = views_[side]->camera();
  const double topmost = views_[side]->source().diagram()->bounds.y + 0.45 * camera.region().height;
  views_[side]->moveCamera({next->second.x, std::max(next->second.y, topmost)}, camera.zoom);
}

}  // namespace cs
