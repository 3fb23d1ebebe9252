// One constant folder, on the interpreter's kernels. Each fold_* option narrows it to one operator.

#include <algorithm>

#include "core/ir/buffer.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

constexpr PassParameter kParameters[] = {
    {.name = "fold_limit",
     .summary = "By how many MiB a folded result may be larger than its operands",
     .placeholder = "MIB",
     .fallback = "64",
     .isCount = true},
};

int64_t allowedGrowth(const PassSettings& settings) {
  return settings.neverWorsens ? kConstantSlack
                               : std::stoll(settings.argument(kParameters[0])) << 20;
}

int64_t growthOf(const Rewriter& graph, const Node& node) {
  int64_t growth = 0;
  for (const TensorType& type : graph.infer(node)) growth += storedSize(type.dtype, type.count());
  for (const TensorId id : node.inputs) {
    if (id != kNoTensor && graph.graph().tensors[id].data)
      growth -= graph.graph().tensors[id].data->size();
  }
  return growth;
}

/// The root, and the DEQUANTIZEs that must go with it: XNNPACK needs a layer's weights and bias
/// both in float16 or neither.
std::vector<const RewriterNode*> foldedTogether(const Rewriter& graph, const RewriterNode& root) {
  const auto decodesFloat16 = [&](const RewriterNode* node) {
    return node && node->code == Op::Dequantize && graph.isConstant(node->input(0)) &&
           graph.type(node->input(0)).dtype == DType::Float16 && graph.problem(node->id).empty();
  };
  std::vector<const RewriterNode*> nodes{&root};
  std::unordered_set<NodeId> seen{root.id};
  for (size_t i = 0; i < nodes.size() && decodesFloat16(&root); ++i) {
    for (const RewriterNode* reader : graph.readers(nodes[i]->output())) {
      if (!operatorOf(*reader).has(Trait::IsLinearLayer)) continue;
      for (const TensorId operand : reader->inputs) {
        const RewriterNode* source = graph.producer(operand);
        if (decodesFloat16(source) && seen.insert(source->id).second) nodes.push_back(source);
      }
    }
  }
  return nodes;
}

Outcome fold(Match& m) {
  const Rewriter& graph = m.graph();
  if (!isPure(graph.graph(), m.root()) || m.root().inputs.empty())
    return decline("it has state, or no kernel");
  const auto growsTooMuch = [&](const RewriterNode* node) {
    return growthOf(graph, *node) > allowedGrowth(m.settings());
  };
  if (growsTooMuch(&m.root()))
    return decline("the result would be too much larger than the operands");
  const std::vector<const RewriterNode*> nodes = foldedTogether(graph, m.root());
  if (std::any_of(nodes.begin() + 1, nodes.end(), growsTooMuch))
    return decline("the layer's other float16 operand would have to go too, and grow too much");

  for (const RewriterNode* node : nodes) {
    std::vector<Value> operands;
    for (const TensorId id : node->inputs)
      operands.push_back(id == kNoTensor ? Value() : graph.value(id));
    for (size_t i = 0;
         const Value& result : evaluate(graph.model(), graph.graph(), *node, operands))
      m.forward(node->outputs[i++], m.constant(result));
  }
  return applied();
}

Outcome foldDequantize(Match& m) {
  if (!m.has("gather")) return fold(m);
  const RewriterNode& gather = m.node("gather");
  const Value table = m.value("table");
  if (storedSize(DType::Float32, table.count()) - table.bytes().size() >
      allowedGrowth(m.settings()))
    return decline("the table would grow too much");
  return m.become(withInput(gather, 0, m.constant(compute(Op::Dequantize, {table}), "table")));
}

Outcome foldShape(Match& m) {
  if (!m.graph().hasFixedShape(m["x"])) return decline("the shape can differ from run to run");
  const Shape shape = m.shape("x");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) m.assumeSize(m["x"], axis);
  return m.become(
      m.constant(fromIntegers(m.type(m.result()).withShape({std::ssize(shape)}), shape)));
}

constexpr PassDef folder(std::string_view name, std::string_view summary,
                         std::string_view pattern) {
  return {.name = name,
          .summary = summary,
          .pattern = pattern,
          .after = "#result",
          .rewrite = fold,
          .presets = kO1,
          .parameters = kParameters};
}

constexpr PassDef kPasses[] = {
    {.name = "fold_constants",
     .summary = "Compute every operator whose operands are all constant",
     .pattern = "ANY*(#...)",
     .after = "#result",
     .rewrite = fold,
     .presets = kSimplify,
     .parameters = kParameters},
    folder("fold_add_v2", "Compute a custom AddV2 of constants", "AddV2*(#...)"),
    folder("fold_cast", "Compute a CAST of a constant", "CAST*(#...)"),
    folder("fold_densify", "Store a sparse constant densely, without its DENSIFY",
           "DENSIFY*(#...)"),
    {.name = "fold_dequantize",
     .summary = "Store a float16 or quantized constant as float32, without its DEQUANTIZE",
     .pattern = "DEQUANTIZE*(#...); DEQUANTIZE(gather=GATHER!(#table, indices))",
     .after = "#result",
     .rewrite = foldDequantize,
     .presets = kO1,
     .parameters = kParameters},
    folder("fold_dwconv", "Compute a DEPTHWISE_CONV_2D of constants", "DEPTHWISE_CONV_2D*(#...)"),
    folder("fold_fully_connected", "Compute a FULLY_CONNECTED of constants",
           "FULLY_CONNECTED*(#...)"),
    folder("fold_gather", "Compute a GATHER of constants", "GATHER*(#...)"),
    folder("fold_mul", "Compute a MUL of constants", "MUL*(#...)"),
    folder("fold_reshape", "Compute a RESHAPE of a constant", "RESHAPE*(#...)"),
    {.name = "fold_shape",
     .summary = "Turn the SHAPE of a tensor whose shape is fixed into a constant",
     .pattern = "SHAPE(x)",
     .after = "#shape",
     .rewrite = foldShape,
     .presets = kO1 | kSimplify},
    folder("fold_sparse_to_dense", "Compute a SPARSE_TO_DENSE of constants",
           "SPARSE_TO_DENSE*(#...)"),
    folder("fold_squeeze", "Compute a SQUEEZE of a constant", "SQUEEZE*(#...)"),
};

}  // namespace

Family folding() { return kPasses; }

}  // namespace cs::passes
