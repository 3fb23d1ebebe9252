#include "core/base/overflow.h"
#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

Kernel constantIntegers(Ints values) {
  return [values = std::move(values)](Call& call) {
    call.setOutput(0, fromIntegers(call.outputType(), values));
  };
}

Types inferShape(const OpView& op) {
  const bool isWide = op.options<ShapeOptions>().outType == DType::Int64;
  return {{isWide ? DType::Int64 : DType::Int32, {op.input().rank()}}};
}

Shape broadcastArguments(const OpView& op) {
  return broadcastShapes(op.shapeOperand(0), op.shapeOperand(1));
}

Types inferBroadcastArgs(const OpView& op) {
  return {{op.withIntegers(0).dtype, {std::max(op.input(0).count(), op.input(1).count())}}};
}

Types inferFill(const OpView& op) {
  op.checkCount(1, 1);
  return {op.input(1).withShape(op.shapeOperand(0))};
}

Types inferRange(const OpView& op) {
  op.withType(1, op.input().dtype);
  op.withType(2, op.input().dtype);
  const double delta = op.real(2);
  double steps = (op.real(1) - op.real(0)) / delta;
  // The count must round as it does on the device.
  if (op.input().dtype == DType::Float32) {
    steps = (static_cast<float>(op.real(1)) - static_cast<float>(op.real(0))) /
            static_cast<float>(delta);
  }
  op.check(delta != 0 && steps >= 0, 2, "of {} does not lead from start to limit", delta);
  return {op.input().withShape({saturate(std::ceil(steps), {0, INT64_MAX})})};
}

Kernel prepareRange(const OpView& op) {
  if (op.input().dtype == DType::Float32) {
    return [](Call& call) {
      float next = call.in<float>(0)[0];
      for (float& x : call.out<float>()) x = std::exchange(next, next + call.in<float>(2)[0]);
    };
  }
  op.withIntegers(0);
  return [](Call& call) {
    Ints values(call.outputType().count(), integersOf(call.input(0))[0]);
    const int64_t delta = integersOf(call.input(2))[0];
    for (size_t i = 1; i < values.size(); ++i) values[i] = kWrappingSum(values[i - 1], delta);
    call.setOutput(0, fromIntegers(call.outputType(), values));
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Shape,
     .category = Category::Shape,
     .infer = inferShape,
     .prepare = [](const OpView& op) { return constantIntegers(op.input().shape); }},
    {.code = Op::Rank,
     .category = Category::Shape,
     .infer = [](const OpView&) { return Types{{DType::Int32}}; },
     .prepare = [](const OpView& op) { return constantIntegers({op.input().rank()}); }},
    {.code = Op::BroadcastArgs,
     .category = Category::Shape,
     .inputs = "#shape0 #shape1",
     .infer = inferBroadcastArgs,
     .prepare = [](const OpView& op) { return constantIntegers(broadcastArguments(op)); }},
    {.code = Op::Fill,
     .category = Category::Shape,
     .inputs = "#shape value",
     .traits = Trait::MovesData,
     .infer = inferFill,
     .prepare = [](const OpView&) -> Kernel {
       return [](Call& call) { fillWith(call.output(), call.input(1)); };
     }},
    {.code = Op::ZerosLike,
     .category = Category::Shape,
     .infer = sameAsInput,
     .prepare = [](const OpView&) -> Kernel {
       return [](Call& call) { fillWithZero(call.output()); };
     }},
    {.code = Op::Range,
     .category = Category::Shape,
     .inputs = "start limit delta",
     .infer = inferRange,
     .prepare = prepareRange},
};

}  // namespace

Family generators() { return kOperators; }

}  // namespace cs::ops
