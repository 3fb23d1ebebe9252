#include "core/passes/diff/counterparts.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <unordered_map>

#include "core/base/cancel.h"
#include "core/base/function_ref.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

/// One of the two graphs.
struct Side {
  Side(const ModelFacts& model, int32_t subgraph)
      : facts(model),
        index(subgraph),
        graph(model.graph(subgraph)),
        links(model.topology(subgraph)),
        partners(graph.nodes.size(), kNoNode) {}

  const ModelFacts& facts;
  int32_t index;
  const Graph& graph;
  const Topology& links;
  std::vector<NodeId> partners;
};

/// What two operators must share. Empty if the operator has no such thing.
using Key = std::string (*)(const Side&, const Node&);

std::string weightsKey(const Side& side, const Node& node) {
  std::string key;
  for (const TensorId id : node.inputs) {
    if (!side.graph.hasTensor(id) || side.facts.steers({side.index, id})) continue;
    const Tensor& tensor = side.graph.tensors[id];
    if (tensor.data && tensor.data->problem().empty() && tensor.type.count() > 1)
      key += fmt::format("{:x} ", std::hash<std::string_view>()(tensor.data->content().text()));
  }
  return key;
}

std::string nameKey(const Side& side, const Node& node) {
  return std::string(nodeName(side.graph, node));
}

std::string formKey(const Side& side, const Node& node) {
  std::string key = "(";
  for (const TensorId id : node.outputs)
    key += side.graph.hasTensor(id) ? formatShape(side.graph.tensors[id].type.shape) : "-";
  for (size_t i = 0; i < node.options.fields().size(); ++i) key += ' ' + node.options.text(i);
  return key;
}

/// The one key that operators of different types can share.
std::string wiringKey(const Side& side, const Node& node) {
  std::string key;
  for (const auto* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids)
      key += (side.graph.hasTensor(id) ? tensorLabel(side.graph, id) : "") + '\n';
  }
  return key;
}

std::string typeKey(const Side&, const Node&) { return "any"; }

class OperatorPairing {
 public:
  OperatorPairing(Side before, Side after) : before_(std::move(before)), after_(std::move(after)) {}

  std::vector<NodeId> run() && {
    pairAll(weightsKey, Groups::Single);
    if (!haveNamesShifted()) pairAll(nameKey, Groups::Single);
    for (const auto ports : {&Graph::inputs, &Graph::outputs})
      noteTensors(before_.graph.*ports, after_.graph.*ports);
    spread();
    for (const Key key : {nameKey, formKey, typeKey}) {
      pairAll(key, key == formKey ? Groups::EqualSize : Groups::Single);
      spread();
    }
    pairAll(wiringKey, Groups::Single);
    return std::move(before_.partners);
  }

 private:
  /// Which groups of operators with one key are paired, in their order.
  enum class Groups : uint8_t { Single, EqualSize, Any };

  void noteTensors(const std::vector<TensorId>& was, const std::vector<TensorId>& is) {
    for (size_t i = 0; i < std::min(was.size(), is.size()); ++i) {
      if (seen_.emplace(was[i], is[i]).second) pending_.emplace_back(was[i], is[i]);
    }
  }

  void pair(NodeId was, NodeId is) {
    before_.partners[was] = is;
    after_.partners[is] = was;
    noteTensors(before_.graph.nodes[was].inputs, after_.graph.nodes[is].inputs);
    noteTensors(before_.graph.nodes[was].outputs, after_.graph.nodes[is].outputs);
  }

