#include "widgets/graph/graph_page.h"

#include "core/analysis/navigation.h"
#include "core/diagnose/check/model_check.h"
#include "widgets/inputs/input_bar.h"
#include "widgets/parts.h"
#include "widgets/rich_text.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

void addRunMarks(Marks& marks, const SessionState& state, int32_t graph) {
  const RunStatus& run = state.run;
  for (const Breakpoint& each : state.breakpoints) {
    if (each.node && each.node->graph == graph)
      marks.breakpoints[each.node->node] |= each.isEnabled;
  }
  if (run.phase == RunStatus::Phase::Idle) return;
  const CallStackEntry* call = nullptr;
  for (const CallStackEntry& entry : run.stack) {
    if (entry.node.graph == graph) call = &entry;
  }
  if (call) marks.current = call->node.node;
  marks.hasFailed = run.stop.reason == Stop::Reason::Error;
  const auto count = std::ssize(state.facts()->graph(graph).nodes);
  marks.hasRun.resize(count);
  if (call && (!call->role.empty() || run.generation)) {
    for (const NodeId node : call->done) marks.hasRun[node] = true;
  } else if (run.position < count) {
    for (int64_t step = 0; step < run.position; ++step) {
      const auto [ran, node] = run.timeline[step].node;
      if (ran == graph && node != kNoNode) marks.hasRun[node] = node != marks.current;
    }
  } else {
    for (NodeId node = 0; node < count; ++node) {
      if (run.timeline.hasRun({graph, node}, run.position))
        marks.hasRun[node] = node != marks.current;
    }
  }
  for (const TensorRef tensor : run.edited) {
    if (tensor.graph == graph) marks.edited.push_back(tensor.tensor);
  }
}

}  // namespace

GraphPage::GraphPage(Document& document)
    : document_(document), view_(new GraphView), breadcrumbs_(new QLabel) {
  breadcrumbs_->setObjectName("breadcrumbs");
  breadcrumbs_->setTextFormat(Qt::RichText);
  breadcrumbs_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* inputs = new InputBar(document);
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 4, 8, 4);
  bar->addWidget(breadcrumbs_, 1);
  bar->addWidget(inputs);
  QVBoxLayout* layout = columnIn(this);
  layout->addLayout(bar);
  layout->addWidget(view_, 1);
  setFocusProxy(view_);

  connect(&document, &Document::modelChanged, this, [this](const FactsPtr& previous) {
    colouring_.reset();
    crumbledGraph_ = -1;
    showSelectedGraph(!previous);
  });
  connect(&document, &Document::selectionChanged, this, [this] { showSelectedGraph(false); });
  connect(&document, &Document::revealRequested, this, &GraphPage::revealSelection);
  connect(inputs, &InputBar::clicked, this, &GraphPage::inputsRequested);
  for (const auto change : {&Document::highlightChanged, &Document::runChanged,
                            &Document::breakpointsChanged, &Document::checkChanged})
    connect(&document, change, this, &GraphPage::invalidateMarks);
  connect(&view_->source(), &DiagramSource::failed, &document, &Document::failed);
  connect(view_, &GraphView::diagramChanged, this, [this] {
    updateMarks();
    if (isRevealPending_) revealSelection();
  });
  connect(view_, &GraphView::clicked, this, &GraphPage::select);
  connect(view_, &GraphView::doubleClicked, this, &GraphPage::enter);
  connect(view_, &GraphView::operatorsEnclosed, this, [this](const std::vector<NodeId>& nodes) {
    if (isCurrent()) document_.select({document_.selection().graph, nodes});
  });
  connect(view_, &GraphView::menuRequested, this, [this](const Pick& pick, const QPoint& position) {
    if (pick.kind != Pick::Kind::Nothing && pick.kind != Pick::Kind::Subgraph &&
        !isSet(view_->marks().isSelected, pick.node))
      select(pick, {});
    Q_EMIT menuRequested(position);
  });
  connect(breadcrumbs_, &QLabel::linkActivated, this, [this](const QString& link) {
    const NodeRef caller = linkedNode(link);
    document_.reveal(caller.node == kNoNode ? Selection{caller.graph} : Selection::of(caller));
  });
}

bool GraphPage::isCurrent() const {
  return view_->source().shows(document_.facts(), document_.selection().graph);
}

void GraphPage::setColouring(ColouringPtr colouring) {
  colouring_ = std::move(colouring);
  invalidateMarks();
}

void GraphPage::showSelectedGraph(bool isAnotherModel) {
  if (!document_.facts()) return;
  view_->source().show(document_.facts(), document_.selection().graph, isAnotherModel);
  updateBreadcrumbs();
  invalidateMarks();
}

