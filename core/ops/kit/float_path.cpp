#include "core/ops/kit/float_path.h"

#include "core/ir/convert.h"
#include "core/ops/call.h"
#include "core/ops/kit/derived_value.h"

namespace cs {
namespace {

bool standsForFloats(const TensorType& type) {
  return type.isQuantized() || (isFloat(type.dtype) && type.dtype != DType::Float32);
}

bool becomesFloat(const OpView& op, int index) {
  return op.holdsNumbers(index) && standsForFloats(op.input(index));
}

TensorType asFloat(const TensorType& type) { return {DType::Float32, type.shape}; }

struct FloatOperand {
  bool converts;
  bool isConstant;
  DerivedValue converted{};

  Value of(const Value& value) {
    if (!converts) return value;
    return isConstant ? converted.of(value, dequantize) : dequantize(value);
  }
};

}  // namespace

Kernel throughFloat(const OpView& op, int culprit) {
  std::vector<FloatOperand> operands;
  Types inputs;
  bool changes = false;
  bool isLossy = false;
  for (int i = 0; i < op.inputCount(); ++i) {
    const bool converts = becomesFloat(op, i);
    operands.push_back({converts, converts && op.isConstant(i)});
    inputs.push_back(!op.has(i) ? TensorType() : converts ? asFloat(op.input(i)) : op.input(i));
    changes |= converts;
    isLossy |= converts && !op.isConstant(i);
  }
  Types outputs;
  std::vector<TensorTypePtr> outputTypes;
  for (int i = 0; i < op.outputCount(); ++i) {
    const bool converts = standsForFloats(op.output(i));
    outputs.push_back(converts ? asFloat(op.output(i)) : op.output(i));
    outputTypes.push_back(std::make_shared<TensorType>(outputs.back()));
    changes |= converts;
    isLossy |= converts;
  }
  if (!changes) op.rejectType(culprit);

  OpView floatOp = op.withInputs(
      inputs, [&](int i) { return operands[i].converts ? dequantize(op.value(i)) : op.value(i); });
  floatOp.setOutputs(outputs);
  // Operands that the rule took to be alike may differ now.
  op.definition().infer(floatOp);
  Kernel kernel = [inner = op.definition().prepare(floatOp), operands,
                   outputTypes](Call& call) mutable {
    std::vector<Value> values;
    values.reserve(call.inputCount());
    for (int i = 0; i < call.inputCount(); ++i) values.push_back(operands[i].of(call.input(i)));
    Call floatCall(values, outputTypes, call.resources(), {.threads = call.threads()});
    inner.run(floatCall);
    for (int i = 0; i < call.outputCount(); ++i) {
      call.setOutput(i, quantize(floatCall.output(i), call.outputType(i)));
    }
    for (const auto& [index, state] : floatCall.updates()) {
      call.update(index, quantize(state, call.input(index).type()));
    }
  };
  kernel.isThroughFloat = isLossy;
  return kernel;
}

int firstNonFloat(const OpView& op) {
  for (int i = 0; i < op.inputCount(); ++i) {
    if (op.has(i) && op.input(i).dtype != DType::Float32) return i;
  }
  return 0;
}

bool isAllFloat32(const OpView& op) {
  for (int i = 0; i < op.outputCount(); ++i) {
    if (op.output(i).dtype != DType::Float32) return false;
  }
  return op.input(firstNonFloat(op)).dtype == DType::Float32;
}

bool isUniformlyQuantized(const OpView& op, int count) {
  const DType dtype = op.output().dtype;
  const auto fits = [&](const TensorType& type) {
    return type.dtype == dtype && hasOneScale(type);
  };
  for (int i = 0; i < count; ++i) {
    if (!fits(op.input(i))) return false;
  }
  return fits(op.output()) &&
         (dtype == DType::Int8 || dtype == DType::Uint8 || dtype == DType::Int16);
}

}  // namespace cs
