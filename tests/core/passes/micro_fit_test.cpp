#include "core/passes/micro_fit.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/ir/buffer.h"
#include "core/ir/convert.h"
#include "core/passes/hand_edits.h"
#include "core/passes/offline_plan.h"
#include "core/targets/micro_arena.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pointwise;
using T = TensorId;

Numbers answerOf(const Model& model, const std::vector<Value>& inputs) {
  return numbersOf(runModel(std::make_shared<Model>(model), inputs)[0]);
}

TEST(MicroFit, DecodesFloat16WeightsOnce) {
  Net n(Format::Tflite);
  const T weights = n.dequantize(n.constant(cast(ramp({2, 3}), DType::Float16)));
  const ModelPtr model = n.finish(n.denseBy(n.input(f32({1, 3})), weights));
  const PassResult fitted = fitToMicro(*model);
  EXPECT_EQ(operatorsOf(fitted.model), "FULLY_CONNECTED");
  EXPECT_THAT(answerOf(fitted.model, {floats({1, 3}, {1, 1, 2})}), ElementsAre(5, 17));
  EXPECT_THAT(fitted.notices, IsEmpty());
  const FitReport report = reportOnFit(*model, fitted.model);
  EXPECT_THAT(report.figures, Contains("Weights: 12 → 24 bytes"));
  EXPECT_EQ(report.verdict, "No obstacle to TFLite Micro is known (before: 1)");
}

TEST(MicroFit, NamesWhatItCannotMend) {
  Net n(Format::Tflite);
  const ModelPtr model = n.finish(n.op(Op::Pow, {n.input(f32({3})), n.number(1.7F)}));
  const PassResult fitted = fitToMicro(*model);
  EXPECT_EQ(fitted.rewrites, 0);
  const FitReport report = reportOnFit(*model, fitted.model);
  EXPECT_EQ(report.verdict, "Not mended: 1 obstacle");
  EXPECT_THAT(report.unmended, ElementsAre(HasSubstr("POW")));
  EXPECT_THAT(report.unmended, testing::Each(testing::Not(HasSubstr("optimize"))));
}

TEST(MicroFit, SpellsOperatorsWithThoseThatItHas) {
  Net n(Format::Tflite);
  const T x = n.input(f32({2, 3}));
  const T tiled = n.op(Op::Tile, {x, n.integers({2, 3})});
  for (const float power : {-1.0F, -0.5F, 0.5F, 2.0F, 3.0F})
    n.output(n.op(Op::Pow, {n.positive(tiled), n.number(power)}));
  const T isLarge = n.op(Op::Greater, {x, n.number(0.5F)});
  const T rows = n.op(Op::ReduceAny, {isLarge, n.integers({1})}, Options::of(ReducerOptions()));
  n.output(n.op(Op::Gelu, {x}, Options::of(GeluOptions{.approximate = true})));
  const T wide = n.times(x, n.number(3));
  const ModelPtr model =
      n.finish(n.op(Op::Select, {rows, n.op(Op::ReluN1To1, {wide}), n.op(Op::Relu0To1, {wide})}));
  const PassResult fitted = fitToMicro(*model);
  EXPECT_THAT(reportOnFit(*model, fitted.model).unmended, IsEmpty());
  EXPECT_TRUE(computeTheSame(*model, fitted.model));
}

TEST(MicroFit, KeepsTheToleranceThatItStatesForGelu) {
  Net n(Format::Tflite);
  const ModelPtr model =
      n.finish(n.op(Op::Gelu, {n.input(f32({1200}))}, Options::of(GeluOptions())));
  const PassResult fitted = fitToMicro(*model);
  EXPECT_THAT(fitted.notices, ElementsAre(HasSubstr("at most 0.0005")));
  std::vector<float> xs;
  Numbers exact;
  for (int i = -600; i < 600; ++i) {
    const double x = xs.emplace_back(static_cast<float>(i) / 100);
    exact.push_back(x * std::erfc(-x / std::sqrt(2.0)) / 2);
  }
  EXPECT_THAT(answerOf(fitted.model, {floats({1200}, xs)}), Pointwise(DoubleNear(0.0005), exact));
}

