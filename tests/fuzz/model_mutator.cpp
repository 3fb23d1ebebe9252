#include "tests/fuzz/model_mutator.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/ir/buffer.h"
#include "core/ops/registry.h"

namespace cs::test {
namespace {

constexpr int64_t kLargestConstant = 8 << 10;

class Mutator {
 public:
  Mutator(Model& model, uint64_t seed)
      : random_(seed), model_(model), graph_(pickFrom(model.graphs)) {}

  void mutate() {
    if (graph_.tensors.empty() || graph_.nodes.empty()) return;
    Tensor& tensor = pickFrom(graph_.tensors);
    Node& node = pickFrom(graph_.nodes);
    switch (below(16)) {
      case 0:
      case 1:
      case 2: return changeSizeEverywhere(tensor);
      case 3: changeList(tensor.type.shape); return refill(tensor);
      case 4: return changeType(tensor.type.dtype, below(2) == 0 ? &tensor : nullptr);
      case 5: return changeQuantization(tensor);
      case 6:
      case 7: return changeElement(tensor);
      case 8:
      case 9: return changeOption(node.options);
      case 10: return changeOperator(node);
      case 11: return changeOperand(below(3) == 0 ? node.outputs : node.inputs);
      case 12: return changeOperand(below(2) == 0 ? graph_.outputs : graph_.inputs);
      case 13: return changeRole(tensor);
      case 14: return append(node);
      default: model_.format = model_.format == Format::Circle ? Format::Tflite : Format::Circle;
    }
  }

 private:
  int64_t below(size_t count) { return static_cast<int64_t>(random_() % count); }
  auto pickFrom(auto& list) -> decltype(list[0]) { return list[below(std::size(list))]; }

  int64_t pickInteger() {
    constexpr int64_t kEdges[] = {
        -1,  -2,  16,    17,    31,      32,        33,        64,        127,       -128,
        255, 256, 32767, 65536, 1 << 30, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, UINT32_MAX};
    return below(3) == 0 ? pickFrom(kEdges) : below(6);
  }

  float pickReal() {
    constexpr float kEdges[] = {0, -1, 1, 1e-45F, 1e-30F, 1e30F, 3e38F, INFINITY, -INFINITY, NAN};
    return below(2) == 0 ? pickFrom(kEdges) : std::ldexp(1.3F, static_cast<int>(below(64) - 40));
  }

  void changeList(Ints& list) {
    if (list.empty() || below(5) == 0) {
      list.insert(list.begin() + below(list.size() + 1), below(2) == 0 ? 1 : pickInteger());
    } else if (below(5) == 0) {
      list.erase(list.begin() + below(list.size()));
    } else {
      pickFrom(list) = pickInteger();
    }
  }

  /// Repeats or cuts a constant's data, and its scales, to fit its type.
  void refill(Tensor& tensor) {
    tensor.signature.clear();
    if (!isSaneShape(tensor.type.shape) || tensor.type.count() > kLargestConstant) return;
    TensorType& type = tensor.type;
    if (type.isPerChannel() && type.channelAxis() >= 0 && type.channelAxis() < type.rank()) {
      Quantization quantization = *type.quantization;
      const int64_t channels = std::min(type.dim(type.channelAxis()), kLargestConstant);
      quantization.scales.resize(channels, quantization.scales[0]);
      quantization.zeroPoints.resize(channels);
      type.quantization = std::make_shared<Quantization>(quantization);
    }
    const std::string old = contentOf(tensor);
    const int64_t size = storedSize(type.dtype, type.count());
    if (old.empty() || size == 0) return;
    std::string content;
    while (std::ssize(content) < size) content += old;
    setContent(tensor, content.substr(0, size));
  }

  /// Operands stay compatible, and vector loops meet every length of tail.
  void changeSizeEverywhere(const Tensor& example) {
    if (example.type.shape.empty()) return;
    const int64_t from = pickFrom(example.type.shape);
    const int64_t to = below(8) == 0 ? pickInteger() : below(below(3) == 0 ? 70 : 10);
    const bool onlyLastAxis = below(2) == 0;
    for (Tensor& tensor : graph_.tensors) {
      Shape& shape = tensor.type.shape;
      if (std::ranges::count(shape, from) == 0) continue;
      std::replace(onlyLastAxis ? shape.end() - 1 : shape.begin(), shape.end(), from, to);
      refill(tensor);
    }
  }

