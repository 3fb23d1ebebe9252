#include "core/quantize/scale_plan.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ops/registry.h"
#include "core/quantize/layer.h"
#include "core/targets/tflite_tables.h"

namespace cs {
namespace {

constexpr DType kIntegerTypes[] = {DType::Int8, DType::Uint8, DType::Int16};
/// Numbers as large as this stand for infinity in a mask, and would leave no step for any other.
constexpr float kLeastMask = 1e8F;

Range rangeOfOperand(const Graph& graph, TensorId id, const std::vector<Range>& ranges) {
  return isFloatConstant(graph, id) ? rangeOf(decodeConstant(graph, id).as<float>()) : ranges[id];
}

}  // namespace

std::vector<size_t> dataOperandsOf(const Graph& graph, const Node& node) {
  if (const std::optional<Layer> layer = Layer::of(graph, node)) return {layer->inputAt};
  std::vector<size_t> positions;
  for (size_t at = 0; at < node.inputs.size(); ++at) {
    if (node.inputs[at] != kNoTensor && graph.tensors[node.inputs[at]].type.dtype == DType::Float32)
      positions.push_back(at);
  }
  return positions;
}

bool canQuantize(const Graph& graph, const Node& node, const std::vector<Range>& ranges) {
  const OpEntry& entry = operatorOf(node);
  if (!entry.canRun() || entry.hasEffects() || node.code == Op::Custom ||
      entry.category == Category::Conversion || entry.category == Category::Recurrent ||
      (entry.has(Trait::IsLinearLayer) && !Layer::of(graph, node)))
    return false;
  // Nothing would object to a kernel whose types the table does not list.
  if (const KernelRow* kernel = tflite::findKernel(node.code); kernel && kernel->types == 0)
    return false;
  const std::vector<size_t> operands = dataOperandsOf(graph, node);
  const auto hasRange = [&](TensorId id) {
    const Range range = rangeOfOperand(graph, id, ranges);
    return !range.isEmpty() && range.amplitude() < kLeastMask;
  };
  return !operands.empty() && std::ranges::all_of(operands, [&](size_t at) {
    return entry.kindOf(at) != OperandKind::Index && hasRange(node.inputs[at]);
  }) && std::ranges::all_of(node.outputs, [&](TensorId id) {
    return !isFloatActivation(graph, id) || hasRange(id);
  });
}

size_t ScalePlan::slotOf(TensorId tensor, DType dtype) {
  return tensor * std::size(kIntegerTypes) +
         (std::ranges::find(kIntegerTypes, dtype) - kIntegerTypes);
}

ScalePlan::ScalePlan(const Graph& graph, const std::vector<Recipe::Hold>& precisions,
                     const std::vector<Range>& ranges)
    : graph_(graph),
      precisions_(precisions),
      ranges_(ranges),
      groups_(graph.tensors.size() * std::size(kIntegerTypes)) {
  for (const Range range : ranges) spans_.insert(spans_.end(), std::size(kIntegerTypes), range);
  const Topology topology(graph);
  for (const NodeId id : topology.order()) {
    const Node& node = graph.nodes[id];
    const Scaling scaling = operatorOf(node).scaling;
    if (typeOf(id) == DType::Float32 || scaling == Scaling::Free) continue;
    if (scaling == Scaling::Shared) {
      share(id, topology);
    } else {
      const bool reachesOne = node.code == Op::Softmax && isOnlyInCircle(precisions[id].precision);
      fixed_[groupOf(node.output(), typeOf(id))] = fixedEncoding(scaling, typeOf(id), reachesOne);
    }
  }
}

/// A lone operand hands its encoding on. Of several, those that are not free to take the result's
/// are converted for this operator.
void ScalePlan::share(NodeId id, const Topology& topology) {
  const Node& node = graph_.nodes[id];
  const DType dtype = typeOf(id);
  const std::vector<size_t> operands = dataOperandsOf(graph_, node);
  Range span;
  std::vector<size_t> members;
  for (const size_t at : operands) {
    const TensorId input = node.inputs[at];
    span.widen(rangeOfOperand(graph_, input, ranges_));
    if (isFloatConstant(graph_, input)) continue;
    const size_t group = groupOf(input, dtype);
    if (operands.size() == 1 || (!fixed_.contains(group) && topology.readers(input).size() == 1))
      members.push_back(group);
  }
  for (const TensorId result : node.outputs) {
    if (isFloatActivation(graph_, result)) members.push_back(groupOf(result, dtype));
  }
  if (members.empty()) return;
  const auto fixed = fixed_.extract(members[0]);
  for (const size_t member : members) {
    span.widen(spans_[member]);
    groups_.unite(members[0], member);
  }
  spans_[groups_.rootOf(members[0])] = span;
  if (fixed) fixed_[groups_.rootOf(members[0])] = fixed.mapped();
}

TensorType ScalePlan::encodingOf(TensorId tensor, DType dtype) const {
  if (dtype == DType::Float32) return {};
  const size_t group = groupOf(tensor, dtype);
  const auto fixed = fixed_.find(group);
  return fixed != fixed_.end() ? fixed->second : encodingFor(spans_[group], dtype);
}

TensorType ScalePlan::resultOf(NodeId node, TensorId result) const {
  return encodingOf(result, typeOf(node));
}

TensorType ScalePlan::operandOf(NodeId id, size_t position) const {
  const Node& node = graph_.nodes[id];
  const TensorId operand = node.inputs[position];
  const OpEntry& entry = operatorOf(node);
  if (typeOf(id) == DType::Float32) return {};
  if (entry.scaling == Scaling::Shared && isFloatActivation(graph_, node.output()))
    return resultOf(id, node.output());
  if (!isFloatConstant(graph_, operand)) return encodingOf(operand, typeOf(id));
  const Range range = rangeOfOperand(graph_, operand, ranges_);
  if (entry.category != Category::Matrix || typeOf(id) != DType::Int8)
    return encodingFor(range, typeOf(id));
  // The constant of a product is a layer's weights to the kernel, which have no zero point.
  return {DType::Int8, {}, perTensorQuantization(std::max(range.amplitude(), 1e-6F) / INT8_MAX, 0)};
}

}  // namespace cs
