// Operators that do nothing, or what another does already.

#include <algorithm>

#include "core/ir/buffer.h"
#include "core/ir/convert.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

Outcome removeIfDead(Match& m) {
  const auto isUsed = [&](TensorId id) { return m.graph().uses(id) > 0; };
  if (std::ranges::any_of(m.root().outputs, isUsed)) return decline("its result is used");
  if (!m.graph().canRemove(m.root())) return decline("it may have side effects");
  m.remove(m.root());
  return applied();
}

/// Weights are left to remove_duplicate_const, so that they are not read for every node.
bool isSmallConstant(const Rewriter& graph, TensorId id) {
  return graph.isConstant(id) && graph.graph().tensors[id].data && graph.type(id).count() <= 64 &&
         graph.type(id).dtype != DType::String;
}

size_t hashOf(const Rewriter& graph, const Node& node) {
  auto hash = static_cast<size_t>(node.code);
  for (const TensorId id : node.inputs) {
    hash = hash * 1'000'003 +
           (isSmallConstant(graph, id)
                ? std::hash<std::string_view>()(graph.graph().tensors[id].data->content().text())
                : id);
  }
  return hash;
}

bool computeTheSame(const Rewriter& graph, const Node& a, const Node& b) {
  const auto sameOperand = [&](TensorId x, TensorId y) {
    return x == y || (isSmallConstant(graph, x) && isSmallConstant(graph, y) &&
                      sameEncoding(graph.type(x), graph.type(y)) &&
                      identical(graph.value(x), graph.value(y)));
  };
  const auto sameResult = [&](TensorId x, TensorId y) {
    return sameEncoding(graph.type(x), graph.type(y)) && graph.shape(x) == graph.shape(y);
  };
  return a.code == b.code && a.customCode == b.customCode && a.customOptions == b.customOptions &&
         (a.options == b.options || a.options.fields().size() + b.options.fields().size() == 0) &&
         std::ranges::equal(a.inputs, b.inputs, sameOperand) &&
         std::ranges::equal(a.outputs, b.outputs, sameResult);
}

Outcome mergeWithTwin(Match& m) {
  const Rewriter& graph = m.graph();
  if (!isPure(graph.graph(), m.root())) return decline("it has state, or no kernel");
  auto& seen = m.memory<std::unordered_multimap<size_t, NodeId>>();
  const size_t hash = hashOf(graph, m.root());
  for (auto [entry, end] = seen.equal_range(hash); entry != end;) {
    const RewriterNode* twin = graph.node(entry->second);
    entry = twin ? std::next(entry) : seen.erase(entry);
    if (!twin || twin == &m.root() || !computeTheSame(graph, *twin, m.root())) continue;
    for (size_t i = 0; i < twin->outputs.size(); ++i)
      m.forward(m.root().outputs[i], twin->outputs[i]);
    return applied();
  }
  seen.emplace(hash, m.root().id);
  return decline("no earlier operator computes the same");
}

/// For an operator that leaves x as it is where its constant is `neutral`.
Outcome skipIfAll(Match& m, const char* name, double neutral) {
  const Value constant = m.value(name);
  if (constant.type().isQuantized() || constant.dtype() == DType::Complex64)
    return decline("it is quantized or complex");
  for (int64_t i = 0; i < constant.count(); ++i)
    require(numberAt(constant, i) == neutral, "the constant is not all {}", name);
  require(broadcastsInto(constant.shape(), m.shape("x")), "the {} widen the result", name);
  return m.become(m["x"]);
}

Outcome skipAddOfZeros(Match& m) { return skipIfAll(m, "zeros", 0); }
Outcome skipFactorOfOnes(Match& m) { return skipIfAll(m, "ones", 1); }

Outcome skipCastToSameType(Match& m) {
  if (m.type(m["x"]).dtype != m.type(m.result()).dtype) return decline("it changes the type");
  return m.become(m["x"]);
}

