#include "core/diagnose/match/data_flow.h"

#include <algorithm>
#include <set>

namespace cs {

DataFlow::DataFlow(const Model& model, int32_t index)
    : model_(model), index_(index), topology_(graph()), varies_(graph().tensors.size()) {
  for (TensorId id = 0; id < std::ssize(graph().tensors); ++id) {
    varies_[id] = topology_.isInput(id);
    sources_.push_back(id);
  }
  for (const NodeId id : topology_.order()) {
    const Node& node = graph().nodes[id];
    if (dataInputs(node).empty() && !operatorOf(node).has(Trait::HasState)) continue;
    for (const TensorId output : node.outputs) {
      if (!graph().hasTensor(output)) continue;
      varies_[output] = true;
      computed_.push_back(output);
      if (operatorOf(node).has(Trait::Adapts) && varies(node.input(0)))
        sources_[output] = sources_[node.input(0)];
    }
  }
}

const Node* DataFlow::producer(TensorId tensor) const {
  const NodeId id = topology_.producer(tensor);
  return id == kNoNode ? nullptr : &graph().nodes[id];
}

std::vector<TensorId> DataFlow::dataInputs(const Node& node) const {
  std::vector<TensorId> inputs = node.inputs;
  std::erase_if(inputs, [&](TensorId id) { return !varies(id); });
  return inputs;
}

TensorId DataFlow::beforeEncoding(TensorId tensor) const {
  // The count also ends the walk in a damaged graph with a cycle.
  constexpr int kMostConversions = 4;
  for (int i = 0; i < kMostConversions; ++i) {
    const Node* node = producer(tensor);
    if (!node || !operatorOf(*node).has(Trait::Reencodes) || !graph().hasTensor(node->input(0)))
      break;
    tensor = node->input(0);
  }
  return tensor;
}

std::vector<TensorId> DataFlow::fusableTail(TensorId tensor) const {
  constexpr size_t kLongest = 4;
  std::vector<TensorId> tail;
  while (tail.size() < kLongest && topology_.readers(tensor).size() == 1) {
    const Node& reader = graph().nodes[topology_.readers(tensor)[0]];
    if (!operatorOf(reader).has(Trait::Elementwise) || dataInputs(reader).size() != 1 ||
        !varies(reader.output()))
      break;
    tail.push_back(tensor = reader.output());
  }
  return tail;
}

std::vector<NodeId> DataFlow::stretchBefore(TensorId tensor,
                                            const std::vector<bool>& isKnown) const {
  std::set<NodeId> found;
  for (std::vector<TensorId> open{tensor}; !open.empty();) {
    const Node* node = producer(open.back());
    open.pop_back();
    if (!node) continue;
    for (const TensorId input : dataInputs(*node)) {
      const NodeId before = topology_.producer(input);
      if (!isKnown[input] && before != kNoNode && found.insert(before).second)
        open.push_back(input);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace cs
