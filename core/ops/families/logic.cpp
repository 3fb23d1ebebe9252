#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/unary.h"

namespace cs::ops {
namespace {

Types inferComparison(const OpView& op) { return {{DType::Bool, inferBroadcast(op)[0].shape}}; }

Types inferConnective(const OpView& op) {
  op.withType(0, DType::Bool);
  return inferComparison(op);
}

Types inferNot(const OpView& op) { return {op.withType(0, DType::Bool)}; }

bool isPlain8Bit(const TensorType& type) {
  return (type.dtype == DType::Int8 || type.dtype == DType::Uint8) && !type.isPerChannel();
}

template <class Compare>
Kernel prepareComparison(const OpView& op) {
  const TensorType& x = op.input(0);
  const TensorType& y = op.input(1);
  const auto compare = [](auto a, auto b) { return toBoolean(Compare()(a, b)); };
  if (x.dtype == DType::Float32) return binary<float>(op, compare);
  if (x.dtype == DType::Float64) return binary<double>(op, compare);
  if (x.dtype == DType::String) return binary<std::string_view>(op, compare);
  // TFLite ignores the scales of int16 operands.
  const bool comparesStored = (!x.isQuantized() && !y.isQuantized()) ||
                              (op.followsTflite() && x.dtype == DType::Int16 && y.dtype == x.dtype);
  if (comparesStored && (isInteger(x.dtype) || x.dtype == DType::Bool)) {
    return integerBinary(op, Compare());
  }
  if (!isPlain8Bit(x) || !isPlain8Bit(y)) return throughFloat(op);
  // TFLite compares the real numbers at a resolution of 1/256.
  return quantizedBinary(op, {DType::Uint8, 0, 0, 1},
                         [first = Multiplier::of(x.scale()), second = Multiplier::of(y.scale())](
                             std::span<int32_t> a, std::span<int32_t> b) {
                           for (size_t i = 0; i < a.size(); ++i) {
                             a[i] =
                                 Compare()(rescale(a[i] << 8, first), rescale(b[i] << 8, second));
                           }
                         });
}

template <class Connective>
Kernel prepareConnective(const OpView& op) {
  return binary<Boolean>(
      op, [](Boolean a, Boolean b) { return toBoolean(Connective()(isTrue(a), isTrue(b))); });
}

Kernel prepareNot(const OpView&) {
  return mapElements<Boolean>([](Boolean x) { return toBoolean(!isTrue(x)); });
}

/// SELECT lines a vector of conditions up with the first axis, where SELECT_V2 broadcasts.
Shape conditionShape(const OpView& op) {
  Shape shape = op.withType(0, DType::Bool).shape;
  if (op.node().code == Op::Select && shape.size() == 1 && op.input(1).rank() > 1) {
    shape.resize(op.input(1).rank(), 1);
  }
  return shape;
}

Types inferSelect(const OpView& op) {
  op.checkTypeMatches(2, 1);
  const Shape choices = broadcastShapes(op.input(1).shape, op.input(2).shape);
  return {op.input(1).withShape(broadcastShapes(conditionShape(op), choices))};
}

Kernel prepareSelect(const OpView& op) {
  // Quantized operands pass the rule whatever their widths.
  for (const int choice : {1, 2}) op.withType(choice, op.output().dtype);
  const Shape& shape = op.output().shape;
  const StridedLoop loop(shape, {{0, broadcastStrides(conditionShape(op), shape)},
                                 {0, broadcastStrides(op.input(1).shape, shape)},
                                 {0, broadcastStrides(op.input(2).shape, shape)}});
  return [loop, size = elementSize(op.output().dtype)](Call& call) {
    const Boolean* conditions = call.in<Boolean>().data();
    std::byte* out = call.output().writableBytes();
    loop.forEachRun([&](const StridedLoop::Offsets& at) {
      for (int64_t i = 0; i < loop.runLength(); ++i) {
        const int chosen = isTrue(conditions[at[0] + i * loop.steps()[0]]) ? 1 : 2;
        const int64_t offset = at[chosen] + i * loop.steps()[chosen];
        out = std::copy_n(call.input(chosen).bytes().data() + offset * size, size, out);
      }
    });
  };
}

constexpr OpDef comparison(Op code, Kernel (*prepare)(const OpView&)) {
  return {.code = code,
          .category = Category::Logic,
          .inputs = "x y",
          .traits = Trait::Elementwise,
          .infer = inferComparison,
          .prepare = prepare};
}

constexpr OpDef selection(Op code, Trait more = Trait::None) {
  return {.code = code,
          .category = Category::Logic,
          .inputs = "condition x y",
          .traits = Trait::MovesData | more,
          .infer = inferSelect,
          .prepare = prepareSelect};
}

constexpr OpDef kOperators[] = {
    comparison(Op::Equal, prepareComparison<std::equal_to<>>),
    comparison(Op::NotEqual, prepareComparison<std::not_equal_to<>>),
    comparison(Op::Less, prepareComparison<std::less<>>),
    comparison(Op::LessEqual, prepareComparison<std::less_equal<>>),
    comparison(Op::Greater, prepareComparison<std::greater<>>),
    comparison(Op::GreaterEqual, prepareComparison<std::greater_equal<>>),
    {.code = Op::LogicalAnd,
     .category = Category::Logic,
     .inputs = "x y",
     .traits = Trait::Elementwise,
     .infer = inferConnective,
     .prepare = prepareConnective<std::logical_and<>>},
    {.code = Op::LogicalOr,
     .category = Category::Logic,
     .inputs = "x y",
     .traits = Trait::Elementwise,
     .infer = inferConnective,
     .prepare = prepareConnective<std::logical_or<>>},
    {.code = Op::LogicalNot,
     .category = Category::Logic,
     .traits = Trait::Elementwise,
     .infer = inferNot,
     .prepare = prepareNot},
    selection(Op::Select),
    selection(Op::SelectV2, Trait::Elementwise),
};

}  // namespace

Family logic() { return kOperators; }

}  // namespace cs::ops
