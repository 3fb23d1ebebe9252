#include <algorithm>
#include <cmath>

#include "core/base/sort_unique.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

/// The root's activation stays.
Outcome becomeArithmetic(Match& m, Op code, TensorId a, TensorId b) {
  return m.become(withActivation(make(code, {a, b}), activationOf(m.root())));
}

Outcome mergeMulWithDiv(Match& m) {
  if (m.type(m["a"]).count() != 1 || m.type(m["b"]).count() != 1)
    return decline("the constants are not scalars");
  const Value quotient = compute(Op::Div, {m.value("a"), m.value("b")});
  if (!std::isnormal(quotient.as<float>()[0])) return decline("the quotient is zero or not finite");
  const TensorId constant = m.constant(quotient, "quotient");
  return m.root().input(0) == m["a"] ? becomeArithmetic(m, Op::Div, constant, m["x"])
                                     : becomeArithmetic(m, Op::Mul, m["x"], constant);
}

Outcome becomeRsqrt(Match& m) {
  const DType dtype = m.type(m.result()).dtype;
  if (dtype != DType::Float32 && dtype != DType::Int16)
    return decline("the pass is for float32 and int16 only");
  return m.become(make(Op::Rsqrt, {m["x"]}));
}

Outcome multiplyByRsqrt(Match& m) {
  if (m.graph().isConstant(m["a"])) return decline("the numerator is a constant");
  return becomeArithmetic(m, Op::Mul, m["a"], m.add(make(Op::Rsqrt, {m["b"]})));
}

Outcome addNegated(Match& m) {
  return becomeArithmetic(m, Op::Add, m["x"],
                          m.constant(compute(Op::Neg, {m.value("c")}), "negated"));
}

Outcome expandConstant(Match& m) {
  const Shape shape = m.shape("x");
  Shape own = m.shape("c");
  if (shape.empty() || own.size() != shape.size() || own.back() != 1 || shape.back() <= 1)
    return decline("the constant does not broadcast along the last axis");
  own.back() = shape.back();
  if (own != shape) return decline("the constant broadcasts along other axes too");
  const TensorId full =
      m.constant(compute(Op::BroadcastTo, {m.value("c"), int32List(shape)}), "expanded");
  return m.become(withInput(m.root(), m.root().input(0) == m["c"] ? 0 : 1, full));
}

Outcome mergeMeans(Match& m) {
  const bool keepsAxes = m.root().options.as<ReducerOptions>().keepDims;
  if (keepsAxes != m.node("inner").options.as<ReducerOptions>().keepDims)
    return decline("only one of them has keep_dims");
  Ints axes = axesOf(m.graph(), m["first"], m.type(m["x"]).rank());
  Ints left;
  for (int64_t axis = 0; axis < m.type(m["x"]).rank(); ++axis) {
    if (keepsAxes || std::ranges::count(axes, axis) == 0) left.push_back(axis);
  }
  for (const int64_t axis : axesOf(m.graph(), m["second"], std::ssize(left)))
    axes.push_back(left[axis]);
  sortUnique(axes);
  return m.become(withInput(withInput(m.root(), 0, m["x"]), 1, integerList(m, axes, "axes")));
}

Outcome dropReducedAxes(Match& m) {
  RewriterNode reduction = m.node("reduction");
  if (!m.graph().hasFixedShape(m.result()) || !reduction.options.as<ReducerOptions>().keepDims)
    return decline("the shape is not fixed, or the axes are dropped already");
  reduction.options = Options::of(ReducerOptions{.keepDims = false});
  if (m.graph().infer(reduction)[0].shape != m.type(m.result()).shape)
    return decline("the RESHAPE does more than drop the reduced axes");
  return m.become(reduction);
}

constexpr PassDef kPasses[] = {
    {.name = "fuse_mul_with_div",
     .summary = "Merge the scalars of (x·a)/b, or of a/(x·b)",
     .pattern = "DIV+(MUL(x, #a), #b); DIV+(#a, MUL(x, #b))",
     .after = "MUL(x, #quotient)",
     .rewrite = mergeMulWithDiv,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "fuse_rsqrt",
     .summary = "Turn 1/√x into RSQRT",
     .pattern = "DIV(1, SQRT(x))",
     .after = "RSQRT(x)",
     .rewrite = becomeRsqrt,
     .presets = kO1 | kSimplify,
     .isFloatOnlyInPresets = true},
    {.name = "fuse_mean_with_mean",
     .summary = "Turn a MEAN of a MEAN into one over both sets of axes",
     .pattern = "MEAN(inner=MEAN!(x, #first), #second)",
     .after = "MEAN(x, #both)",
     .rewrite = mergeMeans,
     .presets = kO1 | kSimplify,
     .isFloatOnly = true},
    {.name = "fuse_reshape_with_reduction",
     .summary = "Turn off keep_dims where a RESHAPE drops the reduced axes anyway",
     .pattern = "RESHAPE(reduction=MEAN|SUM|REDUCE_MAX|REDUCE_MIN!(x, #axes))",
     .after = "MEAN(x, #axes)",
     .rewrite = dropReducedAxes,
     .presets = kSimplify,
     .isFloatOnly = true},
    {.name = "transform_sqrt_div_to_rsqrt_mul",
     .summary = "Turn a/√b into a·rsqrt(b)",
     .pattern = "DIV+(a, SQRT(b))",
     .after = "MUL(a, RSQRT(b))",
     .rewrite = multiplyByRsqrt,
     .stage = Stage::Late,
     .presets = kO1,
     .isFloatOnly = true},
    {.name = "replace_sub_with_add",
     .summary = "Turn x − c into x + (−c)",
     .pattern = "SUB+(x, #c)",
     .after = "ADD(x, #negated)",
     .rewrite = addNegated,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "expand_broadcast_const",
     .summary = "Store in full a constant that broadcasts along the last axis only",
     .pattern = "ADD|MUL|DIV*(x, #c); DIV*(#c, x)",
     .after = "ADD(x, #expanded)",
     .rewrite = expandConstant,
     .stage = Stage::Late},
};

}  // namespace

Family arithmetic() { return kPasses; }

}  // namespace cs::passes
