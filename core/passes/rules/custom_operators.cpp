// TensorFlow operators that converters leave as custom ones.

#include <cmath>
#include <numeric>

#include "core/format/custom_options.h"
#include "core/ir/convert.h"
#include "core/ops/kit/window.h"
#include "core/passes/match.h"
#include "core/passes/rules/families.h"

namespace cs::passes {
namespace {

Outcome resolveAdd(Match& m) {
  if (m.type(m.result()).dtype == DType::Int64) return decline("ONE's runtimes have no int64 ADD");
  RewriterNode add = make(Op::Add, m.root().inputs);
  for (const int side : {0, 1}) {
    const RewriterNode* source = m.graph().producer(add.inputs[side]);
    if (!source || (source->code != Op::BroadcastTo && !source->isCustom("BroadcastTo")) ||
        !m.graph().problem(source->id).empty() || !m.graph().hasFixedShape(m.result())) {
      continue;
    }
    const RewriterNode direct = withInput(add, side, source->input(0));
    if (m.type(m.add(direct)).shape == m.type(m.result()).shape) return m.become(direct);
  }
  return m.become(add);
}

Outcome resolveBatchMatMul(Match& m) {
  const CustomOptions options(m.root().customOptions);
  return m.become(make(Op::BatchMatmul, {m["a"], m["b"]},
                       Options::of(BatchMatMulOptions{.adjX = options.flag("adj_x"),
                                                      .adjY = options.flag("adj_y")})));
}

TensorId swapLastAxes(Match& m, TensorId matrix) {
  Ints order(m.type(matrix).rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  require(!m.type(matrix).isPerChannel(), "an operand to transpose is quantized per channel");
  // circle2circle leaves the TRANSPOSE of a constant for a later fold.
  return m.settings().neverWorsens ? transposed(m, matrix, order)
                                   : m.add(transpose(m, matrix, order));
}

/// FULLY_CONNECTED multiplies by its weights transposed, so b needs a TRANSPOSE unless it had one.
Outcome resolveMatMul(Match& m) {
  TensorId a = m["a"];
  TensorId b = m["b"];
  if (m.type(a).rank() < 2 || m.type(b).rank() != 2)
    return decline("b is not a matrix, or a has fewer than two axes");
  const CustomOptions options(m.root().customOptions);
  if (options.flag("transpose_a")) a = swapLastAxes(m, a);
  if (!options.flag("transpose_b")) b = swapLastAxes(m, b);
  const bool keepsAxes = m.type(a).rank() > 2;
  RewriterNode product = make(Op::FullyConnected, {a, b, kNoTensor},
                              Options::of(FullyConnectedOptions{.keepNumDims = keepsAxes}));
  product.version = keepsAxes ? 5 : 1;
  return m.become(product);
}

Outcome resolveSplitV(Match& m) {
  const auto parts = static_cast<int32_t>(m.root().outputs.size());
  return m.become(make(Op::SplitV,
                       {m["x"], m.constant(cast(m.value("sizes"), DType::Int32), "sizes"),
                        m.constant(cast(m.value("axis"), DType::Int32), "axis")},
                       Options::of(SplitVOptions{.numSplits = parts})));
}

Outcome resolveBroadcastTo(Match& m) {
  RewriterNode builtin =
      make(Op::BroadcastTo, {m["x"], m["shape"]}, Options::of(BroadcastToOptions()));
  builtin.version = 2;  // TFLite has no version 1 of it.
  return m.become(builtin);
}

/// One strided slice for each position in the window, stacked along a new last axis.
TensorId stackedWindows(Match& m, const Shape& image, const WindowAxis& rows,
                        const WindowAxis& columns) {
  TensorId padded = m["x"];
  if (rows.padded() > rows.input || columns.padded() > columns.input) {
    const Ints paddings{0,
                        0,
                        rows.before,
                        rows.padded() - rows.before - rows.input,
                        columns.before,
                        columns.padded() - columns.before - columns.input,
                        0,
                        0};
    padded =
        m.add(make(Op::Padv2, {padded, m.constant(int32List(paddings).reshaped({4, 2}), "paddings"),
                               floatScalar(m, -INFINITY)}));
  }
  const TensorId strides = integerList(m, {1, rows.stride, columns.stride, 1}, "strides");
  std::vector<TensorId> taps;
  for (int64_t y = 0; y < rows.size; ++y) {
    for (int64_t x = 0; x < columns.size; ++x) {
      const Ints end{image[0], y + (rows.output - 1) * rows.stride + 1,
                     x + (columns.output - 1) * columns.stride + 1, image[3]};
      taps.push_back(m.add(make(Op::StridedSlice, {padded, integerList(m, {0, y, x, 0}, "begin"),
                                                   integerList(m, end, "end"), strides})));
    }
  }
  const PackOptions options{.valuesCount = static_cast<int32_t>(taps.size()), .axis = 4};
  return m.add(make(Op::Pack, taps, Options::of(options)));
}

/// The index of a maximum is that of its window's corner, plus the offset of its position in the
/// window. All of it is integer arithmetic, so it is exact for any size of image.
Outcome resolveArgmaxPool(Match& m) {
  constexpr int64_t kLargestWindow = 1024;
  if (!m.graph().hasFixedShape(m["x"])) return decline("the input's shape is not fixed");
  const CustomOptions options(m.root().customOptions);
  const Padding padding = options.text("padding") == "SAME" ? Padding::Same : Padding::Valid;
  const Shape image = m.shape("x");
  const WindowAxis rows(image[1], options.integers("ksize")[1], options.integers("strides")[1], 1,
                        padding);
  const WindowAxis columns(image[2], options.integers("ksize")[2], options.integers("strides")[2],
                           1, padding);
  if (rows.size * columns.size > kLargestWindow) return decline("the window is too large");

  const auto indexAt = [&](int64_t y, int64_t x) { return (y * image[2] + x) * image[3]; };
  Ints offsets;
  for (int64_t tap = 0; tap < rows.size * columns.size; ++tap)
    offsets.push_back(indexAt(tap / columns.size, tap % columns.size));
  const Shape result = m.type(m.result()).shape;
  const int64_t batchStride = options.flag("include_batch_in_index") ? indexAt(image[1], 0) : 0;
  Ints corners;
  for (int64_t position = 0; position < elementCount(result); ++position) {
    const Ints at = unravel(position, result);
    corners.push_back(
        at[0] * batchStride + at[3] +
        indexAt(at[1] * rows.stride - rows.before, at[2] * columns.stride - columns.before));
  }

  const DType dtype = m.type(m.root().output(1)).dtype;
  const TensorId winner =
      m.add(make(Op::ArgMax, {stackedWindows(m, image, rows, columns), integerList(m, {4}, "axis")},
                 Options::of(ArgMaxOptions{.outputType = DType::Int64})));
  const TensorId table =
      m.constant(fromIntegers({dtype, {std::ssize(offsets)}}, offsets), "offsets");
  m.forward(m.root().output(1),
            m.add(make(Op::Add, {m.add(make(Op::Gather, {table, winner})),
                                 m.constant(fromIntegers({dtype, result}, corners), "corners")})));
  const Pool2DOptions pool{.padding = padding,
                           .strideW = static_cast<int32_t>(columns.stride),
                           .strideH = static_cast<int32_t>(rows.stride),
                           .filterWidth = static_cast<int32_t>(columns.size),
                           .filterHeight = static_cast<int32_t>(rows.size)};
  return m.become(m.add(make(Op::MaxPool2D, {m["x"]}, Options::of(pool))));
}

constexpr PassDef kPasses[] = {
    {.name = "resolve_customop_add",
     .summary = "Turn the custom AddV2 into ADD, which broadcasts by itself",
     .pattern = "AddV2(a, b)",
     .before = "AddV2(BroadcastTo(a), b)",
     .after = "ADD(a, b)",
     .rewrite = resolveAdd,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify},
    {.name = "resolve_customop_batchmatmul",
     .summary = "Turn the custom BatchMatMulV2 into BATCH_MATMUL",
     .pattern = "BatchMatMulV2(a, b)",
     .after = "BATCH_MATMUL(a, b)",
     .rewrite = resolveBatchMatMul,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify},
    {.name = "resolve_customop_matmul",
     .summary = "Turn the custom MatMul into FULLY_CONNECTED",
     .pattern = "MatMul(a, b)",
     .after = "FULLY_CONNECTED(a, TRANSPOSE(b))",
     .rewrite = resolveMatMul,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify},
    {.name = "resolve_customop_max_pool_with_argmax",
     .summary =
         "Turn the custom MaxPoolWithArgmax into MAX_POOL_2D and operators that find the index",
     .pattern = "MaxPoolWithArgmax(x)",
     .after = "ADD(GATHER(#offsets, ARG_MAX(PACK(STRIDED_SLICE(x), STRIDED_SLICE(x)))), #corners)",
     .rewrite = resolveArgmaxPool,
     .stage = Stage::Early,
     .presets = kO1,
     .isFloatOnly = true},
    {.name = "resolve_customop_splitv",
     .summary = "Turn the custom SplitV into SPLIT_V",
     .pattern = "SplitV(x, #sizes, #axis)",
     .after = "SPLIT_V(x, #sizes, #axis)",
     .rewrite = resolveSplitV,
     .stage = Stage::Early,
     .presets = kO1 | kSimplify},
    {.name = "resolve_former_customop",
     .summary = "Turn the custom BroadcastTo into BROADCAST_TO",
     .pattern = "BroadcastTo(x, shape)",
     .after = "BROADCAST_TO(x, shape)",
     .rewrite = resolveBroadcastTo,
     .stage = Stage::Early,
     .presets = kSimplify},
};

}  // namespace

Family customOperators() { return kPasses; }

}  // namespace cs::passes
