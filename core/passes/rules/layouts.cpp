#include <algorithm>

#include "core/ir/axis_layout.h"
#include "core/ir/constant.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/relayout.h"

namespace cs::passes {
namespace {

Ints toNhwc() { return permutationBetween(AxisLayout::NCHW, AxisLayout::NHWC); }
Ints toNchw() { return permutationBetween(AxisLayout::NHWC, AxisLayout::NCHW); }

/// A TRANSPOSE with this permutation, or the RESHAPE that exporters write where it moves nothing.
bool permutesBy(const Rewriter& graph, const RewriterNode& node, const Ints& permutation) {
  if (node.code != Op::Reshape || !graph.problem(node.id).empty())
    return permutationOf(graph, &node) == permutation;
  const Shape from = graph.shape(node.input(0));
  const Shape to = graph.shape(node.output());
  return from.size() == permutation.size() && from != to && permuted(from, permutation) == to;
}

/// The operators that come after an encode and before a decode, and so are NHWC already.
std::vector<bool> findChannelsLast(const Rewriter& graph) {
  std::vector<NodeId> order = graph.order();
  const Ints encode = toNhwc();
  const Ints decode = toNchw();
  std::vector<bool> followsEncode(graph.nodeCount());
  std::vector<bool> precedesDecode(graph.nodeCount());
  for (const NodeId id : order) {
    const RewriterNode& node = *graph.node(id);
    const bool inherits = std::ranges::any_of(node.inputs, [&](TensorId input) {
      return graph.producer(input) && followsEncode[graph.producer(input)->id];
    });
    precedesDecode[id] = permutesBy(graph, node, decode);
    followsEncode[id] = permutesBy(graph, node, encode) || (inherits && !precedesDecode[id]);
  }
  std::ranges::reverse(order);
  for (const NodeId id : order) {
    const RewriterNode& node = *graph.node(id);
    followsEncode[id] = followsEncode[id] && precedesDecode[id];
    if (!precedesDecode[id] || permutesBy(graph, node, encode)) continue;
    for (const TensorId input : node.inputs) {
      if (const RewriterNode* source = graph.producer(input)) precedesDecode[source->id] = true;
    }
  }
  return followsEncode;
}

Outcome convertToNhwc(Match& m) {
  auto& isChannelsLast = m.memory<std::vector<bool>>();
  if (isChannelsLast.empty()) isChannelsLast = findChannelsLast(m.graph());
  if (!canChangeLayout(m.graph(), m.root(), rankOf(AxisLayout::NCHW)))
    return decline("its operands are not images, or its axes not constant");
  if (isChannelsLast[m.root().id]) return decline("it lies between TRANSPOSEs to NHWC and back");
  relayRoot(m, toNhwc());
  return applied();
}

constexpr PassParameter kPortParameters[] = {
    {.name = "nchw_to_nhwc_input_shape", .summary = "Make the inputs of rank 4 NHWC too"},
    {.name = "nchw_to_nhwc_output_shape", .summary = "Make the outputs of rank 4 NHWC too"},
};

/// The port keeps its name and becomes NHWC, and a new tensor carries its NCHW value.
void relayPort(Rewriter& rewriter, TensorId port, bool isInput) {
  Tensor outer = rewriter.graph().tensors[port];
  outer.type.shape = rewriter.type(port).shape;
  require(!outer.type.isPerChannel() && !outer.data &&
              (isInput ? !rewriter.isOutput(port) : rewriter.producer(port) != nullptr),
          "'{}' cannot become NHWC, since it is constant, quantized per channel, or both an input "
          "and an output",
          tensorLabel(rewriter.graph(), port));
  Tensor inner = outer;
  inner.name += "/nchw";
  const TensorId nchw = rewriter.addTensor(inner, true);
  const bool isFixed = rewriter.hasFixedShape(port);
  rewriter.declareComputed(nchw, rewriter.type(port), inner.signature, isFixed);
  rewriter.redirectReaders(port, nchw);
  const RewriterNode* neighbour = rewriter.producer(port);
  if (!isInput) rewriter.redirectProducer(port, nchw);

  const Shape shape = relaidShape(outer.type.shape, AxisLayout::NCHW, AxisLayout::NHWC);
  const Shape signature =
      outer.hasUnknownDimension() ? permuted(outer.signature, toNhwc()) : Shape();
  rewriter.declareComputed(port, rewriter.type(port).withShape(shape), signature, isFixed);
  const TensorId perm = rewriter.addTensor(
      makeConstant(inner.name + "/perm", int32List(isInput ? toNchw() : toNhwc())));
  RewriterNode bridge = make(Op::Transpose, {isInput ? port : nchw, perm});
  bridge.outputs = {isInput ? nchw : port};
  const NodeId id = rewriter.insert(bridge, kNoNode);
  if (isInput && !rewriter.readers(nchw).empty()) neighbour = rewriter.readers(nchw)[0];
  if (neighbour) rewriter.origins(id) = rewriter.origins(neighbour->id);
  rewriter.removeIfUnused(nchw);
  rewriter.markRelaid(port);
}

int64_t relayPorts(Rewriter& rewriter, const PassSettings& settings) {
  // The operators that call a subgraph would not know of its new layout.
  if (rewriter.graphIndex() != 0) return 0;
  int64_t count = 0;
  for (const bool isInput : {true, false}) {
    if (!settings.isOn(kPortParameters[isInput ? 0 : 1])) continue;
    const std::vector<TensorId>& ports =
        isInput ? rewriter.graph().inputs : rewriter.graph().outputs;
    for (const TensorId port : std::set(ports.begin(), ports.end())) {
      if (rewriter.type(port).rank() != rankOf(AxisLayout::NCHW)) continue;
      relayPort(rewriter, port, isInput);
      ++count;
    }
  }
  return count;
}

Outcome mergeTransposes(Match& m) {
  const std::optional<Ints> order = permutationOf(m.graph(), &m.root());
  if (!order) return decline("the input's rank is not known");
  const TensorId input = m.root().input(0);
  if (!std::ranges::is_sorted(*order) && !permutationOf(m.graph(), m.graph().producer(input)))
    return decline("its input does not come from a TRANSPOSE");
  return m.become(transposed(m, input, *order));
}

Outcome relayRootBefore(Match& m) {
  const std::optional<Ints> order = permutationOf(m.graph(), &m.node("moved"));
  if (!order || !canChangeLayout(m.graph(), m.root(), std::ssize(*order)))
    return decline("a rank is not known, or a tensor is quantized per channel");
  if (std::ranges::is_sorted(*order)) return decline("the TRANSPOSE does nothing");
  relayRoot(m, inverseOf(*order));
  return applied();
}

Outcome absorbTransposeIntoMean(Match& m) {
  if (const Outcome outcome = relayRootBefore(m); outcome.declined) return outcome;
  Ints left = *permutationOf(m.graph(), &m.node("moved"));
  const Ints reduced = permuted(left, axesOf(m.graph(), m["axes"], std::ssize(left)));
  std::erase_if(left, [&](int64_t axis) { return std::ranges::count(reduced, axis) > 0; });
  if (m.root().options.as<ReducerOptions>().keepDims || !std::ranges::is_sorted(left))
    return decline("the result would still need a TRANSPOSE");
  return applied();
}

Outcome propagateLayout(Match& m) {
  auto& tried = m.memory<std::unordered_set<NodeId>>();
  if (tried.contains(m.root().id))
    return decline("an earlier TRANSPOSE leads to the same operators");
  if (!permutationOf(m.graph(), &m.root())) return decline("the input's rank is not known");
  return relayRegion(m, tried) && m.effect().transposes < 0
             ? applied()
             : decline("moving the operators after it would save no TRANSPOSE");
}

constexpr std::string_view kBroughtByConversion[] = {"resolve_", "remove_redundant_transpose"};

constexpr PassDef kPasses[] = {
    {.name = "remove_redundant_transpose",
     .summary = "Merge two TRANSPOSEs in a row, or drop them if they cancel",
     .pattern = "TRANSPOSE(x, #perm)",
     .before = "TRANSPOSE(TRANSPOSE(x, #there), #back)",
     .after = "x",
     .rewrite = mergeTransposes,
     .presets = kO1 | kSimplify},
    {.name = "propagate_layout",
     .summary = "Move the operators between TRANSPOSEs to another layout, where that saves some",
     .pattern = "TRANSPOSE(x, #perm)",
     .before = "TRANSPOSE(RELU(ADD(TRANSPOSE(x), TRANSPOSE(y))))",
     .after = "RELU(ADD(x, y))",
     .rewrite = propagateLayout,
     .presets = kSimplify},
    {.name = "convert_nchw_to_nhwc",
     .summary = "Take the model for NCHW, and move its elementwise, padding and reducing operators "
                "to NHWC",
     .pattern =
         "ADD|SUB|MUL|DIV|MAXIMUM|MINIMUM|SQUARED_DIFFERENCE|NEG|RSQRT|RELU|RELU6|LEAKY_RELU|ELU|"
         "GELU|LOGISTIC|CONCATENATION|SPLIT_V|PAD|PADV2|MIRROR_PAD|MEAN|REDUCE_MAX|REDUCE_MIN*",
     .before = "ADD(x, #nchw)",
     .after = "TRANSPOSE(ADD(TRANSPOSE(x), #nhwc))",
     .rewrite = convertToNhwc,
     .rewriteGraph = relayPorts,
     .stage = Stage::Layout,
     .parameters = kPortParameters,
     .brings = kBroughtByConversion},
    {.name = "fuse_transpose_with_mean",
     .summary = "Drop a TRANSPOSE that makes no difference to the MEAN after it",
     .pattern = "MEAN(moved=TRANSPOSE(x), #axes)",
     .after = "MEAN(x, #permuted)",
     .rewrite = absorbTransposeIntoMean,
     .presets = kO1 | kSimplify},
    {.name = "forward_transpose_op",
     .summary = "Move a TRANSPOSE behind the simple operator that reads it",
     .pattern = "ABS|LOGISTIC($in); ADD|MUL+($in, #c) $in: moved=TRANSPOSE(x)",
     .after = "TRANSPOSE(ABS(x))",
     .rewrite = relayRootBefore,
     .stage = Stage::Late,
     .presets = kO1},
};

}  // namespace

Family layouts() { return kPasses; }

}  // namespace cs::passes
