#include "core/targets/micro_footprint.h"

#include <algorithm>

#include "core/format/custom_options.h"
#include "core/ir/options.gen.h"
#include "core/targets/cmsis_nn.h"

namespace cs::micro {
namespace {

/// The sizes of the structs that hold an operator's options and its kernel's data, where not 0.
/// A kernel that writes its result's shape takes 32 bytes more.
struct Records {
  Op code;
  int16_t options;
  int16_t data;
};

constexpr Records kRecords[] = {{Op::Abs, 0, 28},
                                {Op::Add, 8, 60},
                                {Op::AddN, 0, 48},
                                {Op::ArgMax, 4, 0},
                                {Op::ArgMin, 4, 0},
                                {Op::AveragePool2D, 40, 32},
                                {Op::BatchMatmul, 4, 80},
                                {Op::CallOnce, 4, 8},
                                {Op::Cast, 8, 0},
                                {Op::Concatenation, 8, 24},
                                {Op::Conv2D, 28, 56},
                                {Op::Cumsum, 4, 48},
                                {Op::DepthwiseConv2D, 28, 56},
                                {Op::DepthToSpace, 4, 32},
                                {Op::Dequantize, 0, 24},
                                {Op::Div, 4, 28},
                                {Op::Elu, 0, 256},
                                {Op::EmbeddingLookup, 0, 48},
                                {Op::Equal, 0, 32},
                                {Op::FullyConnected, 16, 48},
                                {Op::Gather, 8, 32},
                                {Op::GatherNd, 0, 32},
                                {Op::Greater, 0, 32},
                                {Op::GreaterEqual, 0, 32},
                                {Op::HardSwish, 0, 20},
                                {Op::If, 8, 8},
                                {Op::L2Normalization, 4, 4},
                                {Op::L2Pool2D, 40, 32},
                                {Op::LeakyRelu, 4, 24},
                                {Op::Less, 0, 32},
                                {Op::LessEqual, 0, 32},
                                {Op::Logistic, 0, 16},
                                {Op::LogSoftmax, 0, 28},
                                {Op::MaxPool2D, 40, 32},
                                {Op::Mean, 4, 44},
                                {Op::MirrorPad, 4, 20},
                                {Op::Mul, 4, 36},
                                {Op::NotEqual, 0, 32},
                                {Op::Pack, 8, 0},
                                {Op::Pad, 0, 56},
                                {Op::Padv2, 0, 56},
                                {Op::Prelu, 0, 28},
                                {Op::Quantize, 0, 24},
                                {Op::ReduceAll, 4, 44},
                                {Op::ReduceMax, 4, 44},
                                {Op::ReduceMin, 4, 44},
                                {Op::Relu, 0, 28},
                                {Op::Relu6, 0, 8},
                                {Op::Reshape, 36, 0},
                                {Op::ResizeBilinear, 4, 0},
                                {Op::ResizeNearestNeighbor, 4, 0},
                                {Op::Rsqrt, 0, 28},
                                {Op::SelectV2, 0, 1},
                                {Op::Shape, 4, 0},
                                {Op::Softmax, 4, 56},
                                {Op::SpaceToBatchNd, 0, 4},
                                {Op::SpaceToDepth, 4, 32},
                                {Op::Split, 4, 0},
                                {Op::SplitV, 4, 0},
                                {Op::SquaredDifference, 0, 104},
                                {Op::Squeeze, 36, 0},
                                {Op::StridedSlice, 24, 84},
                                {Op::Sub, 8, 52},
                                {Op::Sum, 4, 44},
                                {Op::Svdf, 12, 36},
                                {Op::Tanh, 0, 16},
                                {Op::TransposeConv, 20, 72},
                                {Op::UnidirectionalSequenceLstm, 16, 672},
                                {Op::Unpack, 8, 0},
                                {Op::VarHandle, 8, 4},
                                {Op::While, 8, 8}};

constexpr int64_t kWord = 4;

/// Answers in the shapes that the file declares, which is all that the runtime looks at.
class Surveyor {
 public:
  Surveyor(const Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  Footprint survey() {
    if (const Records* row = std::ranges::find(kRecords, node_.code, &Records::code);
        row != std::end(kRecords)) {
      own_.options = row->options;
      own_.data = aligned(row->data);
    }
    node_.code == Op::Custom ? addCustom() : addBuiltin();
    return own_;
  }

 private:
  const TensorType& input(size_t index) const { return graph_.tensors[node_.inputs[index]].type; }
  const TensorType& output() const { return graph_.tensors[node_.output()].type; }
  /// 1 for an axis that the declared shape lacks.
  static int64_t dim(const TensorType& type, int64_t axis) {
    return axis < type.rank() && axis >= -type.rank() ? type.dim(axis) : 1;
  }
  static int64_t count(const TensorType& type) {
    return isSaneShape(type.shape) ? type.count() : 0;
  }

  void addMultipliers(int64_t channels) { own_.multipliers += 2 * aligned(kWord * channels); }
  /// 4-bit weights are unpacked before each use.
  void addUnpacking() {
    if (input(1).dtype == DType::Int4) own_.scratch.push_back(count(input(1)));
  }
  void addTransposedCopy(const TensorType& type) {
    constexpr int64_t kRecordAndShape = 48;
    own_.data += kRecordAndShape + aligned(bytesOf(type));
  }

  void addBuiltin() {
    constexpr int64_t kSoftmaxTable = 513 * 2;
    constexpr size_t kCellState = 19;
    switch (node_.code) {
      case Op::Conv2D:
      case Op::DepthwiseConv2D:
        addMultipliers(dim(input(1), node_.code == Op::Conv2D ? 0 : 3));
        return addUnpacking();
      case Op::FullyConnected:
        if (input(1).isPerChannel()) addMultipliers(std::ssize(input(1).quantization->scales));
        return addUnpacking();
      case Op::TransposeConv: return addTransposeConv();
      case Op::BatchMatmul:
        if (node_.options.integer("adj_x")) addTransposedCopy(input(0));
        if (!node_.options.integer("adj_y")) addTransposedCopy(input(1));
        return;
      case Op::Softmax:
        if (input(0).dtype == DType::Int16) own_.data += 2 * aligned(kSoftmaxTable);
        return;
      case Op::AddN: own_.scratch = {kWord * std::ssize(node_.inputs)}; return;
      case Op::MirrorPad: own_.scratch.assign(2, kWord * input(0).rank()); return;
      case Op::Mean:
      case Op::Sum:
        if (!isFloat(input(0).dtype)) own_.scratch.push_back(kWord * count(output()));
        [[fallthrough]];
      case Op::ReduceAll:
      case Op::ReduceMax:
      case Op::ReduceMin:
        own_.scratch.push_back(kWord * input(0).rank());
        own_.scratch.push_back(kWord * count(input(1)));
        return;
      case Op::Svdf:
        own_.scratch = {kWord * dim(input(0), 0) * dim(input(1), 0)};
        if (!isFloat(input(0).dtype)) own_.scratch.push_back(kWord * count(output()));
        return;
      case Op::UnidirectionalSequenceLstm:
        if (graph_.hasTensor(node_.input(kCellState)))
          own_.scratch.assign(4, bytesOf(input(kCellState)));
        return;
      default: return;
    }
  }

  /// It sums the whole result in wide integers.
  void addTransposeConv() {
    constexpr size_t kInput = 2;
    constexpr size_t kBias = 3;
    addMultipliers(dim(input(1), 0));
    if (input(kInput).dtype == DType::Int8) own_.scratch.push_back(kWord * count(output()));
    if (input(kInput).dtype != DType::Int16) return;
    own_.scratch.push_back(2 * kWord * count(output()));
    if (graph_.hasTensor(node_.input(kBias)) && input(kBias).dtype == DType::Int16)
      own_.scratch.push_back(2 * kWord * count(input(kBias)));
  }

  void addCustom() {
    /// No record of these kernels is larger.
    constexpr int64_t kRecord = 48;
    const std::string& name = node_.customCode;
    const CustomOptions options(node_.customOptions);
    const auto option = [&](const char* key) {
      return std::clamp<int64_t>(options.integer(key, 0), 0, INT32_MAX);
    };
    const auto ringOf = [](int64_t capacity) { return aligned(32 + 4 * capacity); };
    if (name == "TFLite_Detection_PostProcess")
      return addDetection(option("max_detections"), option("num_classes"));
    if (name == "TFLM_DECODE")
      own_.data =
          aligned(kWord * std::ssize(node_.outputs)) + 2 * kRecord * std::ssize(node_.outputs);
    if (name == "CIRCULAR_BUFFER") own_.data = aligned(2 * kWord);
    if (!name.starts_with("Signal") || !graph_.hasTensor(node_.input(0)) ||
        !graph_.hasTensor(node_.output()))
      return;

    const int64_t rows = count(input(0)) / std::max<int64_t>(dim(input(0), -1), 1);
    const int64_t size = elementSize(input(0).dtype);
    own_.data = kRecord;
    if (name == "SignalRfft" || name == "SignalIrfft") {
      constexpr int64_t kFactorsAndPointers = 276;
      own_.data += aligned(kFactorsAndPointers + 2 * size * (option("fft_length") * 5 / 4));
      if (name == "SignalRfft") own_.scratch = {size * option("fft_length")};
    } else if (name == "SignalFilterBank") {
      own_.data += aligned(2 * kWord * (option("num_channels") + 1));
    } else if (name == "SignalFilterBankSpectralSubtraction") {
      own_.data += aligned(kWord * option("num_channels"));
    } else if (name == "SignalStacker") {
      own_.data += ringOf(option("num_channels") *
                          (option("stacker_left_context") + option("stacker_right_context") + 1));
    } else if (name == "SignalFramer") {
      own_.data +=
          2 * aligned(kWord * rows) + rows * ringOf(option("frame_size") + option("frame_step"));
    } else if (name == "SignalDelay") {
      own_.data +=
          2 * aligned(kWord * rows) + rows * ringOf(dim(input(0), -1) + option("delay_length"));
    } else if (name == "SignalOverlapAdd") {
      const int64_t streams = rows / std::max<int64_t>(dim(input(0), -2), 1);
      own_.data += aligned(kWord * streams) + streams * aligned(size * dim(input(0), -1));
    }
  }

  void addDetection(int64_t detections, int64_t classes) {
    constexpr int64_t kRecord = 112;
    const int64_t boxes = dim(input(0), 1);
    const int64_t list = kWord * boxes;
    own_.data = kRecord;
    own_.scratch = {boxes,
                    4 * list,
                    kWord * dim(input(1), 1) * dim(input(1), 2),
                    list,
                    list,
                    detections * list,
                    detections * list,
                    list,
                    detections * list,
                    std::max(classes, detections) * list,
                    std::min(boxes, detections) * list};
  }

  const Graph& graph_;
  const Node& node_;
  Footprint own_;
};

}  // namespace

int64_t bytesOf(const TensorType& type) {
  if (type.dtype == DType::Resource) return kWord;
  if (!isSaneShape(type.shape)) return 0;
  return type.dtype == DType::Int4 ? type.count() : storedSize(type.dtype, type.count());
}

Footprint footprintOf(const Graph& graph, const Node& node, MicroKernels kernels) {
  Footprint footprint = Surveyor(graph, node).survey();
  if (kernels == MicroKernels::CmsisNn) adjustForCmsisNn(graph, node, footprint);
  return footprint;
}

}  // namespace cs::micro
