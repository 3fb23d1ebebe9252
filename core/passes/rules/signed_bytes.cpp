// From uint8 to int8, one operator at a time:
//
//     x -> OP -> y      becomes      x -> QUANTIZE -> OP -> QUANTIZE -> y
//
// The QUANTIZEs only shift by 128. An operator reads past the one that the operator before it left,
// so they remain only at the graph's inputs and outputs, and around what has to stay uint8.

#include <algorithm>
#include <cmath>

#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/passes/match.h"
#include "core/passes/rules/encodings.h"
#include "core/passes/rules/micro_passes.h"

namespace cs::passes {
namespace {

constexpr int64_t kShift = 128;
constexpr int64_t kLargestWeight = 127;

bool isUnsigned(const Rewriter& graph, TensorId id) {
  return id != kNoTensor && graph.type(id).dtype == DType::Uint8;
}

/// The int8 type that holds the same real numbers.
TensorType signedTwin(const TensorType& type) {
  require(type.isQuantized() && !type.isPerChannel(), "a uint8 operand has no single scale");
  return {DType::Int8, type.shape, perTensorQuantization(type.scale(), type.zeroPoint() - kShift)};
}

/// The int8 tensor that `id` is only a shifted copy of, if there is one.
TensorId signedSource(const Rewriter& graph, TensorId id) {
  const RewriterNode* source = graph.producer(id);
  const bool isShift = isUnsigned(graph, id) && source && source->code == Op::Quantize &&
                       sameEncoding(graph.type(source->input(0)), signedTwin(graph.type(id)));
  return isShift ? source->input(0) : kNoTensor;
}

TensorId asSigned(Match& m, TensorId id) {
  const Rewriter& graph = m.graph();
  const TensorType twin = signedTwin(m.type(id));
  if (graph.isConstant(id)) {
    Ints elements = integersOf(graph.value(id));
    for (int64_t& element : elements) element -= kShift;
    return m.constant(fromIntegers(twin, elements));
  }
  if (const TensorId source = signedSource(graph, id); source != kNoTensor) return source;
  for (const RewriterNode* reader : graph.readers(id)) {
    if (reader->code == Op::Quantize && sameEncoding(m.type(reader->output()), twin))
      return reader->output();
  }
  return m.add(make(Op::Quantize, {id}), encodedAs(m, twin));
}

/// int8 kernels take no zero point for weights, but a scale for each channel. A channel that fits
/// around zero keeps its scale, and so its values.
Value centred(const Value& weights, int64_t axis) {
  const TensorType& type = weights.type();
  require(type.isQuantized() && !type.isPerChannel(), "the weights have no single scale");
  const AxisSplit split = splitAt(type.shape, axis);
  const auto channelOf = [&](int64_t i) { return i / split.inner % type.dim(axis); };
  Ints steps = integersOf(weights);
  Ints reach(type.dim(axis), kLargestWeight);
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    steps[i] -= type.zeroPoint();
    reach[channelOf(i)] = std::max(reach[channelOf(i)], std::abs(steps[i]));
  }
  const auto widening = [&](int64_t channel) {
    return static_cast<double>(reach[channel]) / kLargestWeight;
  };
  for (int64_t i = 0; i < std::ssize(steps); ++i)
    steps[i] = std::llround(static_cast<double>(steps[i]) / widening(channelOf(i)));
  Quantization quantization{.zeroPoints = Ints(reach.size()), .axis = static_cast<int32_t>(axis)};
  for (int64_t channel = 0; channel < std::ssize(reach); ++channel)
    quantization.scales.push_back(static_cast<float>(type.scale() * widening(channel)));
  return fromIntegers(
      {DType::Int8, type.shape, std::make_shared<Quantization>(std::move(quantization))}, steps);
}

/// A bias counts in steps of the input's scale times the weights', whatever scale it declares.
Value rescaledBias(const Value& bias, float inputScale, float oldScale, const TensorType& weights) {
  Quantization quantization = *weights.quantization;
  quantization.axis = 0;
  Ints steps = integersOf(bias);
  require(steps.size() == quantization.scales.size(), "the bias is not one for each channel");
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = std::llround(static_cast<double>(steps[i]) * oldScale / quantization.scales[i]);
    quantization.scales[i] *= inputScale;
  }
  return fromIntegers(
      {DType::Int32, bias.shape(), std::make_shared<Quantization>(std::move(quantization))}, steps);
}

