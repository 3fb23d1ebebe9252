// How a rewriter puts its graph back together.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/base/sort_unique.h"
#include "core/passes/draft_surroundings.h"
#include "core/passes/rewriter.h"

namespace cs {
namespace {

void renumberTensors(Model& model, int32_t index, const std::vector<TensorId>& map) {
  const auto renumber = [&](TensorId& id) {
    if (id >= 0 && id < std::ssize(map)) id = map[id];
  };
  Graph& graph = model.graphs[index];
  for (Node& node : graph.nodes) {
    for (auto* ids : {&node.inputs, &node.outputs, &node.intermediates})
      std::ranges::for_each(*ids, renumber);
  }
  for (auto* ids : {&graph.inputs, &graph.outputs}) std::ranges::for_each(*ids, renumber);
  for (Tensor& tensor : graph.tensors) {
    const QuantizationPtr& stored = tensor.type.quantization;
    if (!stored || !std::holds_alternative<BlockQuantization>(stored->details)) continue;
    auto quantization = std::make_shared<Quantization>(*stored);
    renumber(std::get<BlockQuantization>(quantization->details).scales);
    renumber(std::get<BlockQuantization>(quantization->details).zeroPoints);
    tensor.type.quantization = std::move(quantization);
  }
  for (Signature& signature : model.signatures) {
    if (signature.graph != index) continue;
    for (auto* entries : {&signature.inputs, &signature.outputs}) {
      for (Signature::Entry& entry : *entries) renumber(entry.tensor);
    }
  }
}

/// Numbers each name from `firstNew` on that an earlier tensor has.
void makeNamesUnique(std::vector<Tensor>& tensors, size_t firstNew) {
  if (firstNew == tensors.size()) return;
  std::unordered_map<std::string_view, int64_t> repeats;
  for (size_t id = 0; id < tensors.size(); ++id) {
    std::string& name = tensors[id].name;
    while (id >= firstNew && repeats.contains(name)) name += fmt::format("_{}", ++repeats[name]);
    repeats.emplace(name, 0);
  }
}

}  // namespace

std::vector<NodeId> Rewriter::order() const {
  std::vector<std::pair<int32_t, NodeId>> byPlace;
  for (const Slot& slot : slots_) {
    if (!slot.isRemoved) byPlace.emplace_back(slot.place, slot.node.id);
  }
  std::ranges::sort(byPlace);

  std::vector<NodeId> sorted;
  std::vector<bool> isSeen(slots_.size());
  // Each with the next of its operands to look at.
  std::vector<std::pair<NodeId, size_t>> stack;
  const auto enter = [&](NodeId id) {
    if (id == kNoNode || isSeen[id]) return;
    isSeen[id] = true;
    stack.emplace_back(id, 0);
  };
  for (const auto& [place, first] : byPlace) {
    for (enter(first); !stack.empty();) {
      const RewriterNode& node = slots_[stack.back().first].node;
      if (stack.back().second == node.inputs.size()) {
        sorted.push_back(node.id);
        stack.pop_back();
      } else if (const TensorId input = node.inputs[stack.back().second++]; input != kNoTensor) {
        enter(facts_[input].producer);
      }
    }
  }
  return sorted;
}

std::vector<TensorId> Rewriter::compactTensors() {
  std::vector<TensorId> map(facts_.size(), kNoTensor);
  std::vector<Tensor> kept;
  size_t keptOriginals = 0;
  for (TensorId id = 0; id < std::ssize(map); ++id) {
    if (facts_[id].lostUse && uses(id) == 0 && facts_[id].producer == kNoNode) continue;
    map[id] = static_cast<TensorId>(kept.size());
    kept.push_back(std::move(graph_.tensors[id]));
    keptOriginals += id < originalTensors_;
  }
  graph_.tensors = std::move(kept);
  makeNamesUnique(graph_.tensors, keptOriginals);

  std::vector<TensorId> path;
  for (TensorId id = 0; id < std::ssize(map); ++id) {
    TensorId last = id;
    for (; facts_[last].mergedInto != kNoTensor; last = facts_[last].mergedInto)
      path.push_back(last);
    for (; !path.empty(); path.pop_back()) facts_[path.back()].mergedInto = last;
    map[id] = map[last];
  }
  return map;
}

EditLog Rewriter::commit() && {
  std::vector<NodeId> ids;
  if (nodeCount() > originalNodes_) {
    ids = order();
  } else {
    for (const Slot& slot : slots_) {
      if (!slot.isRemoved) ids.push_back(slot.node.id);
    }
  }
  const DraftSurroundings around(*this);
  for (const NodeId id : ids) slots_[id].node.version = versionFor(id, {slots_[id].node, around});
  EditLog log{std::vector<NodeId>(originalNodes_, kNoNode), compactTensors(), {}};
  for (const NodeId id : ids) {
    Slot& slot = slots_[id];
    const auto index = static_cast<NodeId>(graph_.nodes.size());
    (slot.original == kNoNode ? log.added.emplace_back() : log.nodeMap[slot.original]) = index;
    sortUnique(slot.origins);
    graph_.nodes.push_back(std::move(static_cast<Node&>(slot.node)));
    graph_.nodes.back().origins = std::move(slot.origins);
  }
  renumberTensors(model_, graphIndex_, log.tensorMap);
  for (const TensorId port : relaidPorts_) log.relaidPorts.push_back(log.tensorMap[port]);
  log.tensorMap.resize(originalTensors_);
  return log;
}

}  // namespace cs
