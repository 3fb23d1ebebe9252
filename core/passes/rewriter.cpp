#include "core/passes/rewriter.h"

#include <algorithm>
#include <utility>

#include "core/base/sort_unique.h"
#include "core/ir/constant.h"
#include "core/ops/evaluation.h"
#include "core/ops/static_types.h"
#include "core/passes/draft_surroundings.h"
#include "core/targets/tflite.h"

namespace cs {
namespace {

void requireTensorsExist(const Model& model, int32_t index) {
  const Graph& graph = model.graphs[index];
  const auto exist = [&](const std::vector<TensorId>& ids) {
    return std::ranges::all_of(ids,
                               [&](TensorId id) { return id == kNoTensor || graph.hasTensor(id); });
  };
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!exist(node.inputs) || !exist(node.outputs) || !exist(node.intermediates))
      fail("it cannot be edited, since {} lists a tensor that does not exist",
           nodeLabel(model, {index, id}));
  }
  const auto has = [&](TensorId id) { return graph.hasTensor(id); };
  require(std::ranges::all_of(graph.inputs, has) && std::ranges::all_of(graph.outputs, has),
          "it cannot be edited, since an input or output of {} does not exist",
          graphLabel(model, index));
}

void requireSingleWriters(const Model& model, int32_t index) {
  const Graph& graph = model.graphs[index];
  std::vector<bool> isWritten(graph.tensors.size());
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId output : graph.nodes[id].outputs) {
      if (output == kNoTensor) continue;
      if (isWritten[output])
        fail("it cannot be edited, since {} writes {} a second time", nodeLabel(model, {index, id}),
             tensorLabel(graph, output));
      isWritten[output] = true;
    }
  }
}

}  // namespace

bool isPure(const Graph& graph, const Node& node) {
  const OpEntry& entry = operatorOf(node);
  return entry.canRun() && !entry.hasEffects() && !entry.has(Trait::StaysAsWritten) &&
         std::ranges::none_of(node.inputs, [&](TensorId id) {
           return id != kNoTensor && graph.tensors[id].isVariable;
         });
}

Rewriter::Rewriter(Model& model, int32_t graph)
    : model_(model),
      graphIndex_(graph),
      graph_(model.graphs[graph]),
      originalNodes_(static_cast<NodeId>(graph_.nodes.size())),
      originalTensors_(static_cast<TensorId>(graph_.tensors.size())) {
  requireTensorsExist(model, graph);
  requireSingleWriters(model, graph);
  const Topology topology(graph_);
  const StaticTypes types(model, graph_, topology);
  for (TensorId id = 0; id < originalTensors_; ++id)
    facts_.push_back({.type = types.type(id), .isFixed = types.isCertain(id)});
  for (NodeId id = 0; id < originalNodes_; ++id) {
    std::vector<uint32_t> origins = std::exchange(graph_.nodes[id].origins, {});
    slots_.push_back({.node = {std::move(graph_.nodes[id]), id},
                      .origins = std::move(origins),
                      .problem = types.facts(id).problem,
                      .place = originalNodes_,
                      .original = id});
    link(id);
  }
  for (int32_t place = 0; const NodeId id : topology.order()) slots_[id].place = place++;
  graph_.nodes.clear();
  pinPorts();
  const DraftSurroundings around(*this);
  for (Slot& slot : slots_) {
    if (slot.problem.empty()) slot.neededVersion = tflite::neededVersion({slot.node, around});
  }
}

int32_t Rewriter::versionFor(NodeId id, const OperatorUse& use) const {
  if (id != kNoNode && !problem(id).empty()) return use.node.version;
  const int32_t needed = tflite::neededVersion(use);
  return id != kNoNode && needed == slots_[id].neededVersion ? use.node.version : needed;
}

void Rewriter::pinPorts() {
  for (const TensorId id : graph_.inputs) facts_[id].isInput = true;
  for (const TensorId id : graph_.outputs) facts_[id].isOutput = true;
  const auto hold = [&](TensorId id) {
    if (graph_.hasTensor(id) && !isPinned(id)) facts_[id].isHeld = true;
  };
  for (const Tensor& tensor : graph_.tensors) {
    const QuantizationPtr& quantization = tensor.type.quantization;
    if (const auto* blocks =
            quantization ? std::get_if<BlockQuantization>(&quantization->details) : nullptr) {
      hold(blocks->scales);
      hold(blocks->zeroPoints);
    }
  }
  for (const Signature& signature : model_.signatures) {
    if (signature.graph != graphIndex_) continue;
    for (const Signature::Entry& entry : signature.outputs) hold(entry.tensor);
  }
}

Shape Rewriter::shape(TensorId id) const {
  if (hasFixedShape(id)) return type(id).shape;
  const Tensor& tensor = graph_.tensors[id];
  return tensor.hasUnknownDimension() ? tensor.shapeWithUnknowns() : Shape(type(id).rank(), -1);
}

