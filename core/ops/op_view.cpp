#include "core/ops/op_view.h"

#include "core/ir/convert.h"

namespace cs {

OpView::OpView(const Model& model, const Graph& graph, const Node& node,
               std::vector<const TensorType*> inputs, ValueSource values, Format conventions,
               bool followsMicro)
    : model_(&model),
      graph_(&graph),
      node_(&node),
      definition_(&operatorOf(node)),
      inputs_(std::move(inputs)),
      values_(std::move(values)),
      conventions_(conventions),
      followsMicro_(followsMicro) {
  static const TensorType unused;
  for (const TensorId id : node.outputs) {
    outputs_.push_back(id == kNoTensor ? &unused : &graph.tensors[id].type);
  }
}

Activation OpView::fusedActivation() const {
  return static_cast<Activation>(node_->options.integer("fused_activation_function"));
}

const TensorType& OpView::input(int index) const {
  check(has(index), index, "is missing");
  return *inputs_[index];
}

const TensorType& OpView::output(int index) const {
  require(index < outputCount(), "it has no output {}", index);
  return *outputs_[index];
}

bool OpView::isConstant(int index) const {
  const Tensor& tensor = inputTensor(index);
  return tensor.data && !tensor.isVariable;
}

Value OpView::value(int index) const {
  input(index);
  return values_(index);
}

Ints OpView::integers(int index) const {
  withIntegers(index);
  Ints values = integersOf(value(index));
  for (int64_t& value : values) value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  return values;
}

int64_t OpView::integer(int index) const {
  checkCount(index, 1);
  return integers(index)[0];
}

double OpView::real(int index) const {
  checkCount(index, 1);
  return realAt(value(index), 0);
}

Shape OpView::shapeOperand(int index) const {
  Shape shape = integers(index);
  withContext(definition_->inputRole(index), [&] { requireSaneShape(shape); });
  return shape;
}

int64_t OpView::axis(int64_t axis, int64_t rank) const {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

void OpView::reject(int index, const std::string& reason) const {
  fail("{} {}", definition_->inputRole(index), reason);
}

void OpView::rejectType(int index) const {
  reject(index,
         fmt::format("has type {}, which this operator does not take", nameOf(input(index).dtype)));
}

const TensorType& OpView::withRank(int index, int64_t rank) const {
  const TensorType& type = input(index);
  if (type.rank() != rank) {
    reject(index,
           fmt::format("has shape {} where rank {} is needed", formatShape(type.shape), rank));
  }
  return type;
}

const TensorType& OpView::withRankAtLeast(int index, int64_t rank) const {
  const TensorType& type = input(index);
  if (type.rank() < rank) {
    reject(index, fmt::format("has shape {} where rank {} or more is needed",
                              formatShape(type.shape), rank));
  }
  return type;
}

const TensorType& OpView::withShape(int index, const Shape& shape) const {
  const TensorType& type = input(index);
  if (type.shape != shape) {
    reject(index, fmt::format("has shape {} where {} is needed", formatShape(type.shape),
                              formatShape(shape)));
  }
  return type;
}

const TensorType& OpView::withType(int index, DType dtype) const {
  const TensorType& type = input(index);
  if (type.dtype != dtype) {
    reject(index, fmt::format("has type {} where {} is needed", nameOf(type.dtype), nameOf(dtype)));
  }
  return type;
}

const TensorType& OpView::withIntegers(int index) const {
  if (!isInteger(input(index).dtype)) rejectType(index);
  return input(index);
}

void OpView::checkCount(int index, int64_t count) const {
  if (!has(index)) return;
  check(input(index).count() == count, index, "has {} elements instead of {}", input(index).count(),
        count);
}

void OpView::checkTypeMatches(int index, int other) const {
  if (!input(index).isQuantized() || !input(other).isQuantized())
    withType(index, input(other).dtype);
}

void OpView::setOutputs(const Types& types) {
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = &types[i];
}

OpView OpView::withInputs(const Types& types, ValueSource values) const {
  OpView view = *this;
  view.values_ = std::move(values);
  for (int i = 0; i < inputCount(); ++i) view.inputs_[i] = has(i) ? &types[i] : nullptr;
  return view;
}

Types sameAsInput(const OpView& op) { return {op.input()}; }

}  // namespace cs
