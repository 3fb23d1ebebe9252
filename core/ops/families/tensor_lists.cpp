// TensorFlow's list operators, which a converter keeps as Flex operators where a loop's shapes are
// free. The shapes of their results follow from a list's items, so only a run knows them.

#include "core/ir/tensor_list.h"
#include "core/ops/kit/kernel_kit.h"

namespace cs::ops {
namespace {

/// -1 stands for a free dimension, and no shape for a free rank.
using PartialShape = std::optional<Shape>;

const TensorList& listOf(const Call& call) {
  const TensorList* list = TensorList::heldBy(call.input());
  require(list != nullptr, "its first operand is not a list that an operator made");
  return *list;
}

void setList(Call& call, const TensorList& list) { call.setOutputWithOwnShape(0, list.toValue()); }

int64_t integerOf(const Call& call, int index) { return integersOf(call.input(index))[0]; }

PartialShape shapeOf(const Call& call, int index) {
  const Value& operand = call.input(index);
  return operand.shape().empty() ? PartialShape() : integersOf(operand);
}

PartialShape merged(PartialShape shape, const PartialShape& other) {
  if (!shape || !other) return shape ? shape : other;
  bool agrees = shape->size() == other->size();
  for (size_t i = 0; agrees && i < shape->size(); ++i) {
    const int64_t size = (*other)[i];
    agrees = (*shape)[i] < 0 || size < 0 || (*shape)[i] == size;
  }
  if (!agrees) fail("the items' shapes {} and {} differ", formatShape(*shape), formatShape(*other));
  std::ranges::transform(*shape, *other, shape->begin(), std::ranges::max);
  return shape;
}

bool isKnown(const PartialShape& shape) {
  return shape && std::ranges::all_of(*shape, [](int64_t size) { return size >= 0; });
}

Shape known(const PartialShape& shape) {
  require(isKnown(shape), "nothing tells the shape of the list's items");
  requireSaneShape(*shape);
  return *shape;
}

PartialShape sharedWith(PartialShape shape, const std::vector<Value>& items) {
  for (const Value& item : items) {
    if (item) shape = merged(std::move(shape), item.shape());
  }
  return shape;
}

/// An item that was never set is zeros, in the shape that the others have.
Value itemOf(const Call& call, int64_t index, int shapeOperand, int output) {
  const TensorList& list = listOf(call);
  const TensorType& type = call.outputType(output);
  if (Value item = list.at(index)) {
    require(item.dtype() == type.dtype, "the list holds {} where {} is needed",
            nameOf(item.dtype()), nameOf(type.dtype));
    return item;
  }
  const PartialShape stated = merged(list.itemShape(), shapeOf(call, shapeOperand));
  return Value::zeros(
      type.withShape(known(isKnown(stated) ? stated : sharedWith(stated, list.items()))));
}

void setStacked(Call& call, const std::vector<Value>& items, int shapeOperand) {
  const PartialShape stated = merged(listOf(call).itemShape(), shapeOf(call, shapeOperand));
  const Shape shape = known(sharedWith(stated, items));
  const TensorType type = call.outputType().withShape(joinShapes({std::ssize(items)}, shape));
  call.setOutputWithOwnShape(0, joinItems(type, items, elementCount(shape)));
}

/// Puts the entries of `tensor` at `indices`, and lengthens the list to hold them.
TensorList scattered(TensorList list, const Value& tensor, const Ints& indices) {
  require(!tensor.shape().empty() && tensor.shape()[0] == std::ssize(indices),
          "a tensor of shape {} does not have {} entries", formatShape(tensor.shape()),
          indices.size());
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] >= list.size()) list.resize(std::min(indices[i], TensorList::kLongest) + 1);
    list.set(indices[i], tensor.entry(i));
  }
  return list;
}

void makeEmpty(Call& call) { setList(call, TensorList(shapeOf(call, 0))); }

void reserve(Call& call) {
  TensorList list(shapeOf(call, 0));
  list.resize(integerOf(call, 1));
  setList(call, list);
}

void fromTensor(Call& call) {
  const Value& tensor = call.input();
  require(!tensor.shape().empty(), "a scalar has no entries");
  TensorList list(shapeOf(call, 1));
  list.resize(tensor.shape()[0]);
  for (int64_t i = 0; i < list.size(); ++i) list.set(i, tensor.entry(i));
  setList(call, list);
}

void scatter(Call& call) {
  TensorList list(shapeOf(call, 2));
  if (call.has(3)) list.resize(std::max<int64_t>(integerOf(call, 3), 0));
  setList(call, scattered(list, call.input(0), integersOf(call.input(1))));
}

void scatterInto(Call& call) {
  setList(call, scattered(listOf(call), call.input(1), integersOf(call.input(2))));
}

Kernel prepareSetItem(const OpView& op) {
  return [grows = op.customOptions().flag("resize_if_index_out_of_bounds")](Call& call) {
    TensorList list = listOf(call);
    const int64_t index = integerOf(call, 1);
    if (grows && index >= list.size()) list.resize(std::min(index, TensorList::kLongest) + 1);
    list.set(index, call.input(2));
    setList(call, list);
  };
}

void pushBack(Call& call) {
  TensorList list = listOf(call);
  list.resize(list.size() + 1);
  list.set(list.size() - 1, call.input(1));
  setList(call, list);
}

