#include "core/passes/rewriter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/ir/constant.h"
#include "core/ops/evaluation.h"

namespace cs {
namespace {

const BlockQuantization* blocksOf(const Tensor& tensor) {
  const QuantizationPtr& quantization = tensor.type.quantization;
  return quantization ? std::get_if<BlockQuantization>(&quantization->details) : nullptr;
}

TensorType typeWith(const Tensor& tensor, int64_t unknownSize) {
  TensorType type = valueTypeOf(tensor);
  if (tensor.hasUnknownDimension()) {
    type.shape = tensor.shapeWithUnknowns();
    std::ranges::replace_if(type.shape, [](int64_t size) { return size < 0; }, unknownSize);
  }
  return type;
}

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
    if (!blocksOf(tensor)) continue;
    auto quantization = std::make_shared<Quantization>(*tensor.type.quantization);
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

}  // namespace

Rewriter::Rewriter(Model& model, int32_t graph)
    : model_(model),
      graphIndex_(graph),
      graph_(model.graphs[graph]),
      originalNodes_(std::ssize(graph_.nodes)),
      producers_(graph_.tensors.size(), kNoNode),
      readers_(graph_.tensors.size()),
      isPinned_(graph_.tensors.size()),
      lostUse_(graph_.tensors.size()) {
  for (Node& node : graph_.nodes) {
    const auto id = static_cast<NodeId>(slots_.size());
    slots_.push_back({std::move(node), id});
    link(id);
  }
  graph_.nodes.clear();
  const auto pin = [&](TensorId id) {
    if (graph_.hasTensor(id)) isPinned_[id] = true;
  };
  std::ranges::for_each(graph_.inputs, pin);
  std::ranges::for_each(graph_.outputs, pin);
  for (const Tensor& tensor : graph_.tensors) {
    if (const BlockQuantization* blocks = blocksOf(tensor))
      std::ranges::for_each(std::array{blocks->scales, blocks->zeroPoints}, pin);
  }
}

TensorId Rewriter::addConstant(std::string_view suffix, const Value& value) {
  return addTensor(suffix, makeConstant({}, value));
}

TensorId Rewriter::addNode(std::string_view suffix, Node node) {
  const TensorId output = addTensor(suffix, {.hasRank = true});
  node.outputs = {output};
  graph_.tensors[output].type = inferOutput(node, 1);
  graph_.tensors[output].signature = inferSignature(node);
  insert(std::move(node));
  return output;
}

void Rewriter::replaceRoot(Node node) {
  node.outputs = slots_[root_].node.outputs;
  insert(std::move(node));
  remove(root_);
}

std::vector<NodeId> Rewriter::takeAffected() { return std::exchange(affected_, {}); }

TensorId Rewriter::addTensor(std::string_view suffix, Tensor tensor) {
  tensor.name = fmt::format("{}/{}", nodeName(graph_, slots_[root_].node), suffix);
  graph_.tensors.push_back(std::move(tensor));
  producers_.push_back(kNoNode);
  readers_.emplace_back();
  isPinned_.push_back(false);
  lostUse_.push_back(true);
  return static_cast<TensorId>(graph_.tensors.size()) - 1;
}

void Rewriter::insert(Node node) {
  const auto id = static_cast<NodeId>(slots_.size());
  node.origins = slots_[root_].node.origins;
  slots_.push_back({std::move(node), slots_[root_].place});
  link(id);
  affected_.push_back(id);
  for (const TensorId output : slots_[id].node.outputs) {
    if (graph_.hasTensor(output))
      std::ranges::copy(readers_[output], std::back_inserter(affected_));
  }
}

void Rewriter::link(NodeId id) {
  for (const TensorId input : slots_[id].node.inputs) {
    if (graph_.hasTensor(input)) readers_[input].push_back(id);
  }
  for (const TensorId output : slots_[id].node.outputs) {
    if (graph_.hasTensor(output)) producers_[output] = id;
  }
}

void Rewriter::remove(NodeId id) {
  const auto isUnused = [&](TensorId tensor) {
    return !graph_.hasTensor(tensor) || (readers_[tensor].empty() && !isPinned_[tensor]);
  };
  for (std::vector<NodeId> doomed{id}; !doomed.empty();) {
    const NodeId next = doomed.back();
    doomed.pop_back();
    if (std::exchange(slots_[next].isRemoved, true)) continue;
    for (const TensorId output : slots_[next].node.outputs) {
      if (!graph_.hasTensor(output) || producers_[output] != next) continue;
      producers_[output] = kNoNode;
      lostUse_[output] = true;
    }
    for (const TensorId input : slots_[next].node.inputs) {
      if (!graph_.hasTensor(input)) continue;
      std::erase(readers_[input], next);
      lostUse_[input] = true;
      if (producers_[input] == kNoNode) continue;
      const Node& producer = slots_[producers_[input]].node;
      const Trait trait = operatorOf(producer).trait;
      if (trait != Trait::HasState && trait != Trait::CallsSubgraphs &&
          std::ranges::all_of(producer.outputs, isUnused)) {
        doomed.push_back(producers_[input]);
      }
    }
  }
}

TensorType Rewriter::inferOutput(const Node& node, int64_t unknownSize) const {
  Types types;
  types.reserve(node.inputs.size());
  std::vector<const TensorType*> inputs;
  for (const TensorId id : node.inputs) {
    inputs.push_back(
        id == kNoTensor ? nullptr : &types.emplace_back(typeWith(graph_.tensors[id], unknownSize)));
  }
  const auto constant = [&](int index) {
    require(graph_.tensors[node.inputs[index]].data != nullptr,
            "a new node's shape depends on a run");
    return decodeConstant(graph_, node.inputs[index]);
  };
  return inferOutputs({model_, graph_, node, std::move(inputs), constant, model_.format})[0];
}

Shape Rewriter::inferSignature(const Node& node) const {
  const Shape& shape = type(node.output()).shape;
  Shape signature(shape.size(), -1);
  try {
    const Shape other = inferOutput(node, 2).shape;
    for (size_t axis = 0; axis < shape.size() && other.size() == shape.size(); ++axis) {
      if (other[axis] == shape[axis]) signature[axis] = shape[axis];
    }
  } catch (const Error&) {
    // The rule takes only some sizes, so no dimension is shown to be fixed.
    return signature;
  }
  return signature == shape ? Shape() : signature;
}

std::vector<TensorId> Rewriter::compactTensors() {
  std::vector<TensorId> map(graph_.tensors.size(), kNoTensor);
  std::vector<Tensor> kept;
  for (size_t id = 0; id < map.size(); ++id) {
    if (lostUse_[id] && !isPinned_[id] && readers_[id].empty() && producers_[id] == kNoNode)
      continue;
    map[id] = static_cast<TensorId>(kept.size());
    kept.push_back(std::move(graph_.tensors[id]));
  }
  graph_.tensors = std::move(kept);
  return map;
}

EditLog Rewriter::commit() && {
  std::vector<NodeId> order(slots_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](NodeId id) { return slots_[id].isRemoved; });
  // Nodes that share a place keep the order they were made in, before the root if it stays.
  std::ranges::sort(
      order, {}, [&](NodeId id) { return std::tuple(slots_[id].place, id < originalNodes_, id); });

  EditLog log{std::vector<NodeId>(originalNodes_, kNoNode), compactTensors(), {}};
  for (const NodeId id : order) {
    const auto index = static_cast<NodeId>(graph_.nodes.size());
    (id < originalNodes_ ? log.nodeMap[id] : log.added.emplace_back()) = index;
    graph_.nodes.push_back(std::move(slots_[id].node));
  }
  renumberTensors(model_, graphIndex_, log.tensorMap);
  return log;
}

}  // namespace cs
