#include "app/window/menus.h"
#include "core/analysis/navigation.h"
#include "widgets/graph/graph_page.h"

namespace cs {
namespace {

/// The selections of this version of the model, for going back and forward.
class Trail : public QObject {
 public:
  Trail(Document& document, Actions& actions) : QObject(&actions), document_(document) {
    connect(&document, &Document::modelChanged, this, [this] {
      selections_.clear();
      place_ = -1;
    });
    connect(&document, &Document::selectionChanged, this, [&, this] {
      record();
      actions.update();
    });
  }

  bool canGo(int step) const {
    return place_ + step >= 0 && place_ + step < std::ssize(selections_);
  }
  void go(int step) {
    place_ += step;
    document_.reveal(selections_[place_]);
  }

 private:
  void record() {
    constexpr int64_t kLongest = 200;
    if (place_ >= 0 && selections_[place_] == document_.selection()) return;
    selections_.resize(place_ + 1);
    if (std::ssize(selections_) == kLongest) selections_.erase(selections_.begin());
    selections_.push_back(document_.selection());
    place_ = std::ssize(selections_) - 1;
  }

  Document& document_;
  std::vector<Selection> selections_;
  int64_t place_ = -1;
};

void goToNeighbour(Document& document, Reach reach) {
  const ModelFacts& facts = *document.facts();
  const Selection& selection = document.selection();
  const Graph& graph = facts.graph(selection.graph);
  const std::vector<TensorId>& ends = reach == Reach::Downstream ? graph.inputs : graph.outputs;
  const Neighbour next =
      !selection.nodes.empty() ? neighbourOf(facts, selection.node(), reach)
      : !selection.isEmpty()
          ? neighbourOf(facts, TensorRef{selection.graph, selection.tensor}, reach)
          : Neighbour{.tensor = ends.empty() ? kNoTensor : ends[0]};
  if (next.node != kNoNode) document.reveal(Selection::of(NodeRef{selection.graph, next.node}));
  if (graph.hasTensor(next.tensor))
    document.reveal(Selection::of(TensorRef{selection.graph, next.tensor}));
}

void highlight(Document& document, Reach reach) {
  const ModelFacts& facts = *document.facts();
  const Selection& selection = document.selection();
  const Topology& topology = facts.topology(selection.graph);
  std::vector<NodeId> start = selection.nodes;
  if (start.empty() && reach == Reach::Downstream)
    start.assign(topology.readers(selection.tensor).begin(),
                 topology.readers(selection.tensor).end());
  if (start.empty() && reach == Reach::Upstream && topology.producer(selection.tensor) != kNoNode)
    start = {topology.producer(selection.tensor)};
  document.setHighlight(reachableFrom(facts, selection.graph, start, reach));
}

void leaveSubgraph(Document& document) {
  const std::vector<NodeRef> callers =
      callersOf(document.facts()->model(), document.selection().graph);
  document.reveal(callers.empty() ? Selection() : Selection::of(callers.back()));
}

}  // namespace

void addGoActions(QMenu* menu, Actions& actions, Document& document, GraphPage& page) {
  auto* trail = new Trail(document, actions);
  actions.add(
      menu, "&Back", Qt::ALT | Qt::Key_Left, [=] { trail->go(-1); },
      [=] { return trail->canGo(-1); });
  actions.add(
      menu, "&Forward", Qt::ALT | Qt::Key_Right, [=] { trail->go(1); },
      [=] { return trail->canGo(1); });
  menu->addSeparator();

  const auto hasOperator = [&] { return !document.selection().nodes.empty(); };
  const auto toSibling = [&document](int step) {
    return [&document, step] {
      const NodeRef node = document.selection().node();
      document.reveal(Selection::of(NodeRef{node.graph, siblingOf(*document.facts(), node, step)}));
    };
  };
  const std::array moves = {
      actions.add(menu, "&Producer", Qt::Key_Up, [&] { goToNeighbour(document, Reach::Upstream); }),
      actions.add(menu, "&Consumer", Qt::Key_Down,
                  [&] { goToNeighbour(document, Reach::Downstream); }),
      actions.add(menu, "Pre&vious Branch", Qt::Key_Left, toSibling(-1), hasOperator),
      actions.add(menu, "&Next Branch", Qt::Key_Right, toSibling(1), hasOperator)};
  for (QAction* move : moves) confineToGraph(move, page);
  QObject::connect(&page.view(), &GraphView::diagramChanged, &actions, [moves, &page] {
    constexpr std::array kKeys = {Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right};
    const size_t turn = page.view().source().style().flow == Flow::Down ? 0 : 2;
    for (size_t i = 0; i < moves.size(); ++i)
      moves[i]->setShortcut(kKeys[(i + turn) % kKeys.size()]);
  });
  menu->addSeparator();

  const auto subgraph = [&, hasOperator] {
    return hasOperator() ? mainSubgraphOf(document.facts()->model(), document.selection().node())
                         : std::nullopt;
  };
  confineToGraph(actions.add(
                     ActionId::EnterSubgraph, menu, "&Enter Subgraph", Qt::Key_Return,
                     [&, subgraph] { document.select({*subgraph()}); },
                     [=] { return subgraph().has_value(); }),
                 page);
  confineToGraph(
      actions.add(
          ActionId::LeaveSubgraph, menu, "&Leave Subgraph", Qt::Key_Backspace,
          [&] { leaveSubgraph(document); }, [&] { return document.selection().graph != 0; }),
      page);
  menu->addSeparator();

  const auto hasSelection = [&] { return !document.selection().isEmpty(); };
  confineToGraph(actions.add(
                     ActionId::HighlightUpstream, menu, "Highlight &Upstream", Qt::CTRL | Qt::Key_U,
                     [&] { highlight(document, Reach::Upstream); }, hasSelection),
                 page);
  confineToGraph(
      actions.add(
          ActionId::HighlightDownstream, menu, "Highlight &Downstream", Qt::CTRL | Qt::Key_D,
          [&] { highlight(document, Reach::Downstream); }, hasSelection),
      page);
}

}  // namespace cs
