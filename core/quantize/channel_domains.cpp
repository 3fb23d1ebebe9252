#include "core/quantize/channel_domains.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/topology.h"
#include "core/passes/operations.h"
#include "core/quantize/disjoint_sets.h"
#include "core/quantize/layer.h"

namespace cs {
namespace {

/// Each operator either lets the factors of an operand through, makes up for them, or pins them
/// to 1.
class DomainFinder {
 public:
  DomainFinder(const Graph& graph, const std::vector<Observed>& observed, bool passesGates)
      : graph_(graph),
        topology_(graph),
        observed_(observed),
        passesGates_(passesGates),
        sets_(graph.tensors.size()),
        isPinned_(graph.tensors.size()) {}

  std::vector<ChannelDomain> find() {
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      if (!relate(id)) pinAll(graph_.nodes[id]);
    }
    std::map<size_t, ChannelDomain> domains;
    std::set<size_t> pinned;
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      const bool isFree = !isPinned_[id] && topology_.producer(id) != kNoNode &&
                          !topology_.isOutput(id) && observed_[id].isFinite() &&
                          channelsOf(id) > 1 &&
                          channelsOf(id) == std::ssize(observed_[id].channels);
      isFree ? domains[sets_.rootOf(id)].tensors.push_back(id)
             : void(pinned.insert(sets_.rootOf(id)));
    }
    for (const auto& [tensor, node] : readers_)
      domains[sets_.rootOf(tensor)].readers.push_back(node);
    for (const auto& [tensor, node] : gates_) domains[sets_.rootOf(tensor)].gates.push_back(node);
    for (const TensorId tensor : bounded_) domains[sets_.rootOf(tensor)].bounded.push_back(tensor);
    std::vector<ChannelDomain> free;
    for (auto& [root, domain] : domains) {
      if (!pinned.contains(root)) free.push_back(std::move(domain));
    }
    return free;
  }

 private:
  int64_t channelsOf(TensorId id) const {
    const Shape& shape = graph_.tensors[id].shapeWithUnknowns();
    return shape.empty() ? 1 : shape.back();
  }

  void pin(TensorId id) {
    if (id != kNoTensor) isPinned_[id] = true;
  }
  void pinAll(const Node& node) {
    for (const auto* ids : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *ids) pin(id);
    }
  }

  bool pass(TensorId from, const Node& node) {
    if (!isFloatActivation(graph_, from) || channelsOf(from) != channelsOf(node.output()))
      return false;
    sets_.unite(from, node.output());
    return true;
  }

  /// False if the operator can do nothing with factors.
  bool relate(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (node.outputs.size() != 1 || !isFloatActivation(graph_, node.output())) return false;
    const Activation activation = activationOf(node);
    if (activation == Activation::Relu6 || node.code == Op::Relu6) {
      bounded_.push_back(node.output());
    } else if (activation != Activation::None && activation != Activation::Relu) {
      pin(node.output());
    }
    if (const std::optional<Layer> layer = Layer::of(graph_, node)) {
      if (layer->keepsChannelsApart()) {
        readers_.emplace_back(layer->input, id);
      } else {
        pin(layer->input);
      }
      if (layer->rows != channelsOf(node.output())) pin(node.output());
      return true;
    }
    if (node.code == Op::Mul) return constantOperandOf(graph_, node) || relateProduct(node);
    if (node.code == Op::Add || node.code == Op::Sub) {
      return std::ranges::all_of(node.inputs,
                                 [&](TensorId input) {
                                   return isFloatConstant(graph_, input) || pass(input, node);
                                 }) &&
             std::ranges::any_of(node.inputs,
                                 [&](TensorId input) { return isFloatActivation(graph_, input); });
    }
    if (passesGates_ && (node.code == Op::HardSwish || isGateOfSwish(node))) {
      gates_.emplace_back(node.inputs[0], id);
      if (node.code == Op::HardSwish) return pass(node.inputs[0], node);
      pin(node.output());
      return true;
    }
    if (node.code != Op::Relu6 &&
        !(operatorOf(node).has(Trait::PassesChannelFactors) && leavesLastAxis(node)))
      return false;
    for (const TensorId other : std::span(node.inputs).subspan(1)) pin(other);
    return pass(node.inputs[0], node);
  }

  bool isGateOfSwish(const Node& node) const {
    const std::span<const NodeId> readers = topology_.readers(node.output());
    return node.code == Op::Logistic && readers.size() == 1 &&
           graph_.nodes[readers[0]].code == Op::Mul &&
           std::ranges::count(graph_.nodes[readers[0]].inputs, node.inputs[0]) == 1;
  }

  /// An axis of the same length may take its place, or a value be padded in.
  bool leavesLastAxis(const Node& node) const {
    if (node.code == Op::Pad) return node.input(2) == kNoTensor;
    if (operatorOf(node).category != Category::Reduction) return true;
    if (!graph_.tensors[node.inputs[1]].data) return false;
    const int64_t last = graph_.tensors[node.inputs[0]].type.rank() - 1;
    return std::ranges::none_of(integersOf(decodeConstant(graph_, node.inputs[1])),
                                [&](int64_t axis) { return axis == -1 || axis == last; });
  }

  /// The factors pass through one operand, and the other is a gate that stays as it is.
  bool relateProduct(const Node& node) {
    const auto merit = [&](TensorId id) {
      const NodeId producer = topology_.producer(id);
      const Node* maker = producer == kNoNode ? nullptr : &graph_.nodes[producer];
      return std::tuple(maker && channelsOf(id) == channelsOf(node.output()) &&
                            !operatorOf(*maker).has(Trait::HasFixedRange),
                        maker && maker->code == Op::Mul && constantOperandOf(graph_, *maker) &&
                            channelsOf(maker->inputs[1 - *constantOperandOf(graph_, *maker)]) == 1,
                        graph_.tensors[id].type.count());
    };
    const size_t carrier = merit(node.inputs[1]) > merit(node.inputs[0]) ? 1 : 0;
    pin(node.inputs[1 - carrier]);
    return pass(node.inputs[carrier], node);
  }

  const Graph& graph_;
  Topology topology_;
  const std::vector<Observed>& observed_;
  bool passesGates_;
  DisjointSets sets_;
  std::vector<bool> isPinned_;
  std::vector<std::pair<TensorId, NodeId>> readers_;
  std::vector<std::pair<TensorId, NodeId>> gates_;
  std::vector<TensorId> bounded_;
};

}  // namespace

std::optional<size_t> constantOperandOf(const Graph& graph, const Node& node) {
  if (node.code != Op::Mul && node.code != Op::Add && node.code != Op::Sub) return std::nullopt;
  for (const size_t at : {0, 1}) {
    if (isFloatConstant(graph, node.input(at)) && isFloatActivation(graph, node.input(1 - at)))
      return at;
  }
  return std::nullopt;
}

std::vector<ChannelDomain> findChannelDomains(const Graph& graph,
                                              const std::vector<Observed>& observed,
                                              bool passesGates) {
  return DomainFinder(graph, observed, passesGates).find();
}

}  // namespace cs
