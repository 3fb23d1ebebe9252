// What TFLite Micro lacks, written with what it has.

#include <algorithm>

#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"
#include "core/passes/rules/micro_passes.h"

namespace cs::passes {
namespace {

/// TFLite Micro takes each shape from the file, and never works one out.
int64_t storeShapes(Rewriter& rewriter, const PassSettings&) {
  const std::vector<Tensor>& tensors = rewriter.graph().tensors;
  const auto shapes = [&] {
    std::vector<Shape> all;
    for (const Tensor& tensor : tensors) all.push_back(tensor.shapeWithUnknowns());
    return all;
  };
  const std::vector<Shape> before = shapes();
  for (const TensorId id : rewriter.graph().inputs) {
    if (rewriter.graphIndex() != 0 || !tensors[id].hasUnknownDimension()) continue;
    Tensor input = tensors[id];
    input.signature.clear();
    rewriter.declare(id, std::move(input));
  }
  rewriter.inferAgain();
  return shapes() == before ? 0 : 1;
}

/// Gives the root `convert` of each operand that `isDue`.
Outcome replaceOperands(Match& m, FunctionRef<bool(TensorId)> isDue,
                        FunctionRef<TensorId(TensorId)> convert, const char* otherwise) {
  RewriterNode node = m.root();
  for (TensorId& id : node.inputs) {
    if (id != kNoTensor && isDue(id)) id = convert(id);
  }
  return node.inputs == m.root().inputs ? decline(otherwise) : m.become(std::move(node));
}

/// Their layers' biases go with them: XNNPACK needs both in float16 or neither.
Outcome decodeSparseWeights(Match& m) {
  const Rewriter& graph = m.graph();
  std::set<TensorId> decoded;
  for (const RewriterNode* layer : graph.readers(m.result())) {
    const RewriterNode* bias = graph.producer(layer->input(2));
    if (bias && bias->code == Op::Dequantize && graph.isConstant(bias->input(0)) &&
        decoded.insert(bias->output()).second)
      m.forward(bias->output(), m.constant(dequantize(graph.value(bias->input(0)))));
  }
  return m.become(m.constant(dequantize(m.value("sparse"))));
}

Outcome densifyWeights(Match& m) {
  const Rewriter& graph = m.graph();
  if (m.has("sparse")) return decodeSparseWeights(m);
  return replaceOperands(
      m, [&](TensorId id) { return graph.isConstant(id) && graph.graph().tensors[id].sparsity; },
      [&](TensorId id) { return m.constant(graph.value(id), "dense"); }, "no operand is sparse");
}

/// Weights are often shared, and their floats then must be too.
TensorId floatsOf(Match& m, TensorId weights) {
  const Rewriter& graph = m.graph();
  TensorId& known = m.memory<std::unordered_map<TensorId, TensorId>>()
                        .try_emplace(weights, kNoTensor)
                        .first->second;
  // A draft that was not applied has taken its tensors back.
  const Value floats = dequantize(graph.value(weights));
  if (known == kNoTensor || known >= m.firstNewTensor() || !graph.isConstant(known) ||
      !identical(graph.value(known), floats))
    known = m.constant(floats, "weights");
  return known;
}

Outcome dequantizeWeights(Match& m) {
  const Rewriter& graph = m.graph();
  if (m.type(m.result()).dtype != DType::Float32) return decline("it does not compute in float32");
  const auto isCompact = [&](TensorId id) {
    const TensorType& stored = graph.graph().tensors[id].type;
    return graph.isConstant(id) && stored.dtype != DType::Float32 &&
           (m.type(id).isQuantized() || isFloat(m.type(id).dtype));
  };
  return replaceOperands(
      m, isCompact, [&](TensorId id) { return floatsOf(m, id); }, "its weights are float32");
}

Outcome widenWeights(Match& m) {
  const TensorType& type = m.type(m["weights"]);
  if (type.dtype != DType::Int4 || !type.isPerChannel() || !m.type(m["x"]).isQuantized())
    return decline("it is no integer layer with int4 weights and a scale for each channel");
  const Value wide =
      fromIntegers({DType::Int8, type.shape, type.quantization}, integersOf(m.value("weights")));
  return m.become(withInput(m.root(), 1, m.constant(wide, "weights")));
}

Outcome dequantizeDetections(Match& m) {
  const Rewriter& graph = m.graph();
  const auto convert = [&](TensorId id) {
    return graph.isConstant(id) ? m.constant(dequantize(graph.value(id)), "anchors")
                                : m.add(make(Op::Dequantize, {id}));
  };
  return replaceOperands(
      m, [&](TensorId id) { return m.type(id).isQuantized(); }, convert,
      "its operands are float32");
}

Outcome computeInFloat(Match& m) {
  if (!m.type(m["x"]).isQuantized()) return decline("it is not quantized");
  const TensorId reals = m.add(make(Op::Dequantize, {m["x"]}));
  return m.become(make(Op::Quantize, {m.add(withInput(m.root(), 0, reals))}));
}

/// x/2 · (1 + tanh(√(2/π) · (x + 0.044715 x³))), which is GELU's own approximate form.
TensorId geluByTanh(Match& m) {
  constexpr float kSlope = 0.7978845608F;
  constexpr float kCubic = 0.044715F;
  const auto times = [&](TensorId a, TensorId b) { return m.add(make(Op::Mul, {a, b})); };
  const auto plus = [&](TensorId a, float b) {
    return m.add(make(Op::Add, {a, floatScalar(m, b)}));
  };
  const TensorId x = m["x"];
  const TensorId inner =
      times(x, plus(times(times(x, x), floatScalar(m, kSlope * kCubic)), kSlope));
  return times(x, times(plus(m.add(make(Op::Tanh, {inner})), 1), floatScalar(m, 0.5F)));
}

Outcome decomposeGelu(Match& m) {
  if (!m.root().options.as<GeluOptions>().approximate) return decline("it is the exact GELU");
  return m.become(geluByTanh(m));
}

Outcome approximateGelu(Match& m) {
  if (m.root().options.as<GeluOptions>().approximate) return decline("it is approximate already");
  RewriterNode gelu = m.root();
  gelu.options = Options::of(GeluOptions{.approximate = true});
  return m.become(std::move(gelu));
}

Outcome decomposeClamp(Match& m) {
  const float lowest = m.root().code == Op::ReluN1To1 ? -1 : 0;
  const TensorId capped = m.add(make(Op::Minimum, {m["x"], floatScalar(m, 1)}));
  return m.become(make(Op::Maximum, {capped, floatScalar(m, lowest)}));
}

Outcome decomposePower(Match& m) {
  const Value exponent = m.value("exponent");
  if (exponent.count() != 1) return decline("there is more than one exponent");
  const double power = numberAt(exponent, 0);
  const TensorId x = m["x"];
  if (power == 0.5) return m.become(make(Op::Sqrt, {x}));
  if (power == -0.5) return m.become(make(Op::Rsqrt, {x}));
  if (power == -1) return m.become(make(Op::Div, {floatScalar(m, 1), x}));
  if (power == 2) return m.become(make(Op::Mul, {x, x}));
  if (power == 3) return m.become(make(Op::Mul, {m.add(make(Op::Mul, {x, x})), x}));
  return decline("the exponent is none of -1, -0.5, 0.5, 2 and 3");
}

Outcome decomposeAny(Match& m) {
  RewriterNode all =
      make(Op::ReduceAll, {m.add(make(Op::LogicalNot, {m["x"]})), m["axes"]}, m.root().options);
  return m.become(make(Op::LogicalNot, {m.add(std::move(all))}));
}

Outcome decomposeTile(Match& m) {
  if (!m.graph().hasFixedShape(m["x"])) return decline("the shape can differ from run to run");
  const Ints multiples = integersOf(m.value("multiples"));
  Shape shape = m.shape("x");
  TensorId tiled = m["x"];
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    m.assumeSize(m["x"], axis);
    if (multiples[axis] == 1) continue;
    Shape blocks{elementCount(shape, 0, axis), 1, elementCount(shape, axis, std::ssize(shape))};
    tiled = m.add(reshape(m, tiled, blocks), m["x"]);
    blocks[1] = multiples[axis];
    tiled = m.add(make(Op::BroadcastTo, {tiled, integerList(m, blocks, "shape")}), m["x"]);
    shape[axis] *= multiples[axis];
  }
  return m.become(reshape(m, tiled, shape));
}

Outcome becomeSelectV2(Match& m) {
  TensorId condition = m["condition"];
  const int64_t rank = m.type(m.result()).rank();
  if (m.type(condition).rank() == 1 && rank > 1) {
    Shape column(rank, 1);
    column[0] = -1;
    condition = m.add(reshape(m, condition, column));
  }
  return m.become(make(Op::SelectV2, {condition, m["a"], m["b"]}));
}

Outcome decomposeSelect(Match& m) {
  if (m.type(m.result()).dtype != DType::Int32) return decline("it does not choose among int32");
  const TensorId like = m.result();
  const auto masked = [&](TensorId values, TensorId condition) {
    const Options toInt32 = Options::of(CastOptions{DType::Bool, DType::Int32});
    return m.add(make(Op::Mul, {values, m.add(make(Op::Cast, {condition}, toInt32), like)}));
  };
  const TensorId otherwise = m.add(make(Op::LogicalNot, {m["condition"]}));
  return m.become(make(Op::Add, {masked(m["a"], m["condition"]), masked(m["b"], otherwise)}));
}

Outcome becomeTransposeConv(Match& m) {
  if (!m.graph().hasFixedShape(m.result())) return decline("the shape can differ from run to run");
  const Bytes custom = Bytes::copyOf(m.root().customOptions);
  TransposeConvOptions options{Padding::Valid, custom.read<int32_t>(4), custom.read<int32_t>(8)};
  const Shape input = m.shape("x");
  const Shape filter = m.shape("filter");
  const Shape result = m.type(m.result()).shape;
  bool isValid = true;
  bool isSame = true;
  for (const int axis : {1, 2}) {
    const int64_t stride = axis == 1 ? options.strideH : options.strideW;
    isValid &= result[axis] == stride * (input[axis] - 1) + filter[axis];
    isSame &= (result[axis] + stride - 1) / stride == input[axis];
  }
  if (!isValid && !isSame) return decline("TRANSPOSE_CONV has no padding that trims it so");
  if (!isValid) options.padding = Padding::Same;
  for (const int axis : {0, 1, 2}) m.assumeSize(m["x"], axis);
  std::vector<TensorId> operands{integerList(m, result, "shape"), m["filter"], m["x"]};
  if (m.root().input(2) != kNoTensor) operands.push_back(m.root().input(2));
  return m.become(make(Op::TransposeConv, std::move(operands), Options::of(options)));
}

constexpr PassDef kPasses[] = {
    {.name = "store_shapes",
     .summary = "Fix the inputs at their declared shapes, and store every shape that follows",
     .before = "ANY(any_shape)",
     .after = "ANY(one_shape)",
     .rewriteGraph = storeShapes,
     .stage = Stage::Interface},
    {.name = "inline_composites",
     .summary = "Put the operators of its decomposition in the place of a STABLEHLO_COMPOSITE",
     .pattern = "STABLEHLO_COMPOSITE*",
     .before = "STABLEHLO_COMPOSITE(x)",
     .after = "MUL(x, LOGISTIC(x))",
     .rewrite = inlineComposite},
    {.name = "empty_uncalled_subgraphs",
     .summary = "Drop the operators of each subgraph that no run can reach",
     .before = "ANY(uncalled)",
     .after = "nothing",
     .rewriteGraph = emptyIfUncalled,
     .stage = Stage::Storage},
    {.name = "densify_weights",
     .summary = "Store densely the sparse weights of a layer, or of a DEQUANTIZE",
     .pattern =
         "FULLY_CONNECTED|CONV_2D|DEPTHWISE_CONV_2D|BATCH_MATMUL*; DEQUANTIZE*(DENSIFY(#sparse))",
     .before = "FULLY_CONNECTED(x, #sparse)",
     .after = "FULLY_CONNECTED(x, #dense)",
     .rewrite = densifyWeights},
    {.name = "dequantize_hybrid_weights",
     .summary = "Store the quantized weights of a float layer as float32",
     .pattern = "FULLY_CONNECTED|CONV_2D|DEPTHWISE_CONV_2D|TRANSPOSE_CONV|BATCH_MATMUL|"
                "EMBEDDING_LOOKUP|SVDF|UNIDIRECTIONAL_SEQUENCE_LSTM*",
     .before = "FULLY_CONNECTED(x, #int8)",
     .after = "FULLY_CONNECTED(x, #float32)",
     .rewrite = dequantizeWeights,
     .changesValues = true},
    {.name = "widen_int4_weights",
     .summary = "Store as int8 the int4 weights of a FULLY_CONNECTED that are scaled by channel",
     .pattern = "FULLY_CONNECTED*(x, #weights)",
     .before = "FULLY_CONNECTED(x, #int4)",
     .after = "FULLY_CONNECTED(x, #int8)",
     .rewrite = widenWeights},
    {.name = "convert_uint8_to_int8",
     .summary = "Compute in int8, with weights centred by channel; inputs and outputs stay uint8",
     .pattern = "ANY*",
     .before = "CONV_2D(x, #uint8)",
     .after = "QUANTIZE(CONV_2D(QUANTIZE(x), #int8))",
     .rewrite = computeInInt8,
     .changesValues = true},
    {.name = "dequantize_detections",
     .summary = "Give the detection post-processor float32 operands",
     .pattern = "TFLite_Detection_PostProcess*(boxes, scores)",
     .after = "TFLite_Detection_PostProcess(DEQUANTIZE(boxes), DEQUANTIZE(scores))",
     .rewrite = dequantizeDetections},
    {.name = "compute_in_float",
     .summary = "Compute in float32 a quantized function that TFLite Micro has only for floats",
     .pattern = "EXP|LOG|GELU|RELU_N1_TO_1|RELU_0_TO_1*(x)",
     .before = "EXP(x)",
     .after = "QUANTIZE(EXP(DEQUANTIZE(x)))",
     .rewrite = computeInFloat,
     .changesValues = true},
    {.name = "approximate_gelu",
     .summary = "Use GELU's approximate form, which is within 0.0005 of the exact one",
     .pattern = "GELU(x)",
     .before = "GELU(exact)",
     .after = "GELU(approximate)",
     .rewrite = approximateGelu,
     .changesValues = true},
    {.name = "decompose_gelu",
     .summary = "Write an approximate GELU with TANH",
     .pattern = "GELU(x)",
     .after = "MUL(x, MUL(ADD(TANH(cubic), 1), 0.5))",
     .rewrite = decomposeGelu,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "decompose_clamps",
     .summary = "Write RELU_N1_TO_1 and RELU_0_TO_1 as a MINIMUM and a MAXIMUM",
     .pattern = "RELU_N1_TO_1|RELU_0_TO_1(x)",
     .after = "MAXIMUM(MINIMUM(x, 1), #lowest)",
     .rewrite = decomposeClamp,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "decompose_pow",
     .summary = "Write a POW of −1, −0.5, 0.5, 2 or 3 as a quotient, a root or a product",
     .pattern = "POW(x, #exponent)",
     .after = "MUL(x, x)",
     .rewrite = decomposePower,
     .stage = Stage::Late,
     .isFloatOnly = true},
    {.name = "decompose_reduce_any",
     .summary = "Write REDUCE_ANY as a REDUCE_ALL between two LOGICAL_NOTs",
     .pattern = "REDUCE_ANY(x, axes)",
     .after = "LOGICAL_NOT(REDUCE_ALL(LOGICAL_NOT(x), axes))",
     .rewrite = decomposeAny,
     .stage = Stage::Late},
    {.name = "decompose_tile",
     .summary = "Write TILE as a BROADCAST_TO for each axis that it repeats",
     .pattern = "TILE(x, #multiples)",
     .after = "RESHAPE(BROADCAST_TO(RESHAPE(x)))",
     .rewrite = decomposeTile,
     .stage = Stage::Late},
    {.name = "substitute_select_to_select_v2",
     .summary = "Turn a SELECT into SELECT_V2",
     .pattern = "SELECT(condition, a, b)",
     .after = "SELECT_V2(condition, a, b)",
     .rewrite = becomeSelectV2,
     .stage = Stage::Late},
    {.name = "decompose_int32_select",
     .summary = "Write a SELECT_V2 of int32 as a sum of masked operands",
     .pattern = "SELECT_V2(condition, a, b)",
     .after = "ADD(MUL(a, CAST(condition)), MUL(b, CAST(LOGICAL_NOT(condition))))",
     .rewrite = decomposeSelect,
     .stage = Stage::Late},
    {.name = "resolve_mediapipe_tconv",
     .summary = "Turn MediaPipe's Convolution2DTransposeBias into TRANSPOSE_CONV",
     .pattern = "Convolution2DTransposeBias(x, filter)",
     .after = "TRANSPOSE_CONV(#shape, filter, x)",
     .rewrite = becomeTransposeConv,
     .isFloatOnly = true},
    {.name = "order_for_least_peak",
     .summary = "Run the operators in the order that keeps the fewest bytes alive at once",
     .before = "ADD(SUM(TILE(second)), SUM(TILE(first)))",
     .after = "ADD(SUM(TILE(first)), SUM(TILE(second)))",
     .rewriteGraph = orderForLeastPeak,
     .stage = Stage::Storage},
};

}  // namespace

Family micro() { return kPasses; }

}  // namespace cs::passes
