#include "core/passes/operations.h"

#include <algorithm>
#include <cmath>

#include "core/ir/convert.h"
#include "core/ops/evaluation.h"
#include "core/ops/resource_state.h"

namespace cs {
namespace {

constexpr std::string_view kActivationField = "fused_activation_function";

Options requiredOptions(Op code) {
  switch (code) {
    case Op::Add: return Options::of(AddOptions());
    case Op::Sub: return Options::of(SubOptions());
    case Op::Mul: return Options::of(MulOptions());
    case Op::Div: return Options::of(DivOptions());
    case Op::FullyConnected: return Options::of(FullyConnectedOptions());
    case Op::Gather: return Options::of(GatherOptions());
    case Op::Gelu: return Options::of(GeluOptions());
    case Op::Pad: return Options::of(PadOptions());
    case Op::StridedSlice: return Options::of(StridedSliceOptions());
    case Op::Transpose: return Options::of(TransposeOptions());
    default: return {};
  }
}

}  // namespace

RewriterNode make(Op code, std::vector<TensorId> inputs, Options options) {
  return {{.code = code,
           .inputs = std::move(inputs),
           .options = options.table() ? std::move(options) : requiredOptions(code)}};
}

RewriterNode withInput(RewriterNode node, size_t index, TensorId input) {
  if (node.inputs.size() <= index) node.inputs.resize(index + 1, kNoTensor);
  node.inputs[index] = input;
  return node;
}

Activation activationOf(const Node& node) {
  return static_cast<Activation>(node.options.integer(kActivationField));
}

RewriterNode withOption(RewriterNode node, std::string_view name, int64_t value) {
  if (!node.options.table()) node.options = requiredOptions(node.code);
  const std::span<const OptionField> fields = node.options.fields();
  const auto field = std::ranges::find(fields, name, &OptionField::name);
  require(field != fields.end(), "{} has no option {}", operatorName(node), name);
  node.options[field - fields.begin()] = value;
  return node;
}

RewriterNode withActivation(RewriterNode node, Activation activation) {
  if (activation == activationOf(node)) return node;
  return withOption(std::move(node), kActivationField, static_cast<int64_t>(activation));
}

std::optional<Op> clampingOperator(Activation activation) {
  switch (activation) {
    case Activation::Relu: return Op::Relu;
    case Activation::Relu6: return Op::Relu6;
    case Activation::ReluN1To1: return Op::ReluN1To1;
    default: return std::nullopt;
  }
}

void replaceRootThenActivate(Edit& edit, RewriterNode node, Activation activation) {
  if (const std::optional<Op> clamp = clampingOperator(activation))
    node = make(*clamp, {edit.add(std::move(node))});
  edit.replace(edit.root(), std::move(node));
}

bool isElementwise(const Node& node) { return operatorOf(node).has(Trait::Elementwise); }

Value int32List(const Ints& integers) {
  return fromIntegers({DType::Int32, {std::ssize(integers)}}, integers);
}

TensorId integerList(Edit& edit, const Ints& integers, std::string_view role) {
  return edit.constant(int32List(integers), role);
}

TensorId floatScalar(Edit& edit, float number) {
  return edit.constant(Value::of<float>({}, {number}));
}

RewriterNode reshape(Edit& edit, TensorId input, const Shape& shape) {
  return make(Op::Reshape, {input, integerList(edit, shape, "shape")},
              Options::of(ReshapeOptions{.newShape = shape}));
}

RewriterNode transpose(Edit& edit, TensorId input, const Ints& permutation) {
  return make(Op::Transpose, {input, integerList(edit, permutation, "perm")});
}

TensorId transposed(Edit& edit, TensorId input, const Ints& permutation) {
  const Rewriter& graph = edit.graph();
  if (std::ranges::is_sorted(permutation)) return input;
  require(!graph.type(input).isPerChannel(), "an operand is quantized per channel");
  if (graph.isConstant(input)) {
    const Value value = graph.value(input);
    if (value.count() == 1) return input;
    const Value full = value.reshaped(withLeadingOnes(value.shape(), std::ssize(permutation)));
    return edit.constant(compute(Op::Transpose, {full, int32List(permutation)}), "transposed");
  }
  const RewriterNode* earlier = graph.producer(input);
  const std::optional<Ints> first = permutationOf(graph, earlier);
  if (!first) return edit.add(transpose(edit, input, permutation));
  const Ints both = permuted(*first, permutation);
  if (!std::ranges::is_sorted(both))
    return edit.add(withInput(*earlier, 1, integerList(edit, both, "perm")));
  edit.cancel(*earlier);
  return earlier->input(0);
}

Ints axesOf(const Rewriter& graph, TensorId constant, int64_t rank) {
  Ints axes = integersOf(graph.value(constant));
  for (int64_t& axis : axes) {
    require(axis >= -rank && axis < rank, "axis {} does not fit rank {}", axis, rank);
    if (axis < 0) axis += rank;
  }
  return axes;
}

std::optional<Ints> permutationOf(const Rewriter& graph, const RewriterNode* node) {
  if (!node || node->code != Op::Transpose || !graph.problem(node->id).empty() ||
      !graph.isConstant(node->input(1)) || !isPure(graph.graph(), *node)) {
    return std::nullopt;
  }
  const TensorType& input = graph.type(node->input(0));
  if (input.isPerChannel() || !sameEncoding(input, graph.type(node->output()))) return std::nullopt;
  const int64_t rank = graph.type(node->input(1)).count();
  Ints axes = axesOf(graph, node->input(1), rank);
  const bool isPermutation =
      std::ranges::all_of(axes, [&](int64_t axis) { return std::ranges::count(axes, axis) == 1; });
  if (!isPermutation || input.rank() != rank || graph.type(node->output()).rank() != rank)
    return std::nullopt;
  return axes;
}

bool keepsElementOrder(const Shape& shape, Ints permutation) {
  std::erase_if(permutation, [&](int64_t axis) { return shape[axis] == 1; });
  return std::ranges::is_sorted(permutation);
}

bool keepsShapeOf(const Edit& edit, TensorId operand) {
  const TensorId result = edit.root().output();
  return edit.graph().hasFixedShape(result) &&
         edit.graph().shape(result) == edit.graph().shape(operand);
}

bool reversesAnAxis(const Value& strides) {
  return std::ranges::any_of(integersOf(strides), [](int64_t stride) { return stride < 0; });
}

Shape withLeadingOnes(const Shape& shape, int64_t rank) {
  require(std::ssize(shape) <= rank, "a constant has more axes than the tensor it goes with");
  return joinShapes(Shape(rank - shape.size(), 1), shape);
}

bool broadcastsInto(const Shape& constant, const Shape& shape) {
  return constant.size() <= shape.size() &&
         std::equal(constant.rbegin(), constant.rend(), shape.rbegin(),
                    [](int64_t own, int64_t size) { return own == 1 || own == size; });
}

std::vector<Value> evaluate(const Model& model, const Graph& graph, const Node& node,
                            const std::vector<Value>& inputs) {
  std::vector<const TensorType*> types;
  for (const Value& input : inputs) types.push_back(input.sharedType().get());
  const PreparedNode prepared =
      prepareNode({model, graph, node, std::move(types), [&](int index) { return inputs[index]; },
                   model.format});
  Resources none;
  Call call(inputs, prepared.outputTypes, none);
  prepared.run(call);
  return call.takeOutputs();
}

Value compute(Op code, const std::vector<Value>& inputs, Options options) {
  Graph graph;
  Node node{.code = code, .options = std::move(options)};
  for (const Value& input : inputs) {
    node.inputs.push_back(static_cast<TensorId>(graph.tensors.size()));
    graph.tensors.push_back({.type = input.type()});
  }
  node.outputs = {static_cast<TensorId>(graph.tensors.size())};
  graph.tensors.emplace_back();
  return evaluate({}, graph, node, inputs)[0];
}

bool isFinite(const Value& floats) {
  return std::ranges::all_of(floats.as<float>(), [](float x) { return std::isfinite(x); });
}

}  // namespace cs
