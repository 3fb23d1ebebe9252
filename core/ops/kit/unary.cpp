#include "core/ops/kit/unary.h"

#include "core/compute/fixed_activations.h"
#include "core/compute/threads.h"

namespace cs {

Kernel mapFloats(Unary function, Clamp clamp) {
  return [=](Call& call) {
    const std::span<const float> reals = call.in<float>();
    float* results = call.out<float>().data();
    forEachRange(std::ssize(reals), call.threads(), [&](int64_t first, int64_t count) {
      apply(function, reals.subspan(first, count), clamp, results + first);
    });
  };
}

Kernel mapIntegers(int64_t (*function)(int64_t)) {
  return [function](Call& call) {
    Ints values = integersOf(call.input());
    std::ranges::transform(values, values.begin(), function);
    call.setOutput(0, fromIntegers(call.outputType(), values));
  };
}

Kernel mapQuantized(const OpView& op, std::function<int32_t(int32_t)> function, Clamp clamp) {
  const Narrowing narrowing = narrowingFor(op.output(), clamp);
  const auto zeroPoint = static_cast<int32_t>(op.input().zeroPoint());
  const DType dtype = memoryType(op.input().dtype);
  if (elementSize(dtype) > 1 || elementSize(narrowing.dtype) > 1) {
    return [=, function = std::move(function)](Call& call) {
      std::vector<int32_t> values(call.input().count());
      widen(call.input().bytes().data(), dtype, zeroPoint, values);
      std::ranges::transform(values, values.begin(), std::cref(function));
      narrow(values, narrowing, call.output().writableBytes());
    };
  }
  std::array<std::byte, 256> table{};
  for (int bits = 0; bits < 256; ++bits) {
    const int32_t stored = dtype == DType::Int8 ? static_cast<int8_t>(bits) : bits;
    table[bits] = static_cast<std::byte>(narrowing(function(stored - zeroPoint)));
  }
  return [table](Call& call) {
    std::ranges::transform(call.input().bytes().text(), call.output().writableBytes(),
                           [&](unsigned char bits) { return table[bits]; });
  };
}

Kernel mapReals(const OpView& op, FunctionRef<float(float)> function, Int16Method method) {
  if (!isUniformlyQuantized(op)) return throughFloat(op);
  const TensorType& input = op.input();
  const TensorType& output = op.output();
  if (input.dtype != DType::Int16) {
    return mapQuantized(op, [&](int32_t x) {
      const float steps = function(input.scale() * static_cast<float>(x)) * (1 / output.scale());
      // NaN, such as the logarithm of a negative number, ends up lowest in TFLite.
      return static_cast<int32_t>(
          std::isnan(steps) ? INT16_MIN : saturate(std::round(steps), {INT16_MIN, INT16_MAX}));
    });
  }
  // ONE calibrates any range, over which 513 samples can be far from the function.
  if (method == Int16Method::ThroughFloat || !op.followsTflite() || output.zeroPoint() != 0) {
    return throughFloat(op);
  }
  const auto table = InterpolatedTable::sample<float>(
      {input.scale(), input.zeroPoint(), output.scale(), op.node().code == Op::Log}, function);
  return mapElements<int16_t>(table);
}

Kernel realFunction(const OpView& op, Unary vector, FunctionRef<float(float)> exact,
                    Int16Method method) {
  return isAllFloat32(op) ? mapFloats(vector) : mapReals(op, exact, method);
}

}  // namespace cs