bool hasFilter(const Node& node) {
  return node.code == Op::Conv2D || node.code == Op::DepthwiseConv2D ||
         node.code == Op::FullyConnected || node.code == Op::TransposeConv;
}

void centreWeights(Match& m, RewriterNode& layer) {
  const Rewriter& graph = m.graph();
  const size_t biasAt = layer.code == Op::TransposeConv ? 3 : 2;
  const TensorId data = layer.input(layer.code == Op::TransposeConv ? 2 : 0);
  const TensorId bias = layer.input(biasAt);
  require(graph.isConstant(layer.input(1)) && (bias == kNoTensor || graph.isConstant(bias)),
          "the weights or the bias are computed");
  const Value old = graph.value(layer.input(1));
  const Value weights = centred(old, layer.code == Op::DepthwiseConv2D ? 3 : 0);
  layer.inputs[1] = m.constant(weights, "weights");
  if (bias == kNoTensor) return;
  layer.inputs[biasAt] = m.constant(
      rescaledBias(graph.value(bias), m.type(data).scale(), old.type().scale(), weights.type()),
      "bias");
}

/// Whether the operator has anything to gain, and means the same on other stored values.
Outcome weigh(const Rewriter& graph, const RewriterNode& node) {
  const auto isUint8 = [&](TensorId id) { return isUnsigned(graph, id); };
  if (std::ranges::none_of(node.inputs, isUint8) && std::ranges::none_of(node.outputs, isUint8))
    return decline("it has no uint8 operand or result");
  if (!isPure(graph.graph(), node) || node.code == Op::Custom || node.code == Op::Cast ||
      node.code == Op::Bitcast || node.code == Op::BitwiseXor || node.code == Op::RightShift)
    return decline("it may depend on the stored bits");
  if (!operatorOf(node).has(Trait::Reencodes) || signedSource(graph, node.input(0)) != kNoTensor)
    return applied();
  const bool isBorder = !isUint8(node.output()) || graph.type(node.input(0)).dtype == DType::Int8;
  return isBorder ? decline("it is the border between uint8 and another type") : applied();
}

}  // namespace

Outcome computeInInt8(Match& m) {
  const Rewriter& graph = m.graph();
  if (const Outcome outcome = weigh(graph, m.root()); outcome.declined) return outcome;
  RewriterNode node = m.root();
  if (hasFilter(node) && isUnsigned(graph, node.input(1))) centreWeights(m, node);
  for (TensorId& input : node.inputs) {
    if (isUnsigned(graph, input)) input = asSigned(m, input);
  }
  const std::vector<TensorId>& olds = m.root().outputs;
  if (std::ranges::none_of(olds, [&](TensorId id) { return isUnsigned(graph, id); }))
    return m.become(std::move(node));

  std::vector<TensorId> likes;
  for (const TensorId old : olds)
    likes.push_back(isUnsigned(graph, old) ? encodedAs(m, signedTwin(m.type(old))) : old);
  // Only for uint8 does CONCATENATION rescale its operands itself.
  for (TensorId& input : node.inputs) {
    if (node.code == Op::Concatenation && !sameEncoding(m.type(input), m.type(likes[0])))
      input = m.add(make(Op::Quantize, {input}), likes[0]);
  }
  const std::vector<TensorId> results = m.addWithOutputs(std::move(node), likes);
  for (size_t i = 0; i < olds.size(); ++i) {
    const bool isShifted = isUnsigned(graph, olds[i]);
    m.forward(olds[i], isShifted ? m.add(make(Op::Quantize, {results[i]}), olds[i]) : results[i]);
  }
  m.remove(m.root());
  return applied();
}

}  // namespace cs::passes
