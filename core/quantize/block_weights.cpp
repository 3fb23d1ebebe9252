#include "core/quantize/block_weights.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"
#include "core/quantize/precision.h"

namespace cs {
namespace {

constexpr int64_t kStretch = 1024;
constexpr float kHighest = 7;
/// What TensorFlow's converter writes for products with 4-bit weights, and for quantized tables.
constexpr int32_t kProductVersion = 12;
constexpr int32_t kLookupVersion = 3;

/// XNNPACK keeps a scale as bfloat16, and the file as float16.
float storableStep(float step) {
  constexpr float kLeast = 0x1p-24F;
  return std::max(float16ToFloat(floatToFloat16(bfloat16ToFloat(floatToBfloat16(step)))), kLeast);
}

bool takesPacked(const Graph& graph, const Node& node, size_t operand) {
  const auto isReal = [&](TensorId id) {
    return graph.hasTensor(id) && graph.tensors[id].type.dtype == DType::Float32;
  };
  if (operand != 1 || !isReal(node.output())) return false;
  return node.code == Op::EmbeddingLookup ||
         (node.code == Op::FullyConnected && isReal(node.input(0)) &&
          node.options.integer("weights_format") == 0);
}

}  // namespace

std::vector<SharedMatrix> matricesOf(const Model& model) {
  std::vector<SharedMatrix> matrices;
  std::map<std::pair<const Buffer*, Shape>, size_t> places;
  for (int32_t index = 0; model.hasGraph(index); ++index) {
    const Graph& graph = model.graphs[index];
    std::map<TensorId, std::vector<NodeId>> readers;
    std::vector<bool> staysReal(graph.tensors.size());
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (takesPacked(graph, node, i)) readers[node.inputs[i]].push_back(id);
        if (!takesPacked(graph, node, i) && node.inputs[i] != kNoTensor)
          staysReal[node.inputs[i]] = true;
      }
    }
    for (const TensorId id : graph.outputs) staysReal[id] = true;
    for (const auto& [id, nodes] : readers) {
      const Tensor& tensor = graph.tensors[id];
      if (staysReal[id] || !tensor.data || tensor.sparsity || tensor.type.dtype != DType::Float32 ||
          tensor.type.rank() != 2 || tensor.type.count() == 0)
        continue;
      const auto [place, isNew] =
          places.try_emplace({tensor.data.get(), tensor.type.shape}, matrices.size());
      if (isNew) {
        matrices.push_back(
            {{}, {}, decodeConstant(graph, id), tensor.type.dim(1) % kWeightsInBlock == 0});
        const Range range = rangeOf(matrices.back().reals.as<float>());
        require(std::isfinite(range.amplitude()), "{} holds NaN or infinity",
                tensorLabel(graph, id));
      }
      SharedMatrix& matrix = matrices[place->second];
      matrix.tensors.push_back({index, id});
      for (const NodeId node : nodes) {
        matrix.readers.push_back({index, node});
        matrix.canBeInBlocks &= graph.nodes[node].code == Op::FullyConnected;
      }
    }
  }
  return matrices;
}

void SeenInputs::add(std::span<const float> rows, int64_t depth) {
  const Eigen::Map<const Eigen::MatrixXf> inputs(rows.data(), depth, std::ssize(rows) / depth);
  for (int64_t first = 0; first < depth; first += kStretch) {
    const int64_t size = std::min(kStretch, depth - first);
    if (count_ == 0) products_.emplace_back(Eigen::MatrixXf::Zero(size, size));
    products_[first / kStretch].selfadjointView<Eigen::Lower>().rankUpdate(
        inputs.middleRows(first, size));
  }
  count_ += inputs.cols();
}

std::vector<Compensation> SeenInputs::compensations() const {
  std::vector<Compensation> all;
  for (const Eigen::MatrixXf& products : products_) all.emplace_back(products, count_);
  return all;
}

