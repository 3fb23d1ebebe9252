#include "core/python/dalgona.h"

#include <sstream>

#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/ir/options.gen.h"

namespace cs {
namespace {

/// After the operator's name, a hook gets these.
struct HookSignature {
  Op code;
  std::vector<HookArgument> arguments;
};

const std::vector<HookSignature>& signatures() {
  using enum HookArgument;
  static const std::vector<HookSignature> table = {
      {Op::Conv2D, {Input0, Input1, Input2, PaddingMode, Stride, Dilation, Output, Activation}},
      {Op::DepthwiseConv2D,
       {Input0, Input1, Input2, PaddingMode, Stride, DepthMultiplier, Dilation, Output,
        Activation}},
      {Op::Add, {Input0, Input1, Output, Activation}},
      {Op::FullyConnected, {Input0, Input1, Input2, Output, Activation}},
      {Op::TransposeConv, {Input2, Input1, Input0, Input3, PaddingMode, Stride, Output}},
      {Op::InstanceNorm, {Input0, Input1, Input2, Epsilon, Output, Activation}},
      {Op::Split, {Input0, Input1, SplitCount, Outputs}},
  };
  return table;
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

py::object interned(const std::string& text) {
  return py::reinterpret_steal<py::object>(PyUnicode_InternFromString(text.c_str()));
}

py::dict widthAndHeight(int64_t width, int64_t height) {
  py::dict pair;
  pair["w"] = width;
  pair["h"] = height;
  return pair;
}

py::object optionArgument(const Options& options, HookArgument argument) {
  using enum HookArgument;
  if (argument == Stride)
    return widthAndHeight(options.integer("stride_w"), options.integer("stride_h"));
  if (argument == Dilation) {
    return widthAndHeight(options.integer("dilation_w_factor", 1),
                          options.integer("dilation_h_factor", 1));
  }
  if (argument == PaddingMode)
    return py::str(static_cast<Padding>(options.integer("padding")) == Padding::Same ? "SAME"
                                                                                     : "VALID");
  if (argument == Epsilon) return py::float_(options.as<InstanceNormOptions>().epsilon);
  if (argument == DepthMultiplier) return py::int_(options.integer("depth_multiplier"));
  if (argument == SplitCount) return py::int_(options.integer("num_splits"));
  constexpr const char* kActivations[] = {"none",  "relu", "relu_n1_to_1",
                                          "relu6", "tanh", "sign_bit"};
  const int64_t activation = options.integer("fused_activation_function");
  return py::str(activation >= 0 && activation < std::ssize(kActivations) ? kActivations[activation]
                                                                          : "undefined");
}

/// A constant with no elements has no data either.
bool isConstant(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  if (tensor.isVariable) return false;
  if (tensor.data || std::ranges::count(tensor.type.shape, 0) == 0) return tensor.data != nullptr;
  const auto has = [id](const std::vector<TensorId>& ids) {
    return std::ranges::count(ids, id) > 0;
  };
  return !has(graph.inputs) && std::ranges::none_of(graph.nodes, has, &Node::outputs);
}

/// A value can inherit its operand's quantization, while dalgona reports what the file says.
Value asDeclared(const Value& value, const Tensor& tensor) {
  if (value.type().quantization == tensor.type.quantization) return value;
  return value.viewedAs(std::make_shared<TensorType>(
      TensorType{value.dtype(), value.shape(), tensor.type.quantization}));
}

}  // namespace

DalgonaAnalysis::DalgonaAnalysis(py::object instance)
    : instance_(std::move(instance)),
      defaultHooks_{interned("DefaultOpPre"), interned("DefaultOpPost")},
      tensorKeys_{interned("name"), interned("data"), interned("quantparam"),
                  interned("is_const")} {}

void DalgonaAnalysis::callWithTensors(const char* hook, const Graph& graph,
                                      const std::vector<TensorId>& ids,
                                      std::span<const Value> values) const {
  if (py::hasattr(instance_, hook)) instance_.attr(hook)(tensorList(graph, ids, values));
}

void DalgonaAnalysis::callForOperator(const OperatorEvent& event, bool isPost) {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  const Kind& kind = kindOf(node.code);
  const bool isSpecific = kind.hooks[isPost] && py::hasattr(instance_, kind.hooks[isPost]);
  if (!isSpecific && !py::hasattr(instance_, defaultHooks_[isPost])) return;

  py::list arguments;
  arguments.append(toPython(nodeName(graph, node)));
  if (isSpecific) {
    appendSpecific(arguments, kind, event, isPost);
  } else {
    appendDefault(arguments, kind, event, isPost);
  }
  const py::object hook = instance_.attr((isSpecific ? kind.hooks : defaultHooks_)[isPost]);
  const auto result = py::reinterpret_steal<py::object>(PyObject_Vectorcall(
      hook.ptr(), PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(), nullptr));
  if (!result) throw py::error_already_set();
}

void DalgonaAnalysis::endAnalysis() const {
  if (py::hasattr(instance_, "EndAnalysis")) instance_.attr("EndAnalysis")();
}

const DalgonaAnalysis::Kind& DalgonaAnalysis::kindOf(Op code) {
  if (const auto known = kinds_.find(code); known != kinds_.end()) return known->second;
  const std::string opcode = opcodeString(code);
  Kind kind{interned(opcode)};
  const auto signature = std::ranges::find(signatures(), code, &HookSignature::code);
  if (signature != signatures().end()) {
    kind.hooks = {interned(opcode + "Pre"), interned(opcode + "Post")};
    kind.arguments = signature->arguments;
  }
  return kinds_[code] = std::move(kind);
}

/// The dict holds the value itself in place of its array and its scales, until they are asked for.
py::object DalgonaAnalysis::tensorDict(std::string_view name, const Value& value,
                                       bool isConstant) const {
  const py::object pending = py::cast(value);
  const py::object items[] = {toPython(name), pending, pending, py::bool_(isConstant)};
  py::object dict = tensorType_();
  for (size_t i = 0; i < tensorKeys_.size(); ++i) {
    if (PyDict_SetItem(dict.ptr(), tensorKeys_[i].ptr(), items[i].ptr()) != 0)
      throw py::error_already_set();
  }
  return dict;
}

py::object DalgonaAnalysis::tensorDict(const Graph& graph, TensorId id, const Value& value) const {
  if (!value) return py::none();
  const Tensor& tensor = graph.tensors[id];
  return tensorDict(tensor.name, asDeclared(value, tensor), isConstant(graph, id));
}

/// Absent operands are left out.
py::list DalgonaAnalysis::tensorList(const Graph& graph, const std::vector<TensorId>& ids,
                                     std::span<const Value> values) const {
  py::list tensors;
  for (size_t i = 0; i < values.size(); ++i) {
    if (ids[i] != kNoTensor) tensors.append(tensorDict(graph, ids[i], values[i]));
  }
  return tensors;
}

void DalgonaAnalysis::appendSpecific(py::list& arguments, const Kind& kind,
                                     const OperatorEvent& event, bool isPost) const {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  for (const HookArgument argument : kind.arguments) {
    if (argument <= HookArgument::Input3) {
      const auto index = static_cast<size_t>(argument);
      arguments.append(tensorDict(graph, node.input(index),
                                  index < event.inputs.size() ? event.inputs[index] : Value()));
    } else if (argument != HookArgument::Output && argument != HookArgument::Outputs) {
      arguments.append(optionArgument(node.options, argument));
    } else if (isPost) {
      const py::list outputs = tensorList(graph, node.outputs, event.outputs);
      arguments.append(argument == HookArgument::Outputs ? py::object(outputs) : outputs[0]);
    }
  }
}

void DalgonaAnalysis::appendDefault(py::list& arguments, const Kind& kind,
                                    const OperatorEvent& event, bool isPost) const {
  const Graph& graph = event.model.graphs[event.node.graph];
  const Node& node = graph.nodes[event.node.node];
  py::list inputs = tensorList(graph, node.inputs, event.inputs);
  // ONE gives a RESHAPE that has its shape in its options a second operand, and scripts see it.
  if (node.code == Op::Reshape && node.inputs.size() == 1 && node.options.table()) {
    const Ints shape = node.options.as<ReshapeOptions>().newShape;
    inputs.append(tensorDict("Reshape/shape",
                             fromIntegers({DType::Int32, {std::ssize(shape)}}, shape), true));
  }
  arguments.append(kind.opcode);
  arguments.append(inputs);
  if (isPost) arguments.append(tensorList(graph, node.outputs, event.outputs));
}

}  // namespace cs
