// RMS norm, RoPE and GELU: from the operators that exporters spell them in, and
// back.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/ir/convert.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/linear_layer.h"

namespace cs::passes {
namespace {

constexpr std::string_view kRmsNorm =
    "MUL(x, {$inverse; RESHAPE($inverse); BROADCAST_TO($inverse)}); DIV(x, SQRT($padded))"
    "$inverse: inverse={RSQRT($padded); DIV(1, SQRT($padded)); POW($padded, -0.5)}"
    "$padded: ADD({$mean; RESHAPE($mean)}, #epsilon)"
    "$mean: reduced=MEAN($square, #axes); MUL($sum, #share); DIV($sum, #count)"
    "$sum: reduced=SUM($square, #axes); RESHAPE(reduced=SUM($square, #axes))"
    "$square: MUL(x, x); SQUARE(x); POW(x, 2)";

constexpr std::string_view kRope =
    "ADD(MUL(x, cos), MUL(joined=CONCATENATION(NEG($high), $low), sin));"
    "joined=CONCATENATION(SUB(MUL($low, half_cos), MUL($high, half_sin)),"
    "                     ADD(MUL(high, half_cos), MUL(low, half_sin)))"
    "$low: low={SLICE|STRIDED_SLICE(x, #...); SPLIT(#axis, x); SPLIT_V(x, #...)}"
    "$high: high={SLICE|STRIDED_SLICE(x, #...); SPLIT(#axis, x); SPLIT_V(x, #...)}";

constexpr std::string_view kTanhGelu =
    "MUL(MUL(x, $gate), 0.5); MUL(MUL(x, 0.5), $gate); MUL(x, MUL($gate, 0.5))"
    "$gate: ADD(TANH({MUL(ADD(x, $cubic), 0.797885); MUL(MUL(x, 0.797885), ADD($quadratic, 1))}), "
    "1)"
    "$cubic: MUL({POW(x, 3); MUL($square, x)}, 0.044715); MUL($quadratic, x)"
    "$quadratic: MUL($square, 0.044715); MUL(MUL(x, 0.044715), x)"
    "$square: MUL(x, x); SQUARE(x); POW(x, 2)";

double scalarOf(const Match& m, const char* name) {
  require(m.type(m[name]).count() == 1, "{} is not a scalar", name);
  return numberAt(m.value(name), 0);
}

/// Of the operand of the root that multiplies or divides x: one number for each row.
bool isOnePerRow(const Match& m, TensorId factors) {
  Shape rows = m.shape("x");
  rows.back() = 1;
  const RewriterNode* source = m.graph().producer(factors);
  if (source->code == Op::BroadcastTo) factors = source->input(0);
  return withLeadingOnes(m.graph().shape(factors), std::ssize(rows)) == rows;
}

Outcome fuseRmsNorm(Match& m) {
  const Shape shape = m.shape("x");
  const int64_t rank = std::ssize(shape);
  if (rank != 3 && rank != 4) return decline("ONE takes an RMS_NORM of three or four axes only");
  if (axesOf(m.graph(), m["axes"], rank) != Ints{rank - 1})
    return decline("the mean is not over the last axis");
  if (!isOnePerRow(m, m.root().input(m.root().input(0) == m["x"] ? 1 : 0)))
    return decline("the means do not line up with the rows");
  const auto depth = static_cast<double>(shape.back());
  const double share = m.has("share")   ? scalarOf(m, "share")
                       : m.has("count") ? 1 / scalarOf(m, "count")
                                        : 1 / depth;
  if (!(std::abs(share * depth - 1) <= 1e-6)) return decline("the sum is not divided by its count");
  const RmsNormOptions options{static_cast<float>(scalarOf(m, "epsilon"))};
  return m.become(make(Op::RmsNorm, {m["x"], m.constant(Value::of<float>({1}, {1}), "gamma")},
                       Options::of(options)));
}

Outcome fuseMulWithRmsNorm(Match& m) {
  const RewriterNode& norm = m.node("norm");
  if (norm.input(2) != kNoTensor) return decline("the norm adds a beta");
  const Shape shape = m.shape("norm");
  const Value scale =
      alongAxis(m.value("scale"), std::ssize(shape), std::ssize(shape) - 1, shape.back());
  const Value gamma = compute(Op::Mul, {m.value("gamma"), scale});
  replaceRootThenActivate(m, withInput(norm, 1, m.constant(gamma, "gamma")),
                          activationOf(m.root()));
  return applied();
}

Outcome spellOutRmsNorm(Match& m) {
  const TensorId x = m["x"];
  const TensorId lastAxis = integerList(m, {m.type(x).rank() - 1}, "axes");
  const TensorId mean = m.add(
      make(Op::Mean, {m.add(make(Op::Mul, {x, x})), lastAxis}, Options::of(ReducerOptions{true})));
  const TensorId epsilon = floatScalar(m, m.root().options.as<RmsNormOptions>().epsilon);
  const TensorId inverse = m.add(make(Op::Rsqrt, {m.add(make(Op::Add, {mean, epsilon}))}));
  const RewriterNode scaled = make(Op::Mul, {m.add(make(Op::Mul, {x, inverse})), m["gamma"]});
  const TensorId beta = m.root().input(2);
  return m.become(beta == kNoTensor ? scaled : make(Op::Add, {m.add(scaled), beta}));
}

/// Whether the tensor is the half of x's last axis from `start` on.
bool isHalf(const Match& m, const char* name, int64_t start) {
  Shape half = m.shape("x");
  half.back() /= 2;
  const RewriterNode& cut = m.node(name);
  if (m.shape(name) != half) return false;
  if (cut.code == Op::Split || cut.code == Op::SplitV)
    return cut.outputs.size() == 2 && cut.output(start == 0 ? 0 : 1) == m[name];
  const Ints begin = integersOf(m.graph().value(cut.input(1)));
  if (begin.size() != half.size()) return false;
  if (cut.code == Op::Slice) return begin.back() == start;
  const auto options = cut.options.as<StridedSliceOptions>();
  const bool isFromStart = ((options.beginMask >> (half.size() - 1)) & 1) != 0;
  const int64_t first = isFromStart ? 0 : begin.back() + (begin.back() < 0 ? 2 * half.back() : 0);
  return first == start &&
         (options.ellipsisMask | options.newAxisMask | options.shrinkAxisMask) == 0 &&
         integersOf(m.graph().value(cut.input(3))) == Ints(half.size(), 1);
}

RewriterNode joinRows(TensorId low, TensorId high, const Edit& edit) {
  const auto lastAxis = static_cast<int32_t>(edit.type(low).rank() - 1);
  return make(Op::Concatenation, {low, high}, Options::of(ConcatenationOptions{lastAxis}));
}

/// A table of half rows serves both halves.
TensorId tableOf(Match& m, const char* whole, const char* half) {
  if (m.has(whole)) return m[whole];
  require(!m.shape(half).empty(), "a table is a scalar");
  const RewriterNode doubled = joinRows(m[half], m[half], m);
  if (!m.graph().isConstant(m[half])) return m.add(doubled);
  return m.constant(compute(Op::Concatenation, {m.value(half), m.value(half)}, doubled.options),
                    whole);
}

Outcome fuseRope(Match& m) {
  const Shape shape = m.shape("x");
  if (shape.size() != 4 || !m.graph().hasFixedShape(m["x"]))
    return decline("ONE takes a ROPE of four fixed axes only");
  if (shape.back() % 2 != 0 || !isHalf(m, "low", 0) || !isHalf(m, "high", shape.back() / 2))
    return decline("the parts are not the two halves of the last axis");
  if (m.node("joined").inputs.size() != 2 || m.shape("joined") != shape)
    return decline("the halves are not joined along the last axis");
  return m.become(make(Op::Rope,
                       {m["x"], tableOf(m, "sin", "half_sin"), tableOf(m, "cos", "half_cos")},
                       Options::of(RoPEOptions{RoPEMode::GptNeox})));
}

Outcome spellOutRope(Match& m) {
  if (m.root().options.as<RoPEOptions>().mode != RoPEMode::GptNeox)
    return decline("only the mode GPT_NEOX is defined");
  const Shape shape = m.shape("x");
  if (shape.back() < 0) return decline("the length of the rows is open");
  const auto half = [&](int64_t start) {
    Ints begin(shape.size(), 0);
    Ints size(shape.size(), -1);
    begin.back() = start;
    size.back() = shape.back() / 2;
    return m.add(
        make(Op::Slice, {m["x"], integerList(m, begin, "begin"), integerList(m, size, "size")}));
  };
  const TensorId negated = m.add(make(Op::Neg, {half(shape.back() / 2)}));
  const TensorId turned = m.add(joinRows(negated, half(0), m));
  return m.become(make(Op::Add, {m.add(make(Op::Mul, {m["x"], m["cos"]})),
                                 m.add(make(Op::Mul, {turned, m["sin"]}))}));
}

Outcome becomeTanhGelu(Match& m) {
  return m.become(make(Op::Gelu, {m["x"]}, Options::of(GeluOptions{true})));
}

Outcome spellOutExactGelu(Match& m) {
  if (m.root().options.as<GeluOptions>().approximate) return decline("it is the approximate GELU");
  const auto times = [&](float factor) {
    return m.add(make(Op::Mul, {m["x"], floatScalar(m, factor)}));
  };
  RewriterNode erf = make(Op::Custom, {times(1 / std::numbers::sqrt2_v<float>)});
  erf.customCode = "Erf";
  const TensorId gate = m.add(make(Op::Add, {m.add(std::move(erf)), floatScalar(m, 1)}));
  return m.become(make(Op::Mul, {times(0.5F), gate}));
}

constexpr PassDef kPasses[] = {
    {.name = "fuse_rmsnorm",
     .summary = "Turn x·rsqrt(mean(x²) + epsilon) into RMS_NORM",
     .pattern = kRmsNorm,
     .before = "MUL(x, RSQRT(ADD(MEAN(MUL(x, x)), #epsilon)))",
     .after = "RMS_NORM(x, 1)",
     .rewrite = fuseRmsNorm,
     .stage = Stage::Early,
     .isFloatOnly = true,
     .circleOnly = "RMS_NORM"},
    {.name = "fuse_mul_with_rmsnorm",
     .summary = "Move a MUL by channel into the gamma of the RMS_NORM before it",
     .pattern = "MUL+(norm=RMS_NORM!(x, #gamma), #scale)",
     .after = "RMS_NORM(x, #scaled)",
     .rewrite = fuseMulWithRmsNorm,
     .stage = Stage::Early,
     .presets = kSimplify,
     .isFloatOnly = true},
    {.name = "fuse_rope",
     .summary = "Turn the rotation of the two halves of each row into ROPE",
     .pattern = kRope,
     .before = "ADD(MUL(x, cos), MUL(CONCATENATION(NEG(SLICE(x)), SLICE(x)), sin))",
     .after = "ROPE(x, sin, cos)",
     .rewrite = fuseRope,
     .stage = Stage::Early,
     .isFloatOnly = true,
     .circleOnly = "ROPE"},
    {.name = "fuse_gelu_tanh",
     .summary = "Turn x·(1 + tanh(√(2/π)·(x + 0.044715·x³)))·0.5 into the approximate GELU",
     .pattern = kTanhGelu,
     .before = "MUL(MUL(x, 0.5), ADD(TANH(MUL(ADD(x, MUL(POW(x, 3), 0.044715)), 0.797885)), 1))",
     .after = "GELU(x)",
     .rewrite = becomeTanhGelu,
     .stage = Stage::Early,
     .isFloatOnly = true},
    {.name = "decompose_rmsnorm",
     .summary = "Spell an RMS_NORM out in operators that TFLite has",
     .pattern = "RMS_NORM(x, gamma)",
     .after = "MUL(MUL(x, RSQRT(ADD(MEAN(MUL(x, x)), #epsilon))), #gamma)",
     .rewrite = spellOutRmsNorm,
     .stage = Stage::Storage,
     .isFloatOnly = true},
    {.name = "decompose_rope",
     .summary = "Spell a ROPE out in operators that TFLite has",
     .pattern = "ROPE(x, sin, cos)",
     .after = "ADD(MUL(x, cos), MUL(CONCATENATION(NEG(SLICE(x)), SLICE(x)), sin))",
     .rewrite = spellOutRope,
     .stage = Stage::Storage,
     .isFloatOnly = true},
    {.name = "decompose_gelu_erf",
     .summary = "Spell the exact GELU out with the custom Erf, as ONE's importers write it",
     .pattern = "GELU(x)",
     .after = "MUL(MUL(x, 0.5), ADD(Erf(MUL(x, 0.707107)), 1))",
     .rewrite = spellOutExactGelu,
     .stage = Stage::Storage,
     .isFloatOnly = true},
};

}  // namespace

Family transformers() { return kPasses; }

}  // namespace cs::passes
