// Operators that leave the elements in their order.

#include <algorithm>

#include "core/ir/convert.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

Outcome becomeReshape(Match& m) {
  const Shape shape = m.graph().shape(m.result());
  const auto unknown = std::ranges::count(shape, -1);
  if (unknown > 1 || (unknown == 0 && !m.graph().hasFixedShape(m.result())))
    return decline("too little of the result's shape is known");
  return m.become(reshape(m, m["x"], shape));
}

Outcome skipInnerReshape(Match& m) { return m.become(withInput(m.root(), 0, m["x"])); }

/// Whether the constant means the same beside tensors of either shape.
bool fitsBoth(const Rewriter& graph, TensorId constant, const Shape& a, const Shape& b) {
  if (!graph.isConstant(constant)) return false;
  Shape own = graph.shape(constant);
  if (own.size() > std::min(a.size(), b.size())) return false;
  own.erase(own.begin(), std::ranges::find_if(own, [](int64_t size) { return size != 1; }));
  return std::equal(own.rbegin(), own.rend(), a.rbegin()) &&
         std::equal(own.rbegin(), own.rend(), b.rbegin());
}

/// The elementwise operator on the tensors from before its RESHAPEs, which all have x's shape.
RewriterNode beforeReshapes(Match& m, RewriterNode node) {
  const Rewriter& graph = m.graph();
  const Shape inner = graph.shape(node.output());
  for (TensorId& operand : node.inputs) {
    const RewriterNode* source = graph.producer(operand);
    if (source && source->code == Op::Reshape && graph.problem(source->id).empty() &&
        isPure(graph.graph(), *source) && graph.hasFixedShape(operand) &&
        graph.shape(source->input(0)) == m.shape("x") && graph.shape(operand) == inner &&
        sameEncoding(m.type(operand), m.type(source->input(0))) &&
        !m.type(operand).isPerChannel()) {
      operand = source->input(0);
      m.cancel(*source);
    } else {
      require(fitsBoth(graph, operand, m.shape("x"), inner) && !m.type(operand).isPerChannel(),
              "another operand depends on the new shape");
    }
  }
  return node;
}

Outcome skipNeedlessReshapes(Match& m) {
  if (!keepsShapeOf(m, m["x"])) return decline("it changes the shape, and undoes no RESHAPE");
  if (!m.has("between")) return m.become(m["x"]);
  if (!isElementwise(m.node("between"))) return decline("what lies between is not elementwise");
  return m.become(beforeReshapes(m, m.node("between")));
}

Outcome forwardReshape(Match& m) {
  if (!m.graph().hasFixedShape(m["moved"])) return decline("the shape is not fixed");
  RewriterNode node = m.root();
  if (node.code == Op::Mean) {
    const Shape from = m.shape("x");
    const Shape to = m.shape("moved");
    const Ints axes = axesOf(m.graph(), m["axis"], std::ssize(to));
    if (axes.size() != 1 || !node.options.as<ReducerOptions>().keepDims ||
        axes[0] >= std::ssize(from) ||
        subShape(from, 0, axes[0] + 1) != subShape(to, 0, axes[0] + 1)) {
      return decline("the RESHAPE changes the axis of the MEAN, or one before it");
    }
    node.inputs = {m["x"], integerList(m, axes, "axes")};
  } else {
    if (m.has("c") && m.type(m["c"]).count() != 1) return decline("the constant is not a scalar");
    if (m.has("c") && m.type(m["c"]).rank() > m.type(m["x"]).rank())
      std::ranges::replace(node.inputs, m["c"], m.constant(m.value("c").reshaped({})));
    std::ranges::replace(node.inputs, m["moved"], m["x"]);
  }
  RewriterNode after = reshape(m, m.add(node, m.result()), m.graph().shape(m.result()));
  after.id = m.node("moved").id;
  return m.become(after);
}

Outcome packToReshape(Match& m) {
  return m.root().inputs.size() == 1 ? becomeReshape(m) : decline("it packs several tensors");
}

Outcome stridedSliceToReshape(Match& m) {
  if (!m.graph().hasFixedShape(m.result()) || m.type(m.result()).count() != m.type(m["x"]).count())
    return decline("it may take less than everything");
  if (reversesAnAxis(m.value("strides"))) return decline("it reverses an axis");
  return becomeReshape(m);
}

Outcome transposeToReshape(Match& m) {
  const std::optional<Ints> order = permutationOf(m.graph(), &m.root());
  if (!order) return decline("the input's rank is not known");
  return keepsElementOrder(m.shape("x"), *order) ? becomeReshape(m)
                                                 : decline("it reorders the elements");
}

/// A run of elements that lie `stride` apart in the input.
struct Run {
  int64_t size;
  int64_t stride;
};

