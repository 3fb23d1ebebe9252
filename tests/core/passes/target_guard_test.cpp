// The traits of TFLite that these rely on are in tests/targets, with the runtime's own answers.

#include "core/ir/convert.h"
#include "core/passes/optimize.h"
#include "core/passes/survey.h"
#include "tests/core/passes/net.h"

namespace cs::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using T = TensorId;

T float16Weights(Net& net, const Shape& shape) {
  const Value ones = floats(shape, std::vector<float>(elementCount(shape), 0.5F));
  return net.dequantize(net.constant(cast(ones, DType::Float16)));
}

T convolution(Net& net, T x, T filter, T bias, Padding padding = Padding::Same, int stride = 1) {
  return net.op(
      Op::Conv2D, {x, filter, bias},
      Options::of(Conv2DOptions{.padding = padding, .strideW = stride, .strideH = stride}));
}

ModelPtr float16Layer(Format format) {
  Net net(format);
  const T x = net.input(f32({1, 4, 4, 8}));
  const T filter = float16Weights(net, {4, 3, 3, 8});
  return net.finish(convolution(net, x, filter, float16Weights(net, {4})));
}

TEST(TargetGuard, FoldsBothFloat16OperandsOfALayerOrNeither) {
  const ModelPtr model = float16Layer(Format::Tflite);
  EXPECT_EQ(operatorsOf(simplify(*model).model), "DEQUANTIZE DEQUANTIZE CONV_2D");
  const PassResult folded = applyNamed(*model, "fold_dequantize");
  EXPECT_EQ(operatorsOf(folded.model), "CONV_2D");
  EXPECT_TRUE(computeTheSame(*model, folded.model));
}

TEST(TargetGuard, HoldsBackAFloat32BiasBesideFloat16Weights) {
  for (const Format format : {Format::Circle, Format::Tflite}) {
    Net net(format);
    const T x = net.input(f32({1, 4, 4, 8}));
    const T filter = float16Weights(net, {4, 3, 3, 8});
    const T computedBias = net.op(Op::Neg, {net.weights({4})});
    const ModelPtr model = net.finish(convolution(net, x, filter, computedBias));
    const PassResult result = simplify(*model);
    if (format == Format::Circle) {
      EXPECT_EQ(operatorsOf(result.model), "DEQUANTIZE CONV_2D");
    } else {
      EXPECT_EQ(result.rewrites, 0);
      EXPECT_THAT(result.notices, ElementsAre(AllOf(HasSubstr("fold_constants was held back"),
                                                    HasSubstr("float16"))));
    }
  }
}

ModelPtr powerBetweenReshapes(Format format) {
  Net net(format);
  const T x = net.input(f32({2, 1, 2, 1, 3}));
  const T power = net.op(Op::Pow, {net.reshape(x, {4, 3}), net.number(2)});
  return net.finish(net.reshape(power, {2, 1, 2, 1, 3}));
}

TEST(TargetGuard, KeepsTheReshapesThatTfliteNeeds) {
  EXPECT_EQ(operatorsOf(simplify(*powerBetweenReshapes(Format::Circle)).model), "POW");
  const ModelPtr model = powerBetweenReshapes(Format::Tflite);
  EXPECT_EQ(operatorsOf(simplify(*model).model), "RESHAPE POW RESHAPE");
  EXPECT_THAT(whyDeclined(*model, findPass("remove_unnecessary_reshape"), {0, 2}),
              HasSubstr("TFLite could not run the POW any more: it broadcasts at rank 5"));
  EXPECT_EQ(operatorsOf(
                applyNamed(*model, "remove_unnecessary_reshape", {.target = Format::Circle}).model),
            "POW");
}

ModelPtr squeezed(bool hasFixedBatch) {
  Net net(Format::Tflite);
  T x = net.input(f32({1, 1, 6}), "x");
  if (hasFixedBatch) x = net.op(Op::Tanh, {net.reshape(x, {1, 1, 2, 3})});
  return net.finish(net.op(Op::Squeeze, {x}, Options::of(SqueezeOptions{{1}})));
}