bool Rewriter::isConstant(TensorId id) const {
  if (id == kNoTensor || facts_[id].isComputed || facts_[id].isInput) return false;
  const Tensor& tensor = graph_.tensors[id];
  return !tensor.isVariable && tensor.compression == 0 &&
         (tensor.data || std::ranges::count(tensor.type.shape, 0) > 0);
}

Value Rewriter::value(TensorId id) const { return decodeConstant(graph_, id); }

const RewriterNode* Rewriter::producer(TensorId id) const {
  return id == kNoTensor || facts_[id].producer == kNoNode ? nullptr : node(facts_[id].producer);
}

std::vector<const RewriterNode*> Rewriter::readers(TensorId id) const {
  std::vector<NodeId>& ids = facts_[id].readers;
  std::erase_if(ids, [&](NodeId reader) { return slots_[reader].isRemoved; });
  sortUnique(ids);
  std::vector<const RewriterNode*> nodes;
  for (const NodeId reader : ids) nodes.push_back(&slots_[reader].node);
  return nodes;
}

bool Rewriter::isPinned(TensorId id) const {
  return facts_[id].isInput || facts_[id].isOutput || facts_[id].isHeld;
}

Types Rewriter::infer(const Node& node, int64_t unknownSize) const {
  std::deque<TensorType> standIns;
  std::vector<const TensorType*> inputs;
  for (const TensorId id : node.inputs) {
    inputs.push_back(id == kNoTensor ? nullptr : &type(id));
    if (id == kNoTensor || unknownSize == 1 || !graph_.tensors[id].hasUnknownDimension()) continue;
    Shape sizes = shape(id);
    std::ranges::replace(sizes, -1, unknownSize);
    inputs.back() = &standIns.emplace_back(type(id).withShape(std::move(sizes)));
  }
  return infer(node, std::move(inputs));
}

Types Rewriter::infer(const Node& node, std::vector<const TensorType*> inputs) const {
  checkOperands(graph_, node);
  const auto constant = [&](int index) {
    if (!isConstant(node.inputs[index])) throw UnknownUntilRun();
    return value(node.inputs[index]);
  };
  return inferOutputs({model_, graph_, node, std::move(inputs), constant, model_.format});
}

void Rewriter::inferIfNowKnown(NodeId id) {
  const Node& node = slots_[id].node;
  const auto isFixed = [&](TensorId tensor) {
    return tensor == kNoTensor || hasFixedShape(tensor);
  };
  if (std::ranges::all_of(node.outputs, isFixed) || !std::ranges::all_of(node.inputs, isFixed) ||
      !problem(id).empty() || !operatorOf(node).infer) {
    return;
  }
  if (node.code == Op::ReadVariable && graph_.tensors[node.output()].hasUnknownDimension()) return;
  try {
    for (size_t i = 0; TensorType& type : infer(node)) {
      const TensorId output = node.outputs[i++];
      if (output != kNoTensor) declareComputed(output, std::move(type), {}, true);
    }
  } catch (const UnknownUntilRun&) {
    return;
  }
}

void Rewriter::inferAgain() {
  for (TensorFacts& facts : facts_) facts.isFixed &= !facts.isComputed;
  for (const NodeId id : order()) {
    try {
      inferIfNowKnown(id);
    } catch (const Error& error) {
      const Node& node = slots_[id].node;
      fail("{} '{}' would be invalid: {}", operatorName(node), nodeName(graph_, node),
           error.what());
    }
  }
}

TensorId Rewriter::addTensor(Tensor tensor, bool isComputed) {
  facts_.push_back({.type = valueTypeOf(tensor),
                    .isFixed = !tensor.hasUnknownDimension(),
                    .isComputed = isComputed,
                    .lostUse = true});
  graph_.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(facts_.size()) - 1;
}

void Rewriter::dropTensorsFrom(TensorId first) noexcept {
  while (std::ssize(facts_) > first) {
    facts_.pop_back();
    graph_.tensors.pop_back();
  }
}

void Rewriter::declare(TensorId id, Tensor tensor) {
  TensorFacts& facts = facts_[id];
  facts.type = valueTypeOf(tensor);
  facts.isComputed = facts.producer != kNoNode;
  facts.isFixed = !facts.isComputed && !tensor.hasUnknownDimension();
  graph_.tensors[id] = std::move(tensor);
}

void Rewriter::declareComputed(TensorId id, TensorType type, Shape signature, bool isFixed) {
  Tensor& tensor = graph_.tensors[id];
  // A float tensor's recorded range is no part of what rules infer.
  if (type.quantization || tensor.type.dtype != type.dtype)
    tensor.type.quantization = type.quantization;
  tensor.type.dtype = type.dtype;
  tensor.type.shape = type.shape;
  tensor.signature = std::move(signature);
  facts_[id].type = std::move(type);
  facts_[id].isFixed = isFixed;
}

