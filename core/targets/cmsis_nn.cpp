#include "core/targets/cmsis_nn.h"

#include <algorithm>

#include "core/ir/options.gen.h"

namespace cs::micro {
namespace {

constexpr int64_t kWord = 4;
/// Columns of a window are widened to 16 bits.
constexpr int64_t kWide = 2;

/// A convolution's operands, all of rank 4.
struct Layer {
  const TensorType& input;
  const TensorType& filter;
  const TensorType& output;
  const Options& options;

  int64_t window() const { return filter.dim(1) * filter.dim(2); }
  bool isDilated() const {
    return options.integer("dilation_w_factor", 1) != 1 ||
           options.integer("dilation_h_factor", 1) != 1;
  }
};

/// Two columns of the window at a time.
int64_t columnsOf(const Layer& layer) {
  const int64_t length = layer.window() * layer.input.dim(3);
  return 2 * kWide * (layer.input.dtype == DType::Int8 ? (length + 3) / 4 * 4 : length);
}

int64_t convolutionScratch(const Layer& layer) {
  const bool isPointwise =
      layer.window() == 1 && !layer.isDilated() && layer.input.dim(3) == layer.filter.dim(3);
  return isPointwise && layer.input.dtype == DType::Int8 ? 0 : columnsOf(layer);
}

int64_t depthwiseScratch(const Layer& layer) {
  const bool isSimple = layer.input.dtype == DType::Int8 &&
                        layer.input.dim(3) == layer.output.dim(3) && layer.input.dim(0) == 1 &&
                        !layer.isDilated();
  const bool hasOwnLoop =
      layer.filter.dtype == DType::Int8 && layer.filter.dim(1) == 3 && layer.filter.dim(2) == 3;
  return isSimple && !hasOwnLoop ? kWide * layer.window() * layer.input.dim(3) : 0;
}

/// Deep inputs take a convolution with the filter reversed, and others a rolling row of sums.
std::vector<int64_t> transposedScratch(const Layer& layer) {
  constexpr int64_t kDeep = 16;
  const int64_t across = layer.options.integer("stride_w");
  const int64_t down = layer.options.integer("stride_h");
  if (across <= 2 && down <= 2 && layer.input.dim(3) > kDeep)
    return {columnsOf(layer), layer.filter.count()};
  const int64_t row = (layer.input.dim(2) - 1) * across + std::max(layer.filter.dim(2), down);
  return {kWord * row * layer.output.dim(3) * std::max(layer.filter.dim(1), down), 0};
}

}  // namespace

void adjustForCmsisNn(const Graph& graph, const Node& node, Footprint& footprint) {
  /// Its kernels' records wrap those of the reference kernels.
  constexpr int64_t kWrapping = 32;
  constexpr int64_t kLstmParameters = 320;
  if (!graph.hasTensor(node.output()) || !graph.hasTensor(node.input(0))) return;
  const auto input = [&](size_t index) -> const TensorType& {
    return graph.tensors[node.inputs[index]].type;
  };
  const TensorType& output = graph.tensors[node.output()].type;
  const auto withLayer = [&](size_t data, const auto& action) {
    const Layer layer{input(data), input(1), output, node.options};
    const auto isWhole = [](const TensorType& type) {
      return type.rank() == 4 && isSaneShape(type.shape);
    };
    if (output.isQuantized() && isWhole(layer.input) && isWhole(layer.filter) && isWhole(output))
      action(layer);
  };
  const auto use = [&](int64_t bytes) {
    footprint.scratch.clear();
    if (bytes > 0) footprint.scratch.push_back(bytes);
  };
  switch (node.code) {
    case Op::Conv2D:
      withLayer(0, [&](const Layer& layer) { use(convolutionScratch(layer)); });
      break;
    case Op::DepthwiseConv2D:
      withLayer(0, [&](const Layer& layer) { use(depthwiseScratch(layer)); });
      break;
    case Op::TransposeConv:
      if (output.dtype == DType::Int8)
        withLayer(2, [&](const Layer& layer) { footprint.scratch = transposedScratch(layer); });
      break;
    case Op::FullyConnected:
      // With more axes, it runs as a convolution, which takes a multiplier for each channel.
      use(output.dtype == DType::Int8 && input(1).dtype == DType::Int8 &&
                  !input(1).isPerChannel() && output.rank() > 2 && input(1).rank() == 2 &&
                  input(1).dim(1) % 4 == 0
              ? 2 * kWord * output.dim(-1)
              : 0);
      break;
    case Op::AveragePool2D:
      use(output.isQuantized() && output.rank() > 0 ? kWord * output.dim(-1) : 0);
      break;
    case Op::UnidirectionalSequenceLstm:
      footprint.data += kLstmParameters;
      if (!output.isQuantized() || output.rank() == 0 || footprint.scratch.empty()) break;
      footprint.scratch.pop_back();
      // Each gate's bias, with the offsets folded in, for the input and for the state.
      footprint.data += 8 * aligned(kWord * elementSize(output.dtype) * output.dim(-1));
      break;
    case Op::BatchMatmul:
    case Op::MaxPool2D:
    case Op::Softmax:
    case Op::Svdf: break;
    default: return;
  }
  footprint.data += kWrapping;
}

}  // namespace cs::micro
