#include <flatbuffers/flatbuffers.h>
#include <gmock/gmock.h>

#include "core/analysis/explanation.h"
#include "core/analysis/labels.h"
#include "core/analysis/tensor_layout.h"
#include "core/diagnose/check/input_check.h"
#include "core/format/field.h"
#include "core/inputs/input_fitting.h"
#include "core/ir/buffer.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

// What the operators and the metadata say about a tensor: layout, labels, images, arithmetic.

namespace cs::test {
namespace {

using enum AxisLayout;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Layout, FollowsOperatorsThroughTransposes) {
  ModelBuilder b;
  const TensorId planes = b.input(f32({1, 2, 5, 5}));
  const TensorId image =
      b.op(Op::Transpose, {b.op(Op::Relu, {planes}), b.constant(list({0, 2, 3, 1}))});
  const TensorId hwio = b.constant(ramp({1, 1, 2, 3}));
  const TensorId ohwi = b.op(Op::Transpose, {hwio, b.constant(list({3, 0, 1, 2}))});
  const TensorId features =
      b.op(Op::Conv2D, {image, ohwi}, Options::of(Conv2DOptions{.strideW = 1, .strideH = 1}));
  const TensorId depthwise = b.constant(ramp({1, 3, 3, 6}));
  const TensorId result = b.op(Op::DepthwiseConv2D, {features, depthwise},
                               Options::of(DepthwiseConv2DOptions{.strideW = 1, .strideH = 1}));
  const TensorId back = b.op(Op::Transpose, {result, b.constant(list({0, 3, 1, 2}))});
  const TensorId heads = b.op(Op::Tanh, {b.input(f32({1, 4, 8, 8}))});
  const TensorId matrix = b.input(f32({2, 3}));
  const ModelFacts facts(b.build());
  const std::pair<TensorId, StoredLayout> expected[] = {
      {planes, {NCHW}},         {image, {NHWC}}, {hwio, {HWIO}}, {ohwi, {OHWI}},
      {depthwise, {OneHWC, 2}}, {back, {NCHW}},  {heads, {}},    {matrix, {HW}}};
  for (const auto& [tensor, layout] : expected)
    EXPECT_EQ(inferLayout(facts, {0, tensor}), layout) << tensor;
}

/// Input 0 is normalized by mean 10, 20, 30 and deviation 2; output 0 has "names.txt" as labels.
Metadata imageClassifierMetadata() {
  using Offset = flatbuffers::Offset<void>;
  flatbuffers::FlatBufferBuilder builder;
  const auto table = [&](const std::vector<std::pair<int, Offset>>& links, int kindField = 0,
                         uint8_t kind = 0) {
    const auto start = builder.StartTable();
    for (const auto& [id, link] : links) builder.AddOffset(fb::slotOf(id), link);
    builder.AddElement<uint8_t>(fb::slotOf(kindField), kind, 0);
    return Offset(builder.EndTable(start));
  };
  const auto only = [&](Offset element) {
    return builder.CreateVector(std::vector{element}).Union();
  };
  const Offset normalization =
      table({{0, builder.CreateVector(std::vector<float>{10, 20, 30}).Union()},
             {1, builder.CreateVector(std::vector<float>{2}).Union()}});
  const Offset input = table({{4, only(table({{1, normalization}}, 0, 1))}});
  const Offset output =
      table({{6, only(table({{0, builder.CreateString("names.txt").Union()}}, 2, 2))}});
  builder.Finish(table({{3, only(table({{2, only(input)}, {3, only(output)}}))}}));
  return {"TFLITE_METADATA", std::make_shared<Buffer>(Bytes::copyOf(
                                 asText(builder.GetBufferPointer(), builder.GetSize())))};
}

class MetadataTest : public testing::Test {
 protected:
  MetadataTest() {
    b.output(b.op(Op::Relu, {b.input(f32({1, 3, 1, 2}), "x")}));
    b.model().metadata = {imageClassifierMetadata()};
    b.model().packedFiles = {{"names.txt", Bytes::copyOf("cat\r\ndog\r\n")}};
  }
  Numbers fed(const ImageOptions& options) {
    const Value pixels = Value::of<uint8_t>({1, 2, 3}, {10, 30, 50, 70, 90, 110});
    return numbersOf(
        fitInput(arrayFor({"", Datum::Form::Image, pixels}, b.model(), {0, 0}, options, notices),
                 b.graph().tensors[0], notices));
  }