TEST(TargetGuard, KeepsInputsResizable) {
  const std::string pass = "substitute_squeeze_to_reshape";
  const PassResult held = applyNamed(*squeezed(false), pass);
  EXPECT_EQ(operatorsOf(held.model), "SQUEEZE");
  EXPECT_THAT(held.notices, ElementsAre(HasSubstr("once 'x' is resized to [2,1,6]")));
  EXPECT_EQ(operatorsOf(applyNamed(*squeezed(false), pass, {.hasFixedShapes = true}).model),
            "RESHAPE");
  const PassResult free = applyNamed(*squeezed(true), pass);
  EXPECT_EQ(operatorsOf(free.model), "RESHAPE TANH RESHAPE");
  EXPECT_THAT(free.notices, IsEmpty());
}

TEST(TargetGuard, KeepsWhatDependsOnASizeThatNoShapeShows) {
  Net measured(Format::Tflite);
  const T shape = measured.op(Op::Shape, {measured.input(f32({1, 6}))},
                              Options::of(ShapeOptions{DType::Int32}));
  EXPECT_EQ(operatorsOf(applyNamed(*measured.finish(shape), "fold_shape").model), "SHAPE");

  for (const int stride : {1, 2}) {
    Net net(Format::Tflite);
    const T paddings = net.constant(Value::of<int32_t>({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}));
    const T padded = net.op(Op::Pad, {net.input(f32({1, 5, 5, 2})), paddings});
    const ModelPtr model = net.finish(convolution(net, padded, net.weights({2, 3, 3, 2}),
                                                  net.weights({2}), Padding::Valid, stride));
    EXPECT_EQ(operatorsOf(applyNamed(*model, "fuse_pad_with_conv").model),
              stride == 1 ? "CONV_2D" : "PAD CONV_2D");
  }
}

TEST(TargetGuard, HoldsBackAPassForTheWholeGraph) {
  Net net(Format::Tflite);
  const T filter = net.constant(floats({1, 1, 1, 2}, {0, 3}), "filter");
  const ModelPtr model =
      net.finish(convolution(net, net.input(f32({1, 2, 2, 2})), filter, net.weights({1})));
  const PassResult result = applyNamed(*model, "sparsify_tensor",
                                       {.arguments = {{"sparsify_tensor", "filter"},
                                                      {"sparsify_block_map", "3"},
                                                      {"sparsify_block_size", "1"},
                                                      {"sparsify_traversal_order", "0,1,2,3,4"},
                                                      {"sparsify_format", "d,d,d,s"}}});
  EXPECT_EQ(result.rewrites, 0);
  EXPECT_THAT(result.notices, Contains(HasSubstr("its weights are sparse")));
}

TEST(Presets, LeaveAnInt16FusionThatChangesValuesToWhoeverNamesIt) {
  Net net;
  const auto int16 = [](float scale) { return quantized(DType::Int16, {4}, scale); };
  const T root = net.op(Op::Sqrt, {net.input(int16(5e-4F))}, {}, int16(1e-4F));
  const T one = net.constant(fromIntegers(int16(1e-4F).withShape({1}), Ints{10'000}));
  const ModelPtr model = net.finish(net.op(Op::Div, {one, root}, {}, int16(2e-4F)));
  EXPECT_EQ(operatorsOf(optimize(*model, {.isO1 = true}).model), "SQRT DIV");
  EXPECT_EQ(operatorsOf(optimize(*model, {{&findPass("fuse_rsqrt")}, true}).model), "RSQRT");
}

TEST(OperatorVersions, FollowWhatAPassMakesAndLeaveTheRest) {
  Net net(Format::Tflite);
  const T x = net.op(Op::Tanh, {net.input(f32({1, 3, 3, 2}))});
  net.graph().nodes[0].version = 2;
  const ModelPtr model = net.finish(net.plus(net.transposedConv(x, 3), net.weights({3})));
  const Model fused = applyNamed(*model, "fuse_add_with_tconv").model;
  ASSERT_EQ(operatorsOf(fused), "TANH TRANSPOSE_CONV");
  EXPECT_EQ(fused.graphs[0].nodes[0].version, 2);
  // TFLite's third version brought the bias.
  EXPECT_EQ(fused.graphs[0].nodes[1].version, 3);
}

}  // namespace
}  // namespace cs::test