Outcome skipWholeSlice(Match& m) {
  return keepsShapeOf(m, m["x"]) ? m.become(m["x"]) : decline("it may take less than everything");
}

Outcome skipWholeStridedSlice(Match& m) {
  const auto options = m.root().options.as<StridedSliceOptions>();
  if (options.newAxisMask != 0 || options.shrinkAxisMask != 0)
    return decline("it adds or drops an axis");
  if (reversesAnAxis(m.value("strides"))) return decline("it reverses an axis");
  return skipWholeSlice(m);
}

Outcome skipSplitIntoOne(Match& m) {
  return m.root().outputs.size() == 1 ? m.become(m["x"]) : decline("it has several parts");
}

Outcome skipGatherGuard(Match& m) {
  const int64_t axis = m.root().options.as<GatherOptions>().axis;
  const Shape table = m.shape("table");
  if (axis < 0 || axis >= std::ssize(table)) return decline("the axis counts from the end");
  const Ints size{table[axis]};
  if (!isInteger(m.type(m["n"]).dtype) || integersOf(m.value("n")) != size ||
      integersOf(m.value("modulus")) != size) {
    return decline("the constants are not the size of the gathered axis");
  }
  return m.become(withInput(m.root(), 1, m["i"]));
}

constexpr PassDef kPasses[] = {
    {.name = "remove_dead_operators",
     .summary = "Drop operators that have no side effects and whose results nothing uses",
     .pattern = "ANY*",
     .before = "ANY(x)",
     .after = "x",
     .rewrite = removeIfDead,
     .stage = Stage::Early,
     .presets = kAlways | kSimplify},
    {.name = "common_subexpression_elimination",
     .summary = "Merge operators that compute the same from the same operands",
     .pattern = "ANY*",
     .before = "ADD(TRANSPOSE(x), TRANSPOSE(x))",
     .after = "ADD(t=TRANSPOSE(x), t)",
     .rewrite = mergeWithTwin,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_add",
     .summary = "Drop an ADD of zeros",
     .pattern = "ADD(x, #zeros)",
     .after = "x",
     .rewrite = skipAddOfZeros,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_mul",
     .summary = "Drop a MUL by ones",
     .pattern = "MUL(x, #ones)",
     .after = "x",
     .rewrite = skipFactorOfOnes,
     .presets = kSimplify},
    {.name = "remove_unnecessary_div",
     .summary = "Drop a DIV by ones",
     .pattern = "DIV(x, #ones)",
     .after = "x",
     .rewrite = skipFactorOfOnes,
     .presets = kSimplify},
    {.name = "remove_unnecessary_cast",
     .summary = "Drop a CAST to the type that its operand has",
     .pattern = "CAST(x)",
     .after = "x",
     .rewrite = skipCastToSameType,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_slice",
     .summary = "Drop a SLICE of everything",
     .pattern = "SLICE(x, #begin, #size)",
     .after = "x",
     .rewrite = skipWholeSlice,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_strided_slice",
     .summary = "Drop a STRIDED_SLICE of everything",
     .pattern = "STRIDED_SLICE(x, #begin, #end, #strides)",
     .after = "x",
     .rewrite = skipWholeStridedSlice,
     .presets = kO1 | kSimplify},
    {.name = "remove_unnecessary_split",
     .summary = "Drop a SPLIT into one part",
     .pattern = "SPLIT(#axis, x); SPLIT(axis, x); SPLIT_V(x)",
     .after = "x",
     .rewrite = skipSplitIntoOne,
     .presets = kO1 | kSimplify},
    {.name = "remove_gather_guard",
     .summary = "Index a GATHER with i instead of (i + n) mod n; wrong for a negative i",
     .pattern = "GATHER*(table, FLOOR_MOD(ADD(i, #n), #modulus))",
     .after = "GATHER(table, i)",
     .rewrite = skipGatherGuard,
     .changesValues = true},
};

}  // namespace

Family cleanUp() { return kPasses; }

}  // namespace cs::passes