  void changeType(DType from, const Tensor* only) {
    using enum DType;
    constexpr DType kCommon[] = {Float32, Int8, Uint8, Int16, Int32, Int64};
    const auto names = dtypeNames();
    const DType to = below(3) == 0 ? static_cast<DType>(pickFrom(names).value) : pickFrom(kCommon);
    const bool quantizes = below(2) == 0;
    for (Tensor& tensor : graph_.tensors) {
      if (only ? &tensor != only : tensor.type.dtype != from) continue;
      tensor.type.dtype = to;
      if (quantizes && !tensor.type.isQuantized())
        tensor.type.quantization = perTensorQuantization(0.25, 0);
      refill(tensor);
    }
  }

  void changeQuantization(Tensor& tensor) {
    QuantizationPtr& stored = tensor.type.quantization;
    if (!tensor.type.isQuantized() || below(8) == 0) {
      stored = stored ? nullptr : perTensorQuantization(pickReal(), pickInteger());
      return;
    }
    Quantization changed = *stored;
    changed.zeroPoints.resize(changed.scales.size());
    const int64_t what = below(4);
    if (what <= 1) pickFrom(changed.scales) = pickReal();
    if (what == 2) pickFrom(changed.zeroPoints) = pickInteger();
    if (what == 3) {
      changed.axis = static_cast<int32_t>(below(tensor.type.rank() + 1));
      changed.scales.push_back(pickReal());
    }
    stored = std::make_shared<Quantization>(changed);
    if (what == 3) refill(tensor);
  }

  void changeElement(Tensor& tensor) {
    std::string content = contentOf(tensor);
    const int64_t size = storedSize(tensor.type.dtype, 1);
    if (size == 0 || size > 8 || std::ssize(content) < size) return;
    const int64_t integer = pickInteger();
    const float real = pickReal();
    const std::string_view element =
        tensor.type.dtype == DType::Float32 ? asText(&real, 1) : asText(&integer, 1);
    content.replace(below(content.size() / size) * size, size, element.substr(0, size));
    setContent(tensor, content);
  }

  void changeOption(Options& options) {
    if (options.fields().empty()) return;
    OptionValue& value = options[below(options.fields().size())];
    if (auto* integer = std::get_if<int64_t>(&value)) *integer = pickInteger();
    if (auto* real = std::get_if<float>(&value)) *real = pickReal();
    if (auto* list = std::get_if<Ints>(&value)) changeList(*list);
  }

  void changeOperator(Node& node) {
    const auto tables = optionTables();
    if (below(3) == 0) {
      node.options = Options(pickFrom(tables));
    } else if (node.code == Op::Custom && !node.customOptions.empty()) {
      pickFrom(node.customOptions) = static_cast<char>(pickInteger());
    } else {
      node.code = pickFrom(allOperators()).code;
    }
  }

  void changeOperand(std::vector<TensorId>& ids) {
    const auto id = static_cast<TensorId>(below(graph_.tensors.size() + 2) - 1);
    if (ids.empty() || below(4) == 0) {
      ids.push_back(id);
    } else if (below(4) == 0) {
      ids.pop_back();
    } else {
      pickFrom(ids) = id;
    }
  }

  void changeRole(Tensor& tensor) {
    const int64_t what = below(4);
    if (what == 0) tensor.isVariable = !tensor.isVariable;
    if (what == 1) tensor.signature = Shape(tensor.type.rank(), -1);
    if (what <= 1) return;
    graph_.inputs.push_back(static_cast<TensorId>(&tensor - graph_.tensors.data()));
    if (what == 2) tensor.data = nullptr;
  }

  /// Repeats the operator on the graph's output, which gives passes chains to work on.
  void append(Node node) {
    if (node.inputs.empty() || graph_.outputs.empty() || !graph_.hasTensor(node.output())) return;
    TensorId& output = pickFrom(graph_.outputs);
    node.inputs[0] = output;
    graph_.tensors.push_back(graph_.tensors[node.output()]);
    output = node.outputs[0] = static_cast<TensorId>(graph_.tensors.size() - 1);
    graph_.nodes.push_back(std::move(node));
  }

  static std::string contentOf(const Tensor& tensor) {
    return tensor.data ? std::string(tensor.data->content().text()) : "";
  }
  static void setContent(Tensor& tensor, std::string_view content) {
    tensor.data = std::make_shared<Buffer>(Bytes::copyOf(content));
  }

  std::mt19937_64 random_;
  Model& model_;
  Graph& graph_;
};

}  // namespace

void mutateModel(Model& model, uint64_t seed) { Mutator(model, seed).mutate(); }

}  // namespace cs::test