  ModelBuilder b;
  std::vector<std::string> notices;
};

TEST_F(MetadataTest, NormalizesAnImageUnlessOptionsDo) {
  EXPECT_THAT(fed({}), ElementsAre(0, 30, 5, 35, 10, 40));
  EXPECT_THAT(
      notices,
      ElementsAre("input 'x': put the channels first",
                  "input 'x': normalized as (pixel − 10,20,30) / 2, from the model's metadata"));
  EXPECT_THAT(fed({.channels = ChannelOrder::Bgr, .mean = {0}, .deviation = {1}}),
              ElementsAre(50, 110, 30, 90, 10, 70));
  EXPECT_THAT(errorOf([&] { fed({.mean = {1, 2}}); }),
              HasSubstr("2 numbers to normalize 3 channels"));
}

TEST_F(MetadataTest, NamesTheLabels) {
  EXPECT_EQ(labelsFor(b.model(), {0, 1}, {1, 3, 1, 2}).of(ramp({3, 2}), 3), "dog");
  EXPECT_TRUE(labelsFor(b.model(), {0, 0}, {1, 3, 1, 2}).names.empty());
}

TEST_F(MetadataTest, GivesTheRangeThatCheckHoldsAnInputTo) {
  // Pixels become (0 - 30) / 2 to (255 - 10) / 2.
  const auto found = [&](float largest) {
    return checkInput(ModelFacts(b.build()), {0, 0},
                      floats({1, 3, 1, 2}, {0, 0, 0, 0, 0, largest}));
  };
  EXPECT_FALSE(found(130));
  EXPECT_FALSE(found(255).value().isFault());
  EXPECT_TRUE(found(1000).value().isFault());
  EXPECT_THAT(found(255).value().reason, HasSubstr("expects -15 to 122.5"));
  EXPECT_FALSE(found(1).value().isFault());
}

TEST_F(MetadataTest, IsNamedIfDamaged) {
  b.model().metadata[0].data = std::make_shared<Buffer>(Bytes::copyOf("not a FlatBuffer"));
  EXPECT_THAT(errorOf([&] { fed({}); }), HasSubstr("TFLITE_METADATA is damaged"));
}

TEST(Fitting, DynamicDimensionsFollowTheData) {
  const Tensor tensor{.name = "x", .type = f32({1, 1, 2}), .signature = {-1, -1, 2}};
  std::vector<std::string> notices;
  EXPECT_THAT(fitInput(ramp({4, 3, 2}), tensor, notices).shape(), ElementsAre(4, 3, 2));
  EXPECT_THAT(notices, ElementsAre("input 'x': [-1,-1,2] follows the data to [4,3,2]"));
  const Datum raw = bytesDatum("", Datum::Form::RawBytes, ramp({6}).bytes());
  EXPECT_THAT(arrayFor(raw, tensor, false, notices).shape(), ElementsAre(1, 3, 2));
}

TEST(Fitting, ATransposedTableIsRefused) {
  const Datum text = bytesDatum("", Datum::Form::Text, Bytes::copyOf("1 2\n3 4\n5 6\n"));
  std::vector<std::string> notices;
  EXPECT_THAT(errorOf([&] { arrayFor(text, {.type = f32({1, 2, 3})}, false, notices); }),
              HasSubstr("3 rows of 2 numbers"));
}

TEST(Explanation, ShowsEachStep) {
  const Node node{.code = Op::FullyConnected};
  const Value input = fromIntegers(quantized(DType::Int8, {1, 2}, 0.5, 1), Ints{11, -4});
  const Value weights = fromIntegers(quantized(DType::Int8, {1, 2}, 0.75), Ints{3, 2});
  // (10 × 3 - 5 × 2 + 5) × 0.5 × 0.75 / 2 = 25 × 0.75 / 4 = 4.6875
  const Explanation e = explainElement(node, {input, weights, ints({1}, {5})},
                                       quantized(DType::Int8, {1, 1}, 2, 125), 0);
  std::vector<std::string> values;
  for (const ExplanationStep& step : stepsOf(e)) values.push_back(step.value);
  EXPECT_THAT(values, ElementsAre("20", "5", "0.1875", "1610612736", "-2", "5", "125", "-128 … 127",
                                  "127"));
  EXPECT_EQ(e.highProduct, 19);
  EXPECT_THAT(errorOf([&] { explainElement(node, {ramp({1, 2}), weights}, f32({1, 1}), 0); }),
              HasSubstr("does not run in integers"));
}

TEST(Explanation, AgreesWithTheKernel) {
  struct Case {
    Op code;
    Options options;
    Shape filter;
    Shape result;
    int32_t channelAxis = 0;
  };
  const Case cases[] = {
      {Op::Conv2D,
       Options::of(Conv2DOptions{Padding::Same, 2, 1, Activation::Relu6, 1, 2}),
       {6, 3, 2, 4},
       {2, 5, 3, 6}},
      {Op::Conv2D, Options::of(Conv2DOptions{Padding::Valid, 1, 1}), {6, 2, 2, 2}, {2, 4, 5, 6}},
      {Op::DepthwiseConv2D,
       Options::of(DepthwiseConv2DOptions{Padding::Same, 1, 2, 2}),
       {1, 3, 3, 8},
       {2, 3, 6, 8},
       3},
      {Op::FullyConnected, Options::of(FullyConnectedOptions{Activation::Relu}), {7, 24}, {10, 7}}};
  const std::pair<DType, DType> types[] = {{DType::Int8, DType::Int32},
                                           {DType::Uint8, DType::Int32},
                                           {DType::Int16, DType::Int64},
                                           {DType::Int16, DType::Int32}};
  for (const Case& each : cases) {
    for (const auto& [dtype, biasType] : types) {
      const bool isUnsigned = dtype == DType::Uint8;
      const int64_t zero = isUnsigned ? 120 : dtype == DType::Int8 ? -3 : 0;
      const float scale = dtype == DType::Int16 ? 0.0003F : 0.05F;
      Quantization scales{.zeroPoints = {isUnsigned ? zero : 0}, .axis = each.channelAxis};
      for (int64_t c = 0; c < (isUnsigned ? 1 : each.result.back()); ++c)
        scales.scales.push_back(0.001F * static_cast<float>(c + 1));
      scales.zeroPoints.resize(scales.scales.size());
      const std::vector<Value> operands{noise(quantized(dtype, {2, 5, 6, 4}, scale, zero), 1),
                                        noise({isUnsigned ? dtype : DType::Int8, each.filter,
                                               std::make_shared<Quantization>(scales)},
                                              2),
                                        noise({biasType, {each.result.back()}}, 3)};
      ModelBuilder b;
      b.output(b.op(each.code,
                    {b.input(operands[0].type()), b.constant(operands[1]), b.constant(operands[2])},
                    each.options, quantized(dtype, each.result, 1.7F * scale, zero)));
      for (const Rounding rounding : {Rounding::Double, Rounding::Single}) {
        const Value result = runModel(b.build(), {operands[0]}, {.rounding = rounding})[0];
        Ints explained;
        for (int64_t i = 0; i < result.count(); ++i)
          explained.push_back(
              explainElement(b.graph().nodes[0], operands, result.type(), i, rounding).result);
        EXPECT_EQ(explained, integersOf(result)) << operatorName(each.code) << ' ' << nameOf(dtype);
      }
    }
  }
}

}  // namespace
}  // namespace cs::test
