#include "core/quantize/layer.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

std::vector<Range> rowRangesOf(const Layer& layer, const Value& weights) {
  const std::span<const float> numbers = weights.as<float>();
  std::vector<Range> ranges(layer.rows, {0, 0});
  for (int64_t row = 0; row < layer.rows; ++row) {
    for (int64_t column = 0; column < layer.columns(); ++column) {
      const float weight = numbers[layer.positionOf(row, column)];
      ranges[row].widen({weight, weight});
    }
  }
  return ranges;
}

}  // namespace

bool isFloatConstant(const Graph& graph, TensorId id) {
  if (id == kNoTensor) return false;
  const Tensor& tensor = graph.tensors[id];
  return tensor.type.dtype == DType::Float32 && tensor.data && !tensor.isVariable &&
         std::ranges::count(graph.inputs, id) == 0;
}

bool isFloatActivation(const Graph& graph, TensorId id) {
  return id != kNoTensor && graph.tensors[id].type.dtype == DType::Float32 &&
         !isFloatConstant(graph, id);
}

std::optional<Layer> Layer::of(const Graph& graph, const Node& node) {
  const OpEntry& entry = operatorOf(node);
  if (!entry.has(Trait::IsLinearLayer)) return std::nullopt;
  Layer layer{};
  layer.graph_ = &graph;
  layer.node_ = &node;
  layer.inputAt = entry.find(OperandKind::Data);
  layer.weightsAt = entry.find(OperandKind::Weights);
  layer.biasAt = entry.find(OperandKind::Bias);
  layer.input = node.input(layer.inputAt);
  const TensorId bias = node.input(layer.biasAt);
  if (!isFloatActivation(graph, layer.input) ||
      !isFloatConstant(graph, node.input(layer.weightsAt)) ||
      (bias != kNoTensor && !isFloatConstant(graph, bias)))
    return std::nullopt;
  const TensorType& weights = graph.tensors[node.inputs[layer.weightsAt]].type;
  if ((weights.rank() != 2 && weights.rank() != 4) || weights.count() == 0) return std::nullopt;
  layer.isWindowed_ = weights.rank() == 4;
  layer.isDepthwise = node.code == Op::DepthwiseConv2D;
  layer.rows = weights.dim(layer.isDepthwise ? 3 : 0);
  layer.taps = layer.isWindowed_ ? weights.dim(1) * weights.dim(2) : 1;
  layer.inputs = layer.isDepthwise ? 1 : weights.dim(-1);
  const Shape& shape = graph.tensors[layer.input].type.shape;
  layer.channels = shape.empty() || shape.back() == 0 ? layer.inputs : shape.back();
  if (layer.rows % layer.groups() != 0 ||
      (bias != kNoTensor && graph.tensors[bias].type.count() != layer.rows))
    return std::nullopt;
  return layer;
}

Value Layer::weights() const { return decodeConstant(*graph_, node_->inputs[weightsAt]); }

std::vector<float> Layer::bias() const {
  if (node_->input(biasAt) == kNoTensor) return std::vector<float>(rows);
  const Value bias = decodeConstant(*graph_, node_->inputs[biasAt]);
  return {bias.as<float>().begin(), bias.as<float>().end()};
}

std::vector<float> stepsOf(const Layer& layer, const Value& weights, DType dtype) {
  // As TensorFlow's converter has it for a channel that is all but 0.
  constexpr float kLeastAmplitude = 5e-7F;
  const auto highest = static_cast<float>(rangeOf(dtype).highest);
  std::vector<float> steps;
  for (const Range range : rowRangesOf(layer, weights))
    steps.push_back(std::max(dtype == DType::Uint8 ? range.most - range.least : range.amplitude(),
                             kLeastAmplitude) /
                    highest);
  return steps;
}

Value quantizeWeights(const Layer& layer, const Value& weights, std::vector<float> steps,
                      DType dtype, bool hasOneScale) {
  if (hasOneScale) steps = {std::ranges::max(steps)};
  Ints zeroPoints(steps.size());
  if (dtype == DType::Uint8) {
    const std::vector<Range> ranges =
        hasOneScale ? std::vector{rangeOf(weights.as<float>())} : rowRangesOf(layer, weights);
    for (size_t i = 0; i < steps.size(); ++i) {
      const float least = std::min(ranges[i].least, 0.0F);
      steps[i] = std::max(steps[i], (std::max(ranges[i].most, 0.0F) - least) / 255);
      zeroPoints[i] = saturate(std::round(-least / steps[i]), rangeOf(dtype));
    }
  }
  const auto quantization = std::make_shared<Quantization>(
      Quantization{.scales = std::move(steps),
                   .zeroPoints = std::move(zeroPoints),
                   .axis = layer.isDepthwise && !hasOneScale ? 3 : 0});
  return quantize(weights, {dtype, weights.shape(), quantization});
}

}  // namespace cs
