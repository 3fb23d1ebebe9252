#include "core/compute/quantized_vectors.h"
#include "core/ops/kit/broadcast.h"
#include "core/ops/kit/movement.h"
#include "core/ops/linear/linear.h"
#include "core/ops/linear/stored_weights.h"

namespace cs::ops {
namespace {

using WeightsFormat = FullyConnectedOptionsWeightsFormat;

Types inferFullyConnected(const OpView& op) {
  const TensorType& input = op.input();
  const int64_t units = op.withRank(1, 2).dim(0);
  const int64_t depth = op.input(1).dim(1);
  const bool keepsAxes = op.options<FullyConnectedOptions>().keepNumDims;
  const bool fits = keepsAxes ? input.rank() > 0 && input.dim(-1) == depth
                              : depth > 0 && input.count() % depth == 0;
  if (!fits) {
    op.reject(1, fmt::format("take rows of {}, which do not fit an input of shape {}", depth,
                             formatShape(input.shape)));
  }
  op.checkCount(2, units);
  Shape shape = keepsAxes ? input.shape : Shape{input.count() / depth, 0};
  shape.back() = units;
  Types results{linearResult(op, 0, 1, shape)};
  const bool isShuffled =
      op.options<FullyConnectedOptions>().weightsFormat != WeightsFormat::Default;
  if (isShuffled && op.outputCount() == 2) results.push_back({DType::Uint8, op.output(1).shape});
  return results;
}

/// Weights in blocks are decoded to float, but TFLite rounds the input to 8 bits for them.
Kernel withRoundedRows(Kernel kernel, int64_t depth) {
  return [kernel = std::move(kernel), depth](Call& call) {
    Value rounded = call.input().clone();
    std::vector<std::byte> steps(depth);
    for (int64_t at = 0; at < rounded.count(); at += depth) {
      const std::span<float> row = rounded.writable<float>().subspan(at, depth);
      dequantize(steps.data(), DType::Int8, quantizeByOwnRange(row, true, steps.data()), row);
    }
    call.replaceInput(0, rounded);
    kernel.run(call);
  };
}

Kernel fullyConnected(const OpView& op, WeightsFormat format) {
  const auto options = op.options<FullyConnectedOptions>();
  const int64_t units = op.input(1).dim(0);
  const int64_t depth = op.input(1).dim(1);
  const int64_t rows = op.output().count() / units;
  // SHUFFLED16x1FLOAT32 is [units / 16][depth][16], which makes a product of each 16 units.
  const bool isShuffled = format == WeightsFormat::Shuffled16X1Float32;
  require(format == WeightsFormat::Default || (isShuffled && units % 16 == 0),
          "weights format {} is not supported for {} units", static_cast<int>(format), units);
  WeightLayout layout =
      isShuffled ? WeightLayout{16, 1, {0}, depth, 16} : WeightLayout{units, depth, {0}, depth};

  LinearPlan plan{.activation = options.fusedActivationFunction,
                  .quantizedRun = depth,
                  .quantizesAsymmetrically = options.asymmetricQuantizeInputs,
                  .isMatrix = true};
  for (int64_t unit = 0; unit < units; unit += layout.columns) {
    layout.offset = unit * depth;
    const RowGroup all{.rows = offsetsOf({rows}, {0, {depth}}),
                       .outputRows = offsetsOf({rows}, {unit, {units}})};
    plan.products.push_back({{all}, layout, unit});
  }
  Kernel kernel = linearKernel(op, std::move(plan));
  const QuantizationPtr& declared = op.inputTensor(1).type.quantization;
  const bool isBlockwise = declared && std::holds_alternative<BlockQuantization>(declared->details);
  const bool roundsForBlocks = isBlockwise && op.followsTflite() && isAllFloat32(op);
  if (roundsForBlocks) kernel = withRoundedRows(std::move(kernel), depth);
  const LinearPath path =
      linearPath({op.input(), op.input(1), nullptr, op.output()}, 0, op.followsTflite());
  return !isShuffled && (roundsForBlocks || path == LinearPath::DynamicRange)
             ? withStoredProducts(op, std::move(kernel))
             : kernel;
}

/// SHUFFLED4x16INT8 is [units / 4][depth / 16][4][16], in bytes that TFLite reads as int8. It takes
/// the input's zero point to be 128.
Kernel withBlocksUnshuffled(const OpView& op) {
  const TensorType& stored = op.withType(1, DType::Uint8);
  const int64_t units = stored.dim(0);
  const int64_t depth = stored.dim(1);
  op.check(units % 4 == 0 && depth % 16 == 0, 1, "are not whole blocks of 4 by 16");
  Types types(op.inputCount());
  types[0] = {DType::Uint8, op.withType(0, DType::Uint8).shape,
              perTensorQuantization(op.input().scale(), 128)};
  types[1] = {DType::Int8, stored.shape, perTensorQuantization(stored.scale(), 0)};
  if (op.has(2)) types[2] = op.input(2);

  Value weights = Value::allocate(stored);
  const Shape blocks{units / 4, depth / 16, 4, 16};
  copyElements(blocks, op.value(1), {0, stridesOf(blocks)}, weights,
               {0, {4 * depth, 16, depth, 1}});
  weights = Value(types[1], weights.bytes());
  const OpView plain = op.withInputs(types, [&](int i) { return i == 1 ? weights : op.value(i); });
  return [kernel = fullyConnected(plain, WeightsFormat::Default), weights,
          inputType = std::make_shared<TensorType>(types[0])](Call& call) {
    call.replaceInput(0, call.input().viewedAs(inputType));
    call.replaceInput(1, weights);
    kernel.run(call);
  };
}

Kernel prepareFullyConnected(const OpView& op) {
  const WeightsFormat format = op.options<FullyConnectedOptions>().weightsFormat;
  Kernel kernel = format == WeightsFormat::Shuffled4X16Int8 ? withBlocksUnshuffled(op)
                                                            : fullyConnected(op, format);
  if (op.outputCount() == 1) return kernel;
  // The second output is TFLite's working memory.
  return [kernel = std::move(kernel)](Call& call) {
    kernel.run(call);
    fillWithStoredZero(call.output(1));
  };
}

/// [batch..., rows, depth] times [batch..., depth, columns], where either may be stored transposed.
struct MatMul {
  explicit MatMul(const OpView& op) {
    if (op.node().code == Op::BatchMatmul) {
      transposesX = op.options<BatchMatMulOptions>().adjX;
      transposesY = op.options<BatchMatMulOptions>().adjY;
    } else {
      const bool isPlain = op.node().isCustom("MatMul");
      transposesX = op.customOptions().flag(isPlain ? "transpose_a" : "adj_x");
      transposesY = op.customOptions().flag(isPlain ? "transpose_b" : "adj_y");
    }
    const TensorType& x = op.withRankAtLeast(0, 2);
    const TensorType& y = op.withRankAtLeast(1, 2);
    rows = x.dim(transposesX ? -1 : -2);
    depth = x.dim(transposesX ? -2 : -1);
    columns = y.dim(transposesY ? -2 : -1);
    if (y.dim(transposesY ? -1 : -2) != depth) {
      fail("matrices of shapes {} and {} cannot be multiplied", formatShape(x.shape),
           formatShape(y.shape));
    }
    batchX = subShape(x.shape, 0, x.rank() - 2);
    batchY = subShape(y.shape, 0, y.rank() - 2);
    batch = broadcastShapes(batchX, batchY);
  }