TEST(MicroFit, GivesAHybridLayerItsRealWeights) {
  Net n(Format::Tflite);
  const T weights = n.constant(fromIntegers(quantized(DType::Int8, {1, 2}, 0.5F), Ints{3, -8}));
  const T x = n.input(f32({1, 2}));
  const PassResult fitted =
      fitToMicro(*n.finish(n.plus(n.denseBy(x, weights), n.denseBy(x, weights))));
  EXPECT_THAT(answerOf(fitted.model, {floats({1, 2}, {1, 0.25F})}), ElementsAre(1));
  EXPECT_THAT(fitted.notices, ElementsAre(HasSubstr("dequantize_hybrid_weights changes values")));
  const std::vector<Node>& nodes = fitted.model.graphs[0].nodes;
  EXPECT_EQ(nodes[0].input(1), nodes[1].input(1));
}

TEST(MicroFit, ComputesInInt8BetweenUint8Ports) {
  Net n(Format::Tflite);
  const TensorType in = quantized(DType::Uint8, {1, 2}, 1, 10);
  const TensorType out = quantized(DType::Uint8, {1, 2}, 2, 100);
  // Around their zero point, the rows are 3 and -1, which fit int8, and 254 and 2, which do not.
  const T weights =
      n.constant(fromIntegers(quantized(DType::Uint8, {2, 2}, 1, 1), Ints{4, 0, 255, 3}));
  const T bias = n.constant(fromIntegers(quantized(DType::Int32, {2}, 1), Ints{5, -40}));
  const T layer = n.op(Op::FullyConnected, {n.input(in, "x"), weights, bias},
                       Options::of(FullyConnectedOptions()), out);
  const PassResult fitted = fitToMicro(*n.finish(n.op(Op::Relu, {layer}, {}, out, "y")));
  EXPECT_EQ(operatorsOf(fitted.model), "QUANTIZE FULLY_CONNECTED RELU QUANTIZE");
  const Graph& graph = fitted.model.graphs[0];
  EXPECT_EQ(graph.tensors[graph.outputs[0]].name, "y");
  EXPECT_THAT(graph.tensors[graph.nodes[1].input(1)].type.quantization->scales, ElementsAre(1, 2));
  // 1 and -4 give 12 and 206.
  EXPECT_THAT(answerOf(fitted.model, {fromIntegers(in, Ints{11, 6})}), ElementsAre(106, 203));
  EXPECT_EQ(fitToMicro(fitted.model).rewrites, 0);
}

TEST(MicroFit, RescalesWhatAUint8ConcatenationDid) {
  Net n(Format::Tflite);
  const TensorType fine = quantized(DType::Uint8, {1}, 1);
  const TensorType coarse = quantized(DType::Uint8, {1}, 4);
  const T both = n.op(Op::Concatenation, {n.input(fine), n.input(coarse)},
                      Options::of(ConcatenationOptions()), coarse.withShape({2}));
  const Model fitted = fitToMicro(*n.finish(both)).model;
  EXPECT_THAT(reportOnFit(fitted, fitted).unmended, IsEmpty());
  EXPECT_THAT(answerOf(fitted, {fromIntegers(fine, Ints{200}), fromIntegers(coarse, Ints{7})}),
              ElementsAre(50, 7));
}

TEST(MicroFit, ComputesAQuantizedExponentialInFloat) {
  Net n(Format::Tflite);
  const TensorType in = quantized(DType::Int8, {2}, 0.5F);
  const T powers = n.op(Op::Exp, {n.input(in)}, {}, quantized(DType::Int8, {2}, 0.1F));
  const Model fitted = fitToMicro(*n.finish(powers)).model;
  EXPECT_EQ(operatorsOf(fitted), "DEQUANTIZE EXP QUANTIZE");
  EXPECT_THAT(answerOf(fitted, {fromIntegers(in, Ints{0, 2})}), ElementsAre(10, 27));
}

TEST(MicroFit, DensifiesWeightsAndStoresShapes) {
  Net n(Format::Tflite);
  const T weights = n.constant(floats({2, 2}, {0, 1, 2, 0}), "w");
  const ModelPtr dense = n.finish(n.denseBy(n.input(f32({1, 2})), weights));
  Model model =
      applyNamed(*dense, "sparsify_tensor",
                 {.arguments = {{"sparsify_tensor", "w"}, {"sparsify_block_size", "1,1"}}})
          .model;
  model.graphs[0].tensors[model.graphs[0].outputs[0]].type.shape = {};
  const Graph graph = fitToMicro(model).model.graphs[0];
  EXPECT_EQ(graph.tensors[graph.nodes[0].input(1)].data->size(), 16);
  EXPECT_THAT(graph.tensors[graph.outputs[0]].type.shape, ElementsAre(1, 2));
}