void popBack(Call& call) {
  TensorList list = listOf(call);
  require(list.size() > 0, "the list is empty");
  call.setOutputWithOwnShape(1, itemOf(call, list.size() - 1, 1, 1));
  list.resize(list.size() - 1);
  setList(call, list);
}

void resize(Call& call) {
  TensorList list = listOf(call);
  list.resize(integerOf(call, 1));
  setList(call, list);
}

void getItem(Call& call) { call.setOutputWithOwnShape(0, itemOf(call, integerOf(call, 1), 2, 0)); }

Kernel prepareStack(const OpView& op) {
  return [expected = op.customOptions().integer("num_elements", -1)](Call& call) {
    const TensorList& list = listOf(call);
    require(expected < 0 || expected == list.size(), "the list's size is {}, not {}", list.size(),
            expected);
    setStacked(call, list.items(), 1);
  };
}

void gather(Call& call) {
  std::vector<Value> items;
  for (const int64_t index : integersOf(call.input(1))) items.push_back(listOf(call).at(index));
  setStacked(call, items, 2);
}

void concatenate(Call& call) {
  const auto withFreeLength = [](PartialShape shape) {
    require(!shape || !shape->empty(), "scalars cannot be joined");
    if (shape) shape->front() = -1;
    return shape;
  };
  const PartialShape stated = merged(listOf(call).itemShape(), shapeOf(call, 1));
  PartialShape joined = withFreeLength(stated);
  const std::vector<Value> items = listOf(call).items();
  Ints lengths;
  int64_t total = 0;
  for (const Value& item : items) {
    if (item) joined = merged(joined, withFreeLength(item.shape()));
    total += lengths.emplace_back(item ? item.shape()[0] : known(stated)[0]);
  }
  if (joined) joined->front() = total;
  const int64_t unsetCount = isKnown(stated) ? elementCount(known(stated)) : 0;
  call.setOutputWithOwnShape(
      0, joinItems(call.outputType().withShape(known(joined)), items, unsetCount));
  call.setOutputWithOwnShape(1, Value::of({std::ssize(lengths)}, lengths));
}

void length(Call& call) {
  call.setOutput(0, fromIntegers(call.outputType(), Ints{listOf(call).size()}));
}

void itemShape(Call& call) {
  const PartialShape& shape = listOf(call).itemShape();
  const TensorType type = call.outputType().withShape(shape ? Shape{std::ssize(*shape)} : Shape());
  call.setOutputWithOwnShape(0, fromIntegers(type, shape.value_or(Ints{-1})));
}

/// Checks each operand by its role. The results' shapes only stand in for the real ones.
Types inferByRoles(const OpView& op) {
  for (int i = 0; i < op.inputCount(); ++i) {
    const std::string_view role = op.definition().inputRoles[i].name;
    if (role == "list") op.withType(i, DType::Variant);
    const bool isNumber = role == "index" || role.ends_with("size");
    if (op.definition().kindOf(i) == OperandKind::Index) op.withIntegers(i);
    if (isNumber) op.checkCount(i, 1);
  }
  Types results;
  for (int i = 0; i < op.outputCount(); ++i) {
    const bool isList = op.definition().outputRoles[i].name == "list";
    results.push_back({isList ? DType::Variant : op.output(i).dtype});
  }
  return results;
}

template <void (*Run)(Call&)>
Kernel just(const OpView&) {
  return Run;
}

constexpr OpDef flex(std::string_view name, std::string_view inputs, std::string_view outputs,
                     Kernel (*prepare)(const OpView&)) {
  return {.code = Op::Custom,
          .customCode = name,
          .category = Category::ControlFlow,
          .inputs = inputs,
          .outputs = outputs,
          .traits = Trait::StaysAsWritten,
          .infer = inferByRoles,
          .prepare = prepare};
}

constexpr OpDef kOperators[] = {
    flex("FlexEmptyTensorList", "#element_shape #max_size", "list", just<makeEmpty>),
    flex("FlexTensorListReserve", "#element_shape #size", "list", just<reserve>),
    flex("FlexTensorListFromTensor", "tensor #element_shape", "list", just<fromTensor>),
    flex("FlexTensorListScatter", "tensor #indices #element_shape", "list", just<scatter>),
    flex("FlexTensorListScatterV2", "tensor #indices #element_shape #size", "list", just<scatter>),
    flex("FlexTensorListScatterIntoExistingList", "list tensor #indices", "list",
         just<scatterInto>),
    flex("FlexTensorListSetItem", "list #index item", "list", prepareSetItem),
    flex("FlexTensorListPushBack", "list item", "list", just<pushBack>),
    flex("FlexTensorListPopBack", "list #element_shape", "list item", just<popBack>),
    flex("FlexTensorListResize", "list #size", "list", just<resize>),
    flex("FlexTensorListGetItem", "list #index #element_shape", "item", just<getItem>),
    flex("FlexTensorListStack", "list #element_shape", "tensor", prepareStack),
    flex("FlexTensorListGather", "list #indices #element_shape", "tensor", just<gather>),
    flex("FlexTensorListConcatV2", "list #element_shape #leading_dims", "tensor lengths",
         just<concatenate>),
    flex("FlexTensorListLength", "list", "size", just<length>),
    flex("FlexTensorListElementShape", "list", "element_shape", just<itemShape>),
};

}  // namespace

Family tensorLists() { return kOperators; }

}  // namespace cs::ops