PackedMatrix inBlocks(const Value& reals, const SeenInputs& inputs) {
  const int64_t rows = reals.shape()[0];
  const int64_t depth = reals.shape()[1];
  const std::vector<Compensation> compensations = inputs.compensations();
  Value codes = Value::allocate({DType::Int4, reals.shape()});
  Value scales = Value::allocate({DType::Float32, {rows, depth / kWeightsInBlock}});
  for (int64_t first = 0; first < depth; first += kStretch) {
    const int64_t size = std::min(kStretch, depth - first);
    const bool compensates = !compensations.empty() && compensations[first / kStretch].isUsable();
    const Eigen::VectorXf energies =
        compensates ? compensations[first / kStretch].energies() : Eigen::VectorXf::Ones(size);
    Eigen::VectorXf steps(size);
    for (int64_t at = first; at < reals.count(); at += depth) {
      const Eigen::VectorXf weights = Eigen::VectorXf::Map(&reals.as<float>()[at], size);
      for (int64_t i = 0; i < size; i += kWeightsInBlock) {
        const Eigen::VectorXf block = weights.segment(i, kWeightsInBlock);
        float step = block.cwiseAbs().maxCoeff() / kHighest;
        if (compensates && step > 0)
          step = bestStep(block, energies.segment(i, kWeightsInBlock), step, kHighest);
        step = scales.writable<float>()[(at + i) / kWeightsInBlock] = storableStep(step);
        require(std::isfinite(step), "a weight is too large for a scale in float16");
        steps.segment(i, kWeightsInBlock).setConstant(step);
      }
      const Eigen::VectorXf levels =
          compensates ? compensations[first / kStretch].round(weights, steps, kHighest)
                      : weights.cwiseQuotient(steps).eval();
      std::ranges::transform(levels, &codes.writable<int8_t>()[at], [](float level) {
        return static_cast<int8_t>(std::clamp(std::rint(level), -kHighest, kHighest));
      });
    }
  }
  return {makeConstant({}, codes), makeConstant({}, cast(scales, DType::Float16))};
}

PackedMatrix inBytes(const Value& reals) {
  Quantization rows;
  for (int64_t row = 0; row < reals.shape()[0]; ++row) {
    const float amplitude = rangeOf(reals.entry(row).as<float>()).amplitude();
    rows.scales.push_back(amplitude > 0 ? amplitude / INT8_MAX : 1);
  }
  rows.zeroPoints.resize(rows.scales.size());
  return {makeConstant(
      {}, quantize(reals, {DType::Int8, reals.shape(), std::make_shared<Quantization>(rows)}))};
}

PassResult withPackings(const Model& model, const std::vector<SharedMatrix>& matrices,
                        const Packings& packings) {
  PassResult result{model, std::ssize(packings), unchangedLogs(model)};
  for (const auto& [index, packed] : packings) {
    for (const auto [graph, id] : matrices[index].tensors) {
      std::vector<Tensor>& tensors = result.model.graphs[graph].tensors;
      tensors[id].type = packed.codes.type;
      tensors[id].data = packed.codes.data;
      if (!packed.scales.data) continue;
      tensors[id].type.quantization = std::make_shared<Quantization>(
          Quantization{.details = BlockQuantization{.scales = static_cast<TensorId>(tensors.size()),
                                                    .blockSize = kWeightsInBlock}});
      tensors.push_back(packed.scales);
      tensors.back().name = tensors[id].name + "_scales";
    }
    for (const auto [graph, id] : matrices[index].readers) {
      Node& node = result.model.graphs[graph].nodes[id];
      const bool isProduct = node.code == Op::FullyConnected;
      node.version = std::max(node.version, isProduct ? kProductVersion : kLookupVersion);
      if (!isProduct) continue;
      auto options = node.options.as<FullyConnectedOptions>();
      options.asymmetricQuantizeInputs = true;
      node.options = Options::of(options);
    }
  }
  refreshMetadata(model, result);
  return result;
}

}  // namespace cs
