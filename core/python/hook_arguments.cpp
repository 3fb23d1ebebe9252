#include "core/python/hook_arguments.h"

#include <pybind11/numpy.h>

#include <sstream>

#include "core/base/text.h"
#include "core/data/npy.h"
#include "core/ir/options.gen.h"

namespace cs {
namespace {

/// After the operator's name, a hook gets these. A number is that input; "output" and "outputs" are
/// for Post hooks only; the other words are options.
struct HookSignature {
  Op code;
  std::string_view name;
  const char* arguments;
};

constexpr HookSignature kSignatures[] = {
    {Op::Conv2D, "Conv2D", "0 1 2 padding stride dilation output fused_activation_function"},
    {Op::DepthwiseConv2D, "DepthwiseConv2D",
     "0 1 2 padding stride depth_multiplier dilation output fused_activation_function"},
    {Op::Add, "Add", "0 1 output fused_activation_function"},
    {Op::FullyConnected, "FullyConnected", "0 1 2 output fused_activation_function"},
    {Op::TransposeConv, "TransposeConv", "2 1 0 3 padding stride output"},
    {Op::InstanceNorm, "InstanceNorm", "0 1 2 epsilon output fused_activation_function"},
    {Op::Split, "Split", "0 1 num_splits outputs"},
};

const HookSignature* signatureOf(Op code) {
  const auto* found = std::ranges::find(kSignatures, code, &HookSignature::code);
  return found == std::end(kSignatures) ? nullptr : found;
}

/// ONE's class name for the operator: the schema's words, capitalised and joined, but for these.
constexpr std::string_view kIrregularNames[] = {"AveragePool2D",   "BatchMatMul",
                                                "BatchToSpaceND",  "BCQFullyConnected",
                                                "BCQGather",       "BidirectionalSequenceLSTM",
                                                "Conv2D",          "CumSum",
                                                "DepthwiseConv2D", "GRU",
                                                "L2Pool2D",        "MaxPool2D",
                                                "PadV2",           "PRelu",
                                                "SpaceToBatchND",  "SVDF",
                                                "TopKV2",          "UnidirectionalSequenceLSTM"};

std::string opcodeString(Op code) {
  if (code == Op::Custom) return "Custom";
  if (code == Op::L2Normalization) return "L2Normalize";
  std::string name;
  std::istringstream words(operatorName(code));
  for (std::string word; std::getline(words, word, '_');)
    name += word.front() + lowerCase(word.substr(1));
  const auto* irregular = std::ranges::find(kIrregularNames, lowerCase(name), lowerCase);
  return irregular == std::end(kIrregularNames) ? name : std::string(*irregular);
}

py::object tensorDict(const Graph& graph, TensorId id, const Value& value) {
  if (!value) return py::none();
  py::list scales;
  py::list zeroPoints;
  const QuantizationPtr& quantization = value.type().quantization;
  if (quantization) {
    for (const float scale : quantization->scales) scales.append(scale);
    for (const int64_t zeroPoint : quantization->zeroPoints) zeroPoints.append(zeroPoint);
  }
  py::object data = py::none();
  if (value.count() > 0) {
    const NumpyArray array = toNumpy(value);
    data = py::array(py::dtype(array.descriptor), value.shape(), array.data.data());
  }
  using py::literals::operator""_a;
  return py::dict(
      "name"_a = toPython(graph.tensors[id].name), "data"_a = data,
      "quantparam"_a = py::dict("scale"_a = scales, "zero_point"_a = zeroPoints,
                                "quantized_dimension"_a = quantization ? quantization->axis : 0),
      "is_const"_a = graph.tensors[id].data != nullptr);
}

py::object optionArgument(const Options& options, const std::string& word) {
  using py::literals::operator""_a;
  if (word == "stride")
    return py::dict("w"_a = options.integer("stride_w"), "h"_a = options.integer("stride_h"));
  if (word == "dilation") {
    return py::dict("w"_a = options.integer("dilation_w_factor", 1),
                    "h"_a = options.integer("dilation_h_factor", 1));
  }
  if (word == "padding")
    return py::str(static_cast<Padding>(options.integer(word)) == Padding::Same ? "SAME" : "VALID");
  if (word == "epsilon") return py::float_(options.as<InstanceNormOptions>().epsilon);
  if (word != "fused_activation_function") return py::int_(options.integer(word));
  constexpr const char* kActivations[] = {"none",  "relu", "relu_n1_to_1",
                                          "relu6", "tanh", "sign_bit"};
  const int64_t activation = options.integer(word);
  return py::str(activation >= 0 && activation < std::ssize(kActivations) ? kActivations[activation]
                                                                          : "undefined");
}

}  // namespace

std::string_view specificHookName(Op code) {
  const HookSignature* signature = signatureOf(code);
  return signature ? signature->name : "";
}

py::tuple specificArguments(const OperatorEvent& event, bool isPost) {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  py::list arguments;
  arguments.append(toPython(nodeName(graph, node)));
  std::istringstream words(signatureOf(node.code)->arguments);
  for (std::string word; words >> word;) {
    if (word.size() == 1) {
      const size_t index = word[0] - '0';
      arguments.append(tensorDict(graph, node.input(index),
                                  index < event.inputs.size() ? event.inputs[index] : Value()));
    } else if (!word.starts_with("output")) {
      arguments.append(optionArgument(node.options, word));
    } else if (isPost) {
      const py::list outputs = tensorList(graph, node.outputs, event.outputs);
      arguments.append(word == "outputs" ? py::object(outputs) : outputs[0]);
    }
  }
  return {arguments};
}

py::tuple defaultArguments(const OperatorEvent& event, bool isPost) {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  const py::str name = toPython(nodeName(graph, node));
  const py::list inputs = tensorList(graph, node.inputs, event.inputs);
  if (!isPost) return py::make_tuple(name, opcodeString(node.code), inputs);
  return py::make_tuple(name, opcodeString(node.code), inputs,
                        tensorList(graph, node.outputs, event.outputs));
}

py::list tensorList(const Graph& graph, const std::vector<TensorId>& ids,
                    std::span<const Value> values) {
  py::list tensors;
  for (size_t i = 0; i < values.size(); ++i) {
    if (ids[i] != kNoTensor) tensors.append(tensorDict(graph, ids[i], values[i]));
  }
  return tensors;
}

}  // namespace cs