TEST(MicroFit, DecodesSparseFloat16WeightsWithTheirBias) {
  Net n(Format::Tflite);
  const Value halves = cast(floats({2, 1, 1, 2}, {0, 1, 2, 0}), DType::Float16);
  const T weights = n.dequantize(n.op(Op::Densify, {n.constant(halves)}, {}, halves.type()));
  const T layer = n.op(Op::Conv2D,
                       {n.input(f32({1, 1, 1, 2})), weights,
                        n.dequantize(n.constant(cast(floats({2}, {10, 20}), DType::Float16)))},
                       Options::of(Conv2DOptions{Padding::Valid, 1, 1}));
  const Model fitted = fitToMicro(*n.finish(layer)).model;
  EXPECT_EQ(operatorsOf(fitted), "CONV_2D");
  EXPECT_THAT(answerOf(fitted, {floats({1, 1, 1, 2}, {3, 4})}), ElementsAre(14, 26));
}

TEST(MicroFit, WidensInt4WeightsThatAreScaledByChannel) {
  Net n(Format::Tflite);
  const TensorType in = quantized(DType::Int8, {1, 1}, 1);
  const auto scales =
      std::make_shared<Quantization>(Quantization{.scales = {1, 2}, .zeroPoints = {0, 0}});
  const T weights = n.constant(fromIntegers({DType::Int4, {2, 1}, scales}, Ints{-7, 5}));
  const T layer = n.op(Op::FullyConnected, {n.input(in), weights, kNoTensor},
                       Options::of(FullyConnectedOptions()), in.withShape({1, 2}));
  const Model fitted = fitToMicro(*n.finish(layer)).model;
  EXPECT_THAT(reportOnFit(fitted, fitted).unmended, IsEmpty());
  EXPECT_THAT(answerOf(fitted, {fromIntegers(in, Ints{3})}), ElementsAre(-21, 30));
}

TEST(MicroFit, ChoosesAmongInt32ByArithmetic) {
  Net n(Format::Tflite);
  const T chosen = n.op(Op::Select, {n.input({DType::Bool, {2}}), n.integers({INT32_MAX, 1}),
                                     n.integers({2, INT32_MIN})});
  const Model fitted = fitToMicro(*n.finish(chosen)).model;
  EXPECT_THAT(reportOnFit(fitted, fitted).unmended, IsEmpty());
  EXPECT_THAT(answerOf(fitted, {bools({2}, {1, 0})}), ElementsAre(INT32_MAX, INT32_MIN));
}

TEST(MicroFit, SaysAtWhichShapeItFixedAnOpenInput) {
  Net n(Format::Tflite);
  const T x = n.input(f32({1, 1, 3}), "x");
  n.graph().tensors[x].signature = {1, -1, 3};
  EXPECT_THAT(fitToMicro(*n.finish(n.op(Op::Relu, {x}))).notices,
              ElementsAre(HasSubstr("'x' is now fixed at [1,1,3]")));
}

TEST(MicroFit, ResolvesMediaPipesTransposedConvolution) {
  for (const int64_t size : {2, 3}) {
    Net n(Format::Tflite);
    const std::string sameWithStride2(list({1, 2, 2}).bytes().text());
    const int64_t side = size == 2 ? 6 : 5;
    const ModelPtr model = n.finish(
        n.custom("Convolution2DTransposeBias",
                 {n.input(f32({1, 3, 3, 2})), n.weights({1, size, size, 2}), n.weights({1})},
                 f32({1, side, side, 1}), sameWithStride2));
    const Model fitted = fitToMicro(*model).model;
    EXPECT_EQ(operatorsOf(fitted), "TRANSPOSE_CONV");
    EXPECT_TRUE(computeTheSame(*model, fitted));
  }
}

T composite(Net& n, T x, int32_t decomposition) {
  return n.op(Op::StablehloComposite, {x},
              Options::of(StableHLOCompositeOptions{.decompositionSubgraphIndex = decomposition}),
              f32({2}));
}

TEST(MicroFit, InlinesCompositesWithinComposites) {
  Net n(Format::Tflite);
  n.output(composite(n, composite(n, n.input(f32({2})), 1), 2));
  n.addGraph();
  n.output(n.plus(composite(n, n.input(f32({2})), 2), n.number(1)));
  n.addGraph();
  n.output(n.times(n.input(f32({2})), n.number(3)));
  const Model fitted = fitToMicro(*n.build()).model;
  EXPECT_EQ(operatorsOf(fitted), "MUL ADD MUL");
  EXPECT_THAT(answerOf(fitted, {floats({2}, {1, 2})}), ElementsAre(12, 21));
  EXPECT_THAT(fitted.graphs[1].tensors, IsEmpty());
  EXPECT_THAT(fitted.graphs[2].nodes, IsEmpty());
}