  void pairAmong(std::span<const NodeId> was, std::span<const NodeId> is, Key key, Groups groups) {
    std::map<std::string, std::array<std::vector<NodeId>, 2>> byKey;
    for (const size_t at : {0, 1}) {
      const Side& side = at == 0 ? before_ : after_;
      for (const NodeId id : at == 0 ? was : is) {
        if (id == kNoNode || side.partners[id] != kNoNode) continue;
        const std::string text = key(side, side.graph.nodes[id]);
        if (text.empty()) continue;
        std::string type = key == wiringKey ? "" : operatorName(side.graph.nodes[id]);
        std::vector<NodeId>& group = byKey[type.append(" ").append(text)][at];
        if (group.empty() || group.back() != id) group.push_back(id);
      }
    }
    for (const auto& [a, b] : byKey | std::views::values) {
      if ((groups != Groups::Any && a.size() != b.size()) ||
          (groups == Groups::Single && a.size() != 1))
        continue;
      for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) pair(a[i], b[i]);
    }
  }

  void pairAll(Key key, Groups groups) {
    const auto all = [](const Side& side) {
      const auto ids = std::views::iota(0, static_cast<NodeId>(side.graph.nodes.size()));
      return std::vector<NodeId>(ids.begin(), ids.end());
    };
    pairAmong(all(before_), all(after_), key, groups);
  }

  /// Converters number their names, so that one more layer gives each the name of its neighbour.
  bool haveNamesShifted() const {
    std::set<std::string_view> names;
    for (const Node& node : after_.graph.nodes) names.insert(nodeName(after_.graph, node));
    for (size_t was = 0; was < before_.partners.size(); ++was) {
      if (before_.partners[was] == kNoNode) continue;
      const std::string_view name = nodeName(before_.graph, before_.graph.nodes[was]);
      if (name != nodeName(after_.graph, after_.graph.nodes[before_.partners[was]]) &&
          names.contains(name))
        return true;
    }
    return false;
  }

  /// From paired tensors to their writers and readers. Readers that are alike wait until nothing
  /// else can tell them apart.
  void spread() {
    std::deque<std::pair<TensorId, TensorId>> undecided;
    while (!pending_.empty() || !undecided.empty()) {
      const bool isLastTry = pending_.empty();
      auto& queue = isLastTry ? undecided : pending_;
      const auto [was, is] = queue.front();
      queue.pop_front();
      const std::span<const NodeId> theirs = before_.links.readers(was);
      const std::span<const NodeId> ours = after_.links.readers(is);
      if (isLastTry) {
        for (const Key key : {nameKey, formKey, typeKey}) pairAmong(theirs, ours, key, Groups::Any);
      } else if (before_.graph.hasTensor(was) && !before_.graph.tensors[was].data) {
        pairAmong(std::array{before_.links.producer(was)}, std::array{after_.links.producer(is)},
                  typeKey, Groups::Single);
        pairAmong(theirs, ours, typeKey, Groups::Single);
        undecided.emplace_back(was, is);
      }
    }
  }

  Side before_;
  Side after_;
  std::deque<std::pair<TensorId, TensorId>> pending_;
  std::set<std::pair<TensorId, TensorId>> seen_;
};

class GraphPairing {
 public:
  GraphPairing(const ModelFacts& before, const ModelFacts& after, std::stop_token stop)
      : before_(before), after_(after), stop_(std::move(stop)) {}

  std::vector<GraphCounterparts> run() && {
    for (const Signature& was : before_.model().signatures) {
      for (const Signature& is : after_.model().signatures) {
        if (was.key == is.key) pair(was.graph, is.graph);
      }
    }
    pair(0, 0);
    followCalls();
    std::unordered_multimap<std::string_view, int32_t> byName;
    for (int32_t is = 0; after_.model().hasGraph(is); ++is)
      byName.emplace(after_.graph(is).name, is);
    for (int32_t was = 0; before_.model().hasGraph(was); ++was) {
      const std::string& name = before_.graph(was).name;
      if (after_.model().hasGraph(was) && after_.graph(was).name == name) pair(was, was);
      if (!isPaired_[0].contains(was) && byName.count(name) == 1)
        pair(was, byName.find(name)->second);
      followCalls();
    }
    std::ranges::sort(pairs_, {}, &GraphCounterparts::after);
    return std::move(pairs_);
  }

 private:
  void pair(int64_t was, int64_t is) {
    throwIfCancelled(stop_);
    if (!before_.model().hasGraph(was) || !after_.model().hasGraph(is) ||
        isPaired_[0].contains(was) || isPaired_[1].contains(is))
      return;
    isPaired_[0].insert(was);
    isPaired_[1].insert(is);
    const Side a(before_, static_cast<int32_t>(was));
    const Side b(after_, static_cast<int32_t>(is));
    pairs_.push_back({a.index, b.index, OperatorPairing(a, b).run()});
  }

  void followCalls() {
    for (; followed_ < pairs_.size(); ++followed_) {
      const GraphCounterparts caller = pairs_[followed_];
      for (NodeId id = 0; id < std::ssize(caller.nodes); ++id) {
        if (caller.nodes[id] == kNoNode) continue;
        const std::vector<SubgraphCall> was = subgraphsOf(before_.node({caller.before, id}));
        const std::vector<SubgraphCall> is =
            subgraphsOf(after_.node({caller.after, caller.nodes[id]}));
        for (size_t i = 0; i < std::min(was.size(), is.size()); ++i)
          pair(was[i].graph, is[i].graph);
      }
    }
  }

  const ModelFacts& before_;
  const ModelFacts& after_;
  std::stop_token stop_;
  std::vector<GraphCounterparts> pairs_;
  std::array<std::set<int64_t>, 2> isPaired_;
  size_t followed_ = 0;
};

}  // namespace

std::vector<GraphCounterparts> findCounterparts(const ModelFacts& before, const ModelFacts& after,
                                                const std::stop_token& stop) {
  return GraphPairing(before, after, stop).run();
}

std::vector<GraphCounterparts> counterpartsIn(const std::vector<EditLog>& logs) {
  std::vector<GraphCounterparts> pairs;
  pairs.reserve(logs.size());
  for (int32_t graph = 0; graph < std::ssize(logs); ++graph)
    pairs.push_back({graph, graph, logs[graph].nodeMap});
  return pairs;
}

}  // namespace cs