/// The same walk over the input, by as few runs as possible.
std::vector<Run> merged(const std::vector<Run>& runs) {
  std::vector<Run> result;
  for (const Run& run : runs) {
    if (run.size == 1) continue;
    if (!result.empty() && result.back().stride == run.size * run.stride) {
      result.back() = {result.back().size * run.size, run.stride};
    } else {
      result.push_back(run);
    }
  }
  return result;
}

/// The walk after viewing it in `shape` and permuting those axes; nothing if runs cannot say it.
std::optional<std::vector<Run>> walkAfter(std::vector<Run> runs, const Shape& shape,
                                          const Ints& order) {
  std::vector<std::vector<Run>> byAxis(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    for (int64_t left = shape[axis]; left > 1;) {
      Run& last = runs.back();
      const int64_t taken = std::min(left, last.size);
      if (std::max(left, last.size) % taken != 0) return std::nullopt;
      byAxis[axis].insert(byAxis[axis].begin(), {taken, last.stride});
      last = {last.size / taken, last.stride * taken};
      left /= taken;
      if (last.size == 1) runs.pop_back();
    }
  }
  for (const int64_t axis : order)
    runs.insert(runs.end(), byAxis[axis].begin(), byAxis[axis].end());
  return merged(runs);
}

Outcome transposesToReshape(Match& m) {
  const int64_t count = m.type(m["x"]).count();
  if (!m.graph().hasFixedShape(m.result()) || count == 0)
    return decline("the shape is not fixed, or empty");
  auto walk = walkAfter(merged({{count, 1}}), m.shape("x"),
                        axesOf(m.graph(), m["first"], m.type(m["x"]).rank()));
  walk = walkAfter(*walk, m.shape("middle"),
                   axesOf(m.graph(), m["second"], m.type(m.result()).rank()));
  return walk && walk->size() <= 1 ? becomeReshape(m)
                                   : decline("together they reorder the elements");
}

constexpr PassDef substitution(std::string_view name, std::string_view summary,
                               std::string_view pattern, Outcome (*rewrite)(Match&)) {
  return {.name = name,
          .summary = summary,
          .pattern = pattern,
          .after = "RESHAPE(x)",
          .rewrite = rewrite,
          .stage = Stage::Late,
          .presets = kO1 | kSimplify};
}

constexpr PassDef kPasses[] = {
    {.name = "remove_unnecessary_reshape",
     .summary = "Drop a RESHAPE to the same shape, or two that undo each other around one operator",
     .pattern = "RESHAPE(x); RESHAPE(between=ANY+!(RESHAPE(x)))",
     .before = "RESHAPE(TANH(RESHAPE(x)))",
     .after = "TANH(x)",
     .rewrite = skipNeedlessReshapes,
     .presets = kO1 | kSimplify},
    {.name = "remove_redundant_reshape",
     .summary = "Make a RESHAPE of a RESHAPE read the original",
     .pattern = "RESHAPE(RESHAPE(x))",
     .after = "RESHAPE(x)",
     .rewrite = skipInnerReshape,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_transpose",
     .summary = "Turn a TRANSPOSE, RESHAPE and TRANSPOSE that leave the order alone into a RESHAPE",
     .pattern = "TRANSPOSE(middle=RESHAPE(TRANSPOSE(x, #first)), #second)",
     .after = "RESHAPE(x)",
     .rewrite = transposesToReshape,
     .presets = kO1 | kSimplify},
    substitution("substitute_pack_to_reshape", "Turn a PACK of one tensor into a RESHAPE",
                 "PACK(x)", packToReshape),
    substitution("substitute_squeeze_to_reshape", "Turn a SQUEEZE into a RESHAPE", "SQUEEZE(x)",
                 becomeReshape),
    substitution("substitute_strided_slice_to_reshape",
                 "Turn a STRIDED_SLICE that only adds or drops axes of size 1 into a RESHAPE",
                 "STRIDED_SLICE(x, #begin, #end, #strides)", stridedSliceToReshape),
    substitution("substitute_transpose_to_reshape",
                 "Turn a TRANSPOSE that only moves axes of size 1 into a RESHAPE",
                 "TRANSPOSE(x, #perm)", transposeToReshape),
    {.name = "substitute_expand_dims_to_reshape",
     .summary = "Turn an EXPAND_DIMS into a RESHAPE",
     .pattern = "EXPAND_DIMS(x, #axis)",
     .after = "RESHAPE(x)",
     .rewrite = becomeReshape,
     .stage = Stage::Late,
     .presets = kO1 | kSimplify},
    {.name = "forward_reshape_to_unaryop",
     .summary = "Move a RESHAPE behind the simple operator that reads it",
     .pattern = "ABS|NEG|LOGISTIC($in); MUL|DIV+($in, #c); MEAN($in, #axis) $in: moved=RESHAPE(x)",
     .after = "RESHAPE(ABS(x))",
     .rewrite = forwardReshape,
     .stage = Stage::Late,
     .presets = kO1},
};

}  // namespace

Family reshapes() { return kPasses; }

}  // namespace cs::passes
