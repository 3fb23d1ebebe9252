#include "core/diagnose/compare/float_operator.h"

#include <algorithm>

#include "core/diagnose/match/data_flow.h"
#include "core/ir/convert.h"
#include "core/run/interpreter.h"

namespace cs {

Value realsOf(const Value& value) {
  const bool isOther = value && holdsReals(value.type()) && value.dtype() != DType::Float32;
  return isOther ? dequantize(value) : value;
}

Value clampedTo(const Value& reals, const TensorType& type) {
  if (!type.isQuantized() || type.isPerChannel() || reals.dtype() != DType::Float32) return reals;
  const IntegerRange range = rangeOf(type.dtype);
  const float low = type.scale() * static_cast<float>(range.lowest - type.zeroPoint());
  const float high = type.scale() * static_cast<float>(range.highest - type.zeroPoint());
  const std::span<const float> numbers = reals.as<float>();
  int outside = 0;
  for (const float x : numbers) outside |= static_cast<int>(x < low) | static_cast<int>(x > high);
  if (outside == 0) return reals;
  Value clamped = Value::allocate(reals.sharedType());
  std::ranges::transform(numbers, clamped.writable<float>().begin(),
                         [=](float x) { return std::min(std::max(x, low), high); });
  return clamped;
}

Value shifted(const Value& reals, const Value& to, const Value& from) {
  for (const Value* each : {&reals, &to, &from}) {
    if (each->dtype() != DType::Float32 || each->shape() != reals.shape()) return reals;
  }
  Value sum = reals.clone();
  const std::span<float> numbers = sum.writable<float>();
  const std::span<const float> plus = to.as<float>();
  const std::span<const float> minus = from.as<float>();
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] += plus[i] == minus[i] ? 0 : plus[i] - minus[i];
  return sum;
}

void FloatOperator::build(const std::vector<Value>& operands) {
  Graph alone;
  Node& node = alone.nodes.emplace_back(node_);
  const auto declare = [&](const TensorType& type) {
    alone.tensors.push_back({.type = type});
    return static_cast<TensorId>(alone.tensors.size() - 1);
  };
  node.intermediates.clear();
  node.inputs.assign(operands.size(), kNoTensor);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i]) alone.inputs.push_back(node.inputs[i] = declare(operands[i].type()));
  }
  for (TensorId& id : node.outputs) {
    require(id != kNoTensor, "a result is left out");
    const TensorType& type = graph_.tensors[id].type;
    id = declare(holdsReals(type) ? TensorType{DType::Float32, type.shape} : type);
  }
  alone.outputs = node.outputs;
  program_.emplace(std::make_shared<Model>(Model{.format = format_, .graphs = {std::move(alone)}}));
}

std::vector<Value> FloatOperator::run(std::vector<Value> operands) try {
  const OpEntry& entry = operatorOf(node_);
  if (!entry.canRun() || (entry.hasEffects() && entry.category != Category::Recurrent)) return {};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (entry.kindOf(i) != OperandKind::Index) operands[i] = realsOf(operands[i]);
  }
  if (entry.has(Trait::Reencodes)) return {operands[0]};
  if (!program_) build(operands);
  std::erase_if(operands, [](const Value& operand) { return !operand; });
  return Interpreter(*program_).run(0, operands);
} catch (const Error&) {
  return {};
}

}  // namespace cs