NodeId Rewriter::insert(RewriterNode node, NodeId anchor) {
  const NodeId id = nodeCount();
  const NodeId predecessor = std::exchange(node.id, id);
  Slot slot{.node = std::move(node), .place = anchor == kNoNode ? 0 : slots_[anchor].place};
  if (predecessor != kNoNode && slots_[predecessor].isRemoved) {
    Slot& old = slots_[predecessor];
    slot.original = std::exchange(old.original, kNoNode);
    if (old.node.code == slot.node.code) slot.neededVersion = old.neededVersion;
  }
  for (const TensorId input : slot.node.inputs) {
    if (const RewriterNode* source = producer(input))
      slot.place = std::max(slot.place, slots_[source->id].place);
  }
  slots_.push_back(std::move(slot));
  link(id);
  return id;
}

void Rewriter::link(NodeId id) {
  for (const TensorId input : slots_[id].node.inputs) {
    if (input == kNoTensor) continue;
    facts_[input].readers.push_back(id);
    ++facts_[input].reads;
  }
  for (const TensorId output : slots_[id].node.outputs) {
    if (output == kNoTensor) continue;
    facts_[output].producer = id;
    facts_[output].isComputed = true;
  }
}

void Rewriter::remove(NodeId id) {
  const Node& node = slots_[id].node;
  slots_[id].isRemoved = true;
  for (const TensorId output : node.outputs) {
    if (output == kNoTensor || facts_[output].producer != id) continue;
    facts_[output].producer = kNoNode;
    facts_[output].lostUse = true;
  }
  for (const TensorId input : node.inputs) {
    if (input == kNoTensor) continue;
    --facts_[input].reads;
    facts_[input].lostUse = true;
  }
}

bool Rewriter::canRemove(const Node& node) const {
  return !operatorOf(node).hasEffects() && !node.outputs.empty();
}

void Rewriter::removeIfUnused(TensorId id) {
  const auto isUnused = [&](TensorId tensor) { return tensor == kNoTensor || uses(tensor) == 0; };
  for (std::vector<TensorId> pending{id}; !pending.empty();) {
    const TensorId tensor = pending.back();
    pending.pop_back();
    if (tensor == kNoTensor || !isUnused(tensor)) continue;
    facts_[tensor].lostUse = true;
    // Weights that one fusion makes and the next replaces must not pile up.
    graph_.tensors[tensor].data = nullptr;
    const RewriterNode* source = producer(tensor);
    if (!source || !canRemove(*source) || !std::ranges::all_of(source->outputs, isUnused)) continue;
    remove(source->id);
    pending.insert(pending.end(), source->inputs.begin(), source->inputs.end());
  }
}

void Rewriter::redirectReaders(TensorId from, TensorId to) {
  for (const NodeId reader : std::exchange(facts_[from].readers, {})) {
    if (slots_[reader].isRemoved) continue;
    std::ranges::replace(slots_[reader].node.inputs, from, to);
    facts_[to].readers.push_back(reader);
  }
  facts_[to].reads += std::exchange(facts_[from].reads, 0);
  facts_[from].lostUse = true;
}

void Rewriter::redirectProducer(TensorId from, TensorId to) {
  facts_[to].producer = std::exchange(facts_[from].producer, kNoNode);
  std::ranges::replace(slots_[facts_[to].producer].node.outputs, from, to);
}

void Rewriter::merge(TensorId from, TensorId to) {
  redirectReaders(from, to);
  facts_[from].mergedInto = to;
  facts_[to].isHeld |= std::exchange(facts_[from].isHeld, false);
  if (std::exchange(facts_[from].isOutput, false)) {
    facts_[to].isOutput = true;
    std::ranges::replace(graph_.outputs, from, to);
  }
}

void Rewriter::setInputs(std::vector<TensorId> inputs) {
  for (const TensorId id : std::exchange(graph_.inputs, std::move(inputs))) {
    facts_[id].isInput = false;
    facts_[id].lostUse = true;
  }
  for (const TensorId id : graph_.inputs) facts_[id].isInput = true;
}

void Rewriter::setOutputs(std::vector<TensorId> outputs) {
  const std::vector<TensorId> former = std::exchange(graph_.outputs, std::move(outputs));
  for (const TensorId id : former) facts_[id].isOutput = false;
  for (const TensorId id : graph_.outputs) facts_[id].isOutput = true;
  for (Signature& signature : model_.signatures) {
    if (signature.graph != graphIndex_) continue;
    std::erase_if(signature.outputs, [&](const Signature::Entry& entry) {
      return !graph_.hasTensor(entry.tensor) || !isOutput(entry.tensor);
    });
    for (const TensorId id : graph_.outputs) {
      if (std::ranges::count(former, id) == 0)
        signature.outputs.push_back({tensorLabel(graph_, id), id});
    }
  }
  for (const TensorId id : former) removeIfUnused(id);
}

}  // namespace cs