  bool transposesX;
  bool transposesY;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Shape batchX;
  Shape batchY;
  Shape batch;
};

Types inferMatMul(const OpView& op) {
  const MatMul m(op);
  return {linearResult(op, 0, 1, joinShapes(m.batch, {m.rows, m.columns}))};
}

Kernel prepareMatMul(const OpView& op) {
  const MatMul m(op);
  LinearPlan plan{
      .channelAxis = op.input(1).rank() - (m.transposesY ? 2 : 1),
      .quantizedRun = m.depth,
      .quantizesAsymmetrically = op.options<BatchMatMulOptions>().asymmetricQuantizeInputs,
      .isMatrix = true};
  if (m.transposesX) {
    const Shape shape{elementCount(m.batchX), m.rows, m.depth};
    plan.staging = Staging{shape, shape, {0, {m.rows * m.depth, 1, m.rows}}, {0, stridesOf(shape)}};
  }
  WeightLayout layout = m.transposesY ? WeightLayout{m.columns, m.depth, {0}, m.depth, 1}
                                      : WeightLayout{m.columns, 1, {0}, m.depth, m.columns};
  const Ints xs = offsetsOf(m.batch, {0, broadcastStrides(m.batchX, m.batch)});
  const Ints ys = offsetsOf(m.batch, {0, broadcastStrides(m.batchY, m.batch)});
  // One product for each matrix of y, so that each is packed once.
  for (int64_t y = 0; y < elementCount(m.batchY); ++y) {
    layout.offset = y * m.depth * m.columns;
    plan.products.push_back({.groups = {RowGroup()}, .weights = layout});
  }
  for (int64_t i = 0; i < std::ssize(xs); ++i) {
    RowGroup& group = plan.products[ys[i]].groups[0];
    for (int64_t row = 0; row < m.rows; ++row) {
      group.rows.push_back((xs[i] * m.rows + row) * m.depth);
      group.outputRows.push_back((i * m.rows + row) * m.columns);
    }
  }
  return linearKernel(op, std::move(plan));
}

constexpr OpDef matMul(Op code, std::string_view inputs, std::string_view customCode = {}) {
  return {.code = code,
          .customCode = customCode,
          .category = Category::Matrix,
          .inputs = inputs,
          .infer = inferMatMul,
          .prepare = prepareMatMul,
          .macs = [](const OpView& op) { return op.output().count() * MatMul(op).depth; }};
}

constexpr OpDef kOperators[] = {
    {.code = Op::FullyConnected,
     .category = Category::Matrix,
     .inputs = "input *weights +bias?",
     .outputs = "output workspace?",
     .traits = Trait::IsLinearLayer,
     .infer = inferFullyConnected,
     .prepare = prepareFullyConnected,
     .macs = [](const OpView& op) { return op.output().count() * op.input(1).dim(1); }},
    matMul(Op::BatchMatmul, "x y"),
    matMul(Op::Custom, "x y", "BatchMatMulV2"),
    matMul(Op::Custom, "a b", "MatMul"),
};

}  // namespace

Family matrices() { return kOperators; }

}  // namespace cs::ops