TEST(MicroFit, LeavesACompositeThatCallsItself) {
  Net n(Format::Tflite);
  n.output(composite(n, n.input(f32({2})), 1));
  n.addGraph();
  n.output(composite(n, n.input(f32({2})), 1));
  EXPECT_EQ(applyNamed(*n.build(), "inline_composites").rewrites, 0);
}

TEST(MicroFit, FinishesOneWideBranchBeforeItStartsTheNext) {
  Net n(Format::Tflite);
  T x = n.input(f32({1, 4}));
  // More operators than are ordered at once.
  for (int block = 0; block < 60; ++block) {
    const T first = n.dense(x, 100);
    const T second = n.dense(x, 100);
    const T narrow = n.dense(first, 4);
    x = n.op(Op::Tanh, {n.plus(narrow, n.dense(second, 4))});
  }
  const ModelPtr model = n.finish(x);
  const Model fitted = fitToMicro(*model).model;
  EXPECT_EQ(microArena(*model).planned, 2 * 400 + 16);
  EXPECT_EQ(microArena(fitted).planned, 400 + 2 * 16);
  EXPECT_TRUE(computeTheSame(*model, fitted));
  EXPECT_EQ(fitToMicro(fitted).rewrites, 0);
}

TEST(MicroFit, SortsOperatorsThatTheFileHasOutOfOrder) {
  Net n(Format::Tflite);
  Model model = *n.finish(n.op(Op::Tanh, {n.op(Op::Relu, {n.input(f32({2}))})}));
  std::ranges::reverse(model.graphs[0].nodes);
  EXPECT_EQ(operatorsOf(fitToMicro(model).model), "RELU TANH");
}

/// Tensors of 48, 32, 32 and 64 bytes in a chain. Largest first, and the later of equals, they take
/// 128.
ModelPtr badlyPlannedChain() {
  Net n(Format::Tflite);
  return n.finish(n.dense(n.dense(n.dense(n.input(f32({1, 12})), 8), 8), 16));
}

TEST(OfflinePlan, MeetsTheBoundAndGoesWithTheNextEdit) {
  const ModelPtr model = badlyPlannedChain();
  const Model fitted = fitToMicro(*model).model;
  EXPECT_THAT(reportOnFit(*model, fitted).figures, Contains("Planned offline: 128 → 96 bytes"));
  EXPECT_EQ(fitToMicro(fitted).rewrites, 0);

  const PassResult edited = markAsOutput(fitted, {0, fitted.graphs[0].nodes[0].output()});
  EXPECT_EQ(edited.model.findMetadata(kOfflinePlan), nullptr);
  EXPECT_THAT(edited.notices, Contains(HasSubstr("dropped the metadata OfflineMemoryAllocation")));
}

TEST(OfflinePlan, ThatOfAnotherModelIsReplaced) {
  Model model = *badlyPlannedChain();
  model.metadata.push_back(
      {std::string(kOfflinePlan), std::make_shared<Buffer>(list({1, 1, 1, 0}).bytes())});
  const PassResult fitted = fitToMicro(model);
  EXPECT_THAT(fitted.notices, ElementsAre(HasSubstr("another model's")));
  EXPECT_THAT(reportOnFit(model, fitted.model).figures,
              Contains("Planned offline: 128 → 96 bytes"));
}

TEST(OfflinePlan, BlocksThatMeetNeverOverlap) {
  for (uint32_t seed = 1; seed <= 20; ++seed) {
    std::minstd_rand random(seed);
    std::vector<Block> blocks;
    for (int32_t step = 0; step < 30; ++step)
      blocks.push_back({static_cast<int64_t>(1 + random() % 50), step,
                        step + static_cast<int32_t>(random() % 6)});
    const std::vector<int64_t> offsets = pack(blocks);
    ASSERT_EQ(offsets.size(), blocks.size());
    for (size_t a = 0; a < blocks.size(); ++a) {
      for (size_t b = a + 1; b < blocks.size() && blocks[b].first <= blocks[a].last; ++b) {
        EXPECT_TRUE(offsets[a] + blocks[a].bytes <= offsets[b] ||
                    offsets[b] + blocks[b].bytes <= offsets[a]);
      }
    }
  }
}

}  // namespace
}  // namespace cs::test