void GraphPage::invalidateMarks() {
  if (!std::exchange(areMarksStale_, true))
    QMetaObject::invokeMethod(this, &GraphPage::updateMarks, Qt::QueuedConnection);
}

void GraphPage::updateMarks() {
  areMarksStale_ = false;
  if (!isCurrent()) return;
  const Selection& selection = document_.selection();
  const size_t count = document_.facts()->graph(selection.graph).nodes.size();
  Marks marks;
  marks.colouring = colouring_;
  marks.selectedTensor = selection.tensor;
  if (!selection.nodes.empty()) marks.isSelected.resize(count);
  for (const NodeId node : selection.nodes) marks.isSelected[node] = true;
  if (!document_.highlight().empty()) marks.isLit.resize(count);
  const Outline& outline = *view_->source().diagram()->outline;
  for (const NodeRef node : document_.highlight()) {
    if (node.graph == selection.graph)
      marks.isLit[node.node] = marks.isLit[outline.cards()[outline.cardOf(node.node)].id] = true;
  }
  if (const auto& checked = document_.state().check.result) {
    for (const Finding& each : checked->findings) {
      if (each.kind == Finding::Kind::Target && each.isFault() && each.node &&
          each.node->graph == selection.graph)
        marks.rings[outline.cards()[outline.cardOf(each.node->node)].id] =
            Theme::of(palette()).error;
    }
  }
  addRunMarks(marks, document_.state(), selection.graph);
  view_->setMarks(std::move(marks));
}

void GraphPage::updateBreadcrumbs() {
  const int32_t graph = document_.selection().graph;
  if (std::exchange(crumbledGraph_, graph) == graph) return;
  const Model& model = document_.facts()->model();
  const auto link = [&](NodeRef target) {
    return linkTo(target, toHtml(graphLabel(model, target.graph))) + " &nbsp;›&nbsp; ";
  };
  const std::vector<NodeRef> callers = callersOf(model, graph);
  const bool isSignature = std::ranges::count(model.signatures, graph, &Signature::graph) > 0;
  QString text = callers.empty() && graph != 0 && !isSignature ? link({0, kNoNode}) : QString();
  for (size_t i = 0; i < callers.size(); ++i) {
    const Node& caller = document_.facts()->node(callers[i]);
    const std::vector<SubgraphCall> calls = subgraphsOf(caller);
    const auto call = std::ranges::find(
        calls, i + 1 < callers.size() ? callers[i + 1].graph : graph, &SubgraphCall::graph);
    text += link(callers[i]) + toHtml(fmt::format("{} #{} {}: ", printable(shownName(caller)),
                                                  callers[i].node, call->role));
  }
  breadcrumbs_->setText(text + "<b>" + toHtml(graphLabel(model, graph)) + "</b>");
}

void GraphPage::revealSelection() {
  isRevealPending_ = !isCurrent();
  if (isRevealPending_) return;
  const Outline& outline = *view_->source().diagram()->outline;
  const Selection& selection = document_.selection();
  const int32_t card = !selection.nodes.empty() ? outline.cardOf(selection.nodes.back())
                                                : outline.cardShowing(selection.tensor);
  if (card < 0) return;
  // A run that has just stepped shows the next operator too.
  const NodeRef next = document_.state().run.current();
  const bool followsRun = next.graph == selection.graph && next.node != kNoNode &&
                          document_.state().run.stop.node == selection.node();
  if (followsRun) view_->reveal(outline.cardOf(next.node));
  view_->reveal(card);
}

void GraphPage::select(const Pick& pick, Qt::KeyboardModifiers modifiers) {
  if (!isCurrent()) return;
  Selection selection{document_.selection().graph};
  if (pick.kind == Pick::Kind::Subgraph) return document_.select({pick.id});
  if (pick.node != kNoNode) selection.nodes = {pick.node};
  if (pick.kind == Pick::Kind::Tensor) selection.tensor = pick.id;
  if (pick.kind == Pick::Kind::FoldedGroup || pick.kind == Pick::Kind::FrameTitle)
    selection.nodes = operatorsOf(*view_->source().diagram()->outline, pick.id);
  if (modifiers & (Qt::ControlModifier | Qt::ShiftModifier))
    selection = document_.selection().toggled(selection.nodes);
  document_.select(std::move(selection));
}

void GraphPage::enter(const Pick& pick) {
  if (!isCurrent()) return;
  const int32_t graph = document_.selection().graph;
  if (pick.kind == Pick::Kind::FoldedGroup || pick.kind == Pick::Kind::FrameTitle)
    document_.select({graph});
  if (pick.kind != Pick::Kind::Operator) return;
  if (const auto subgraph = mainSubgraphOf(document_.facts()->model(), {graph, pick.node}))
    document_.select({*subgraph});
}

}  // namespace cs
