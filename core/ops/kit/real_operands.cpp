#include "core/ops/kit/real_operands.h"

#include "core/ir/convert.h"

namespace cs {

std::vector<float> realsOf(const Call& call, int operand, int64_t count) {
  if (!call.has(operand)) return std::vector<float>(count);
  const Value reals = dequantize(call.input(operand));
  return {reals.as<float>().begin(), reals.as<float>().end()};
}

void updateFromReals(Call& call, int operand, const std::vector<float>& reals) {
  const TensorType& type = call.input(operand).type();
  call.update(operand, quantize(Value::of(type.shape, reals), type));
}

}  // namespace cs
