// Operators written as others, for runtimes that lack them.

#include <algorithm>

#include "core/ir/convert.h"
#include "core/ops/kit/window.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/unroll_lstm.h"

namespace cs::passes {
namespace {

Outcome decomposeHardSwish(Match& m) {
  const TensorId gate = m.add(make(Op::Relu6, {m.add(make(Op::Add, {m["x"], floatScalar(m, 3)}))}));
  return m.become(make(Op::Mul, {m["x"], m.add(make(Op::Mul, {gate, floatScalar(m, 1.0F / 6)}))}));
}

Outcome decomposeSoftmax(Match& m) {
  const TensorId last = integerList(m, {-1}, "axis");
  const Options keepsAxes = Options::of(ReducerOptions{.keepDims = true});
  TensorId shifted =
      m.add(make(Op::Sub, {m["x"], m.add(make(Op::ReduceMax, {m["x"], last}, keepsAxes))}));
  if (const float beta = m.root().options.as<SoftmaxOptions>().beta; beta != 1)
    shifted = m.add(make(Op::Mul, {shifted, floatScalar(m, beta)}));
  const TensorId powers = m.add(make(Op::Exp, {shifted}));
  return m.become(make(Op::Div, {powers, m.add(make(Op::Sum, {powers, last}, keepsAxes))}));
}

/// Steps back over a TRANSPOSE of the last two axes, if that is where the matrix comes from.
bool skipMatrixTranspose(const Rewriter& graph, TensorId& matrix) {
  std::optional<Ints> order = permutationOf(graph, graph.producer(matrix));
  if (!order || order->size() < 2) return false;
  std::swap(order->back(), (*order)[order->size() - 2]);
  if (!std::ranges::is_sorted(*order)) return false;
  matrix = graph.producer(matrix)->input(0);
  return true;
}

bool isZeros(const Rewriter& graph, TensorId id) {
  return graph.isConstant(id) && graph.type(id).dtype == DType::Float32 &&
         std::ranges::all_of(graph.value(id).as<float>(), [](float x) { return x == 0; });
}

Outcome becomeBatchMatMul(Match& m) {
  TensorId rows = m["x"];
  TensorId weights = m["weights"];
  const auto options = m.root().options.as<FullyConnectedOptions>();
  if (m.graph().isConstant(weights)) return decline("the weights are constant");
  const Shape matrix = m.shape("weights");
  const Shape input = m.shape("x");
  if (matrix.size() != 2 || input.empty() || matrix[1] < 0 ||
      options.weightsFormat != FullyConnectedOptionsWeightsFormat::Default)
    return decline("the weights are not a plain matrix of known width");
  if (options.keepNumDims && input.size() == 1) return decline("the input is a vector");
  const bool isFlattened = !options.keepNumDims && (input.size() != 2 || input[1] != matrix[1]);
  if (isFlattened) rows = m.add(reshape(m, rows, {-1, matrix[1]}));
  const BatchMatMulOptions adjoints{.adjX = skipMatrixTranspose(m.graph(), rows),
                                    .adjY = !skipMatrixTranspose(m.graph(), weights)};
  RewriterNode product = make(Op::BatchMatmul, {rows, weights}, Options::of(adjoints));
  const TensorId bias = m.root().input(2);
  if (bias != kNoTensor && !isZeros(m.graph(), bias))
    product = make(Op::Add, {m.add(product), bias});
  replaceRootThenActivate(m, product, options.fusedActivationFunction);
  return applied();
}

Outcome becomeEvenSplit(Match& m) {
  const auto isLikeFirst = [&](TensorId id) {
    return m.graph().hasFixedShape(id) && m.type(id).shape == m.type(m.result()).shape;
  };
  if (!std::ranges::all_of(m.root().outputs, isLikeFirst))
    return decline("the parts may differ in size");
  const SplitOptions options{.numSplits = static_cast<int32_t>(m.root().outputs.size())};
  return m.become(make(Op::Split, {m["axis"], m["x"]}, Options::of(options)));
}

bool onlyMovesData(const Rewriter& graph, const RewriterNode* node) {
  return node && (node->code == Op::Transpose || node->code == Op::Reshape) &&
         graph.problem(node->id).empty() &&
         sameEncoding(graph.type(node->input(0)), graph.type(node->output()));
}

bool isNonNegative(const Rewriter& graph, TensorId id) {
  while (onlyMovesData(graph, graph.producer(id))) id = graph.producer(id)->input(0);
  const RewriterNode* source = graph.producer(id);
  if (!source || !isPure(graph.graph(), *source) || source->code == Op::Concatenation) return false;
  return source->code == Op::Relu || source->code == Op::Relu6 ||
         activationOf(*source) == Activation::Relu || activationOf(*source) == Activation::Relu6;
}

/// By axis, before and after.
using Margins = std::vector<std::pair<int64_t, int64_t>>;

/// The margins of the node's result. A RESHAPE must only add or drop axes of size 1.
Margins marginsAfter(const Rewriter& graph, const RewriterNode& node, const Margins& margins) {
  Margins moved;
  if (const std::optional<Ints> order = permutationOf(graph, &node)) {
    for (const int64_t axis : *order) moved.push_back(margins[axis]);
    return moved;
  }
  const Shape& from = graph.type(node.input(0)).shape;
  size_t next = 0;
  for (const int64_t size : graph.type(node.output()).shape) {
    while (size != 1 && next < from.size() && from[next] == 1) ++next;
    require(node.code == Op::Reshape && (size == 1 || (next < from.size() && from[next] == size)),
            "an operator after it mixes the axes");
    moved.push_back(size == 1 ? Margins::value_type() : margins[next++]);
  }
  return moved;
}

bool everyWindowSeesData(const Rewriter& graph, const Node& pool, const Margins& margins) {
  const auto options = pool.options.as<Pool2DOptions>();
  const auto holdsFor = [&](int axis, int64_t size, int64_t stride) {
    const WindowAxis window(graph.type(pool.input(0)).dim(axis), size, stride, 1, options.padding);
    return size - window.before > margins[axis].first &&
           (window.output - 1) * stride - window.before < window.input - margins[axis].second;
  };
  return margins[0] == Margins::value_type() && margins[3] == Margins::value_type() &&
         holdsFor(1, options.filterHeight, options.strideH) &&
         holdsFor(2, options.filterWidth, options.strideW);
}

Outcome padWithZeros(Match& m) {
  const Rewriter& graph = m.graph();
  if (!graph.hasFixedShape(m.result()) || m.type(m["x"]).count() == 0)
    return decline("the shape is not fixed");
  if (!(realAt(m.value("value"), 0) <= 0)) return decline("it pads with a positive value");
  if (!isNonNegative(graph, m["x"])) return decline("its input may be negative");
  const Ints paddings = integersOf(m.value("paddings"));
  Margins margins;
  for (size_t i = 0; i < paddings.size(); i += 2)
    margins.emplace_back(paddings[i], paddings[i + 1]);
  for (TensorId id = m.result(); graph.uses(id) == 1 && !graph.isPinned(id);) {
    const RewriterNode& reader = *graph.readers(id)[0];
    if (!graph.hasFixedShape(reader.output())) break;
    if (reader.code == Op::MaxPool2D) {
      if (!everyWindowSeesData(graph, reader, margins))
        return decline("a window would see only padding");
      return m.become(make(Op::Pad, {m["x"], m["paddings"]}));
    }
    if (!onlyMovesData(graph, &reader)) break;
    margins = marginsAfter(graph, reader, margins);
    id = reader.output();
  }
  return decline("its result does not go to one MAX_POOL_2D alone");
}

constexpr PassDef kPasses[] = {
    {.name = "decompose_hardswish",
     .summary = "Write HARD_SWISH as x·relu6(x + 3)/6",
     .pattern = "HARD_SWISH(x)",
     .after = "MUL(x, MUL(RELU6(ADD(x, 3)), #sixth))",
     .rewrite = decomposeHardSwish,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "decompose_softmax",
     .summary = "Write SOFTMAX as a maximum, an exponential, a sum and a division",
     .pattern = "SOFTMAX(x)",
     .after = "DIV(e=EXP(SUB(x, REDUCE_MAX(x))), SUM(e))",
     .rewrite = decomposeSoftmax,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "replace_non_const_fc_with_batch_matmul",
     .summary = "Turn a FULLY_CONNECTED with computed weights into BATCH_MATMUL",
     .pattern = "FULLY_CONNECTED+(x, weights)",
     .after = "ADD(BATCH_MATMUL(x, weights), #bias)",
     .rewrite = becomeBatchMatMul,
     .stage = Stage::Late,
     .presets = kO1,
     .isFloatOnly = true},
    {.name = "substitute_padv2_to_pad",
     .summary = "Pad with zeros between a RELU and a MAX_POOL_2D, where the value cannot matter",
     .pattern = "PADV2*(x, #paddings, #value)",
     .before = "MAX_POOL_2D(PADV2(RELU(x), #negative))",
     .after = "MAX_POOL_2D(PAD(RELU(x)))",
     .rewrite = padWithZeros,
     .stage = Stage::Late,
     .presets = kO1},
    {.name = "substitute_splitv_to_split",
     .summary = "Turn a SPLIT_V into equal parts into SPLIT",
     .pattern = "SPLIT_V*(x, #sizes, #axis)",
     .after = "SPLIT(#axis, x)",
     .rewrite = becomeEvenSplit,
     .stage = Stage::Late,
     .presets = kO1},
    {.name = "unroll_unidirseqlstm",
     .summary =
         "Write an LSTM as the arithmetic of each step; every run then starts from zero state",
     .pattern = "UNIDIRECTIONAL_SEQUENCE_LSTM*(x)",
     .after = "PACK(MUL(LOGISTIC(gates=SPLIT(FULLY_CONNECTED(UNPACK(x)))), TANH(gates)))",
     .rewrite = unrollLstm,
     .stage = Stage::Late,
     .isFloatOnly = true,
     .changesValues = true},
};

}  // namespace

Family lowerings() { return kPasses; }

}  // namespace cs::passes
