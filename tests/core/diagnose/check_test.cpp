// What `check` says it covered, and the ruined quantization that it finds without a reference.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "core/diagnose/report/check_report.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using Records = std::vector<std::vector<Value>>;

TensorType int8(Shape shape, float scale, int64_t zeroPoint = 0) {
  return quantized(DType::Int8, std::move(shape), scale, zeroPoint);
}

/// 64 numbers, evenly from `low` to `high`.
Value spread(float low, float high) {
  std::vector<float> numbers;
  for (int i = 0; i < 64; ++i) numbers.push_back(low + (high - low) * static_cast<float>(i) / 63);
  return floats({1, 64}, numbers);
}

/// Without records, on random inputs.
CheckResult checked(const ModelBuilder& builder, const Records& records = {}) {
  std::vector<InputRecord> given;
  for (const std::vector<Value>& values : records) given.push_back({.values = values});
  return checkModel(ModelFacts(builder.build()),
                    {.records = records.empty() ? nullptr : recordsInMemory(given)});
}

/// Each as "kind@operator", with "!" after a fault.
std::string findings(const ModelBuilder& builder, const Records& records = {}) {
  std::string text;
  for (const Finding& each : checked(builder, records).findings) {
    if (each.kind == Finding::Kind::ConstantOutput) continue;
    text += std::string(nameOf(each.kind)) + "@" +
            std::to_string(each.node.value_or(NodeRef{}).node) + (each.isFault() ? "! " : " ");
  }
  return text;
}

/// Quantizes 64 floats from -1 to 1 well, and multiplies them by `factor` into `result`.
ModelBuilder scaling(float factor, const TensorType& result, bool isOutput = true) {
  ModelBuilder b(Format::Circle);
  const TensorId x = b.op(Op::Quantize, {b.input(f32({1, 64}))}, {}, int8({1, 64}, 1.0F / 127));
  const TensorId by = b.constant(quantize(floats({}, {factor}), int8({}, factor / 127)));
  const TensorId y = b.op(Op::Mul, {x, by}, {}, result);
  b.output(isOutput ? y : b.op(Op::Neg, {b.op(Op::Dequantize, {y})}));
  return b;
}

TEST(Coverage, SaysWhatRanAndOnWhat) {
  ModelBuilder b = scaling(1, int8({1, 64}, 1.0F / 127));
  const auto summary = [&](const CheckResult& result) { return checkSummary(*b.build(), result); };
  const CheckResult given = checked(b, {{spread(-1, 1)}, {spread(0, 1)}});
  EXPECT_TRUE(given.isAllClear());
  EXPECT_EQ(summary(given),
            "No fault found. Checked the file, and ran all 2 operators on the given inputs (2 "
            "records).");
  const CheckResult random = checked(b);
  EXPECT_TRUE(random.coverage.isComplete);
  EXPECT_FALSE(random.isAllClear());
  EXPECT_THAT(summary(random), HasSubstr("on random inputs"));

  b.graph().nodes[1].code = Op::Custom;
  const CheckResult stopped = checked(b, {{spread(-1, 1)}});
  EXPECT_FALSE(stopped.hasFault() || stopped.coverage.isComplete);
  EXPECT_THAT(summary(stopped), HasSubstr("incomplete"));
  EXPECT_THAT(summary(stopped), HasSubstr("ran 1 of 2 operators"));
}

TEST(Coverage, ASubgraphThatDidNotRunLeavesItIncomplete) {
  ModelBuilder b = scaling(1, int8({1, 64}, 1.0F / 127));
  b.addGraph("other");
  b.output(b.op(Op::Neg, {b.input(f32({2}))}));
  const CheckResult result = checked(b, {{spread(-1, 1)}});
  EXPECT_FALSE(result.coverage.isComplete || result.isAllClear());
  EXPECT_EQ(result.coverage.operatorsRun, 2);
}

TEST(Storage, FindsCollapsedLevelsButNotAQuietRecord) {
  const Records full{{spread(-1, 1)}};
  EXPECT_EQ(findings(scaling(1, int8({1, 64}, 4)), full), "collapse@1! ");
  EXPECT_EQ(findings(scaling(1, int8({1, 64}, 4))), "collapse@1 ");
  // Five levels over an even signal leave 20 log10(4) = 12 dB.
  const ModelBuilder coarse = scaling(1, int8({1, 64}, 0.5F));
  EXPECT_EQ(findings(coarse, full), "collapse@1 ");
  EXPECT_NEAR(checked(coarse, full).findings.at(0).figures.at(1).value, 12, 0.5);

  const ModelBuilder sound = scaling(1, int8({1, 64}, 1.0F / 127));
  EXPECT_EQ(findings(sound, {{spread(-0.004F, 0.004F)}, {spread(-1, 1)}}), "");
  // Two levels are all that a mask needs.
  std::vector<float> mask(64);
  mask[3] = 1;
  EXPECT_EQ(findings(scaling(1, int8({1, 64}, 1)), {{floats({1, 64}, mask)}}), "");
}

TEST(Storage, AnUnsureClassifierHasNotCollapsed) {
  ModelBuilder b(Format::Circle);
  const TensorId probabilities =
      b.op(Op::Softmax, {b.input(int8({1, 1000}, 0.01F))}, Options::of(SoftmaxOptions{.beta = 1}),
           int8({1, 1000}, 1.0F / 256, -128));
  const Records unsure{{noise(int8({1, 1000}, 0.01F), 1)}};
  ModelBuilder attention = b;
  b.output(probabilities);
  EXPECT_EQ(findings(b, unsure), "");
  attention.output(attention.op(Op::Neg, {attention.op(Op::Dequantize, {probabilities})}));
  EXPECT_EQ(findings(attention, unsure), "collapse@0! ");
}

TEST(Storage, FindsChannelsThatALargerOneDrowns) {
  ModelBuilder b(Format::Circle);
  b.output(b.op(Op::Quantize, {b.input(f32({32, 4}))}, {}, int8({32, 4}, 1)));
  Value data = noise(f32({32, 4}), 1).clone();
  for (int64_t row = 0; row < 32; ++row) data.writable<float>()[4 * row] *= 100;
  EXPECT_EQ(findings(b, {{data}}), "collapse@0 ");
}

TEST(Storage, FindsClippingButNotAnActivationInTheRange) {
  const Records full{{spread(-1, 1)}};
  const TensorType narrow = int8({1, 64}, 1.0F / 127);
  const Records twice{full[0], {spread(0, 1)}};
  EXPECT_EQ(findings(scaling(10, narrow), full), "saturation@1 ");
  EXPECT_EQ(findings(scaling(10, narrow), twice), "saturation@1! ");
  EXPECT_EQ(findings(scaling(10, narrow, false), twice), "saturation@1 ");
  EXPECT_EQ(findings(scaling(1, narrow), {{spread(0, 255)}}), "saturation@0! ");
  EXPECT_EQ(findings(scaling(1, narrow), {{spread(0, 255)}, full[0], full[0]}), "saturation@0 ");
  const TensorType upToSix = int8({1, 64}, 6.0F / 255, -128);
  EXPECT_EQ(findings(scaling(10, upToSix), full), "");
  EXPECT_EQ(findings(scaling(80, upToSix), {{spread(0.5F, 1)}}), "saturation@1! ");
}

TEST(Storage, FindsNegativeInputsThatARangeFromZeroClips) {
  ModelBuilder b(Format::Circle);
  b.output(b.op(Op::Quantize, {b.input(f32({1, 64}))}, {}, int8({1, 64}, 1.0F / 255, -128)));
  EXPECT_EQ(findings(b, {{spread(0, 1)}}), "");
  EXPECT_EQ(findings(b, {{spread(-1, 1)}}), "saturation@0 ");
}

TEST(Storage, FindsANanThatIntegersHide) {
  for (const Op code : {Op::Rsqrt, Op::Sqrt, Op::Log}) {
    ModelBuilder b(Format::Circle);
    const TensorType type = quantized(DType::Int16, {1, 64}, 0.001F);
    b.output(b.op(code, {b.op(Op::Quantize, {b.input(f32({1, 64}))}, {}, type)}, {}, type));
    EXPECT_EQ(findings(b, {{spread(0.5F, 4)}}), "");
    EXPECT_EQ(findings(b, {{spread(-0.1F, 4)}}), "nan@1! ");
  }
}

TEST(Ranges, FindsAClippedBias) {
  for (const int64_t bias : {int64_t{1} << 30, int64_t{INT32_MAX}, int64_t{-INT32_MAX}}) {
    ModelBuilder b(Format::Circle);
    const Value biases = fromIntegers(quantized(DType::Int32, {2}, 0x1p-30F), Ints{0, bias});
    b.output(b.op(Op::FullyConnected,
                  {b.input(int8({1, 4}, 0x1p-7F)), b.constant(noise(int8({2, 4}, 0x1p-23F), 1)),
                   b.constant(biases)},
                  Options::of(FullyConnectedOptions{}), int8({1, 2}, 0.05F)));
    EXPECT_EQ(findings(b), bias == 1 << 30 ? "" : "bias_range@0! ");
  }
}

TEST(Ranges, FindsAMaskThatSetsTheScale) {
  const auto attention = [](float mask) {
    ModelBuilder b(Format::Circle);
    const TensorType masked = int8({1, 4}, (1 - mask) / 255, 126);
    const TensorId sum = b.op(Op::Add,
                              {b.input(int8({1, 4}, 0.01F)),
                               b.constant(quantize(floats({1, 4}, {0, 0, 0, mask}), masked))},
                              {}, masked);
    b.output(b.op(Op::Softmax, {sum}, Options::of(SoftmaxOptions{.beta = 1}),
                  int8({1, 4}, 1.0F / 256, -128)));
    return b;
  };
  EXPECT_THAT(findings(attention(-10000)), HasSubstr("mask_range@0! "));
  EXPECT_THAT(findings(attention(-20)), testing::Not(HasSubstr("mask_range")));
}

TEST(Ranges, FindsScoresThatShareAScaleWithClassNumbers) {
  ModelBuilder b(Format::Circle);
  const TensorType shared = int8({1, 4}, 79.0F / 255, -128);
  TensorId scores = b.op(Op::Quantize, {b.input(int8({1, 4}, 1.0F / 256, -128))}, {}, shared);
  scores = b.op(Op::Reshape, {scores, b.constant(list({1, 4}))}, {}, shared);
  const TensorId numbers = b.op(Op::Cast, {b.input({DType::Int32, {1, 4}})}, {}, f32({1, 4}));
  const TensorId classes = b.op(Op::Quantize, {numbers}, {}, shared);
  b.output(b.op(Op::Concatenation, {scores, classes}, Options::of(ConcatenationOptions{.axis = 1}),
                shared.withShape({1, 8})));
  EXPECT_EQ(findings(b), "concat_range@4! ");
  EXPECT_THAT(checked(b).findings.at(0).reason, HasSubstr("Class numbers"));
}

TEST(State, FindsAVariableThatNothingAssigns) {
  const auto reading = [](const std::string& assigned) {
    ModelBuilder b(Format::Circle);
    const auto handle = [&](const std::string& name) {
      return b.op(Op::VarHandle, {}, Options::of(VarHandleOptions{.sharedName = name}),
                  {DType::Resource, {}});
    };
    b.add({.code = Op::AssignVariable, .inputs = {handle(assigned), b.input(f32({2}))}});
    b.output(b.op(Op::ReadVariable, {handle("kernel")}, {}, f32({2})));
    return b;
  };
  EXPECT_EQ(findings(reading("kernel")), "");
  EXPECT_EQ(findings(reading("other")), "unset_state@3! run_failed@3 ");
}

TEST(Nan, IsAFaultOnlyWhereItIsSelected) {
  ModelBuilder b(Format::Circle);
  const TensorId x = b.input(f32({2}));
  const TensorId isPositive = b.op(Op::Greater, {x, b.constant(floats({}, {0}))});
  ModelBuilder guarded = b;
  guarded.output(guarded.op(Op::SelectV2, {isPositive, x, guarded.constant(floats({}, {NAN}))}));
  EXPECT_EQ(findings(guarded, {{floats({2}, {1, 2})}}), "nan@1 ");
  EXPECT_EQ(findings(guarded, {{floats({2}, {1, 2})}, {floats({2}, {1, -2})}}), "nan@1! ");

  const TensorId logarithm = b.op(Op::Log, {x});
  ModelBuilder reversed = b;
  b.output(b.op(Op::SelectV2, {isPositive, logarithm, x}));
  EXPECT_EQ(findings(b, {{floats({2}, {1, -2})}}), "nan@1 ");
  reversed.output(reversed.op(Op::SelectV2, {isPositive, x, logarithm}));
  EXPECT_EQ(findings(reversed, {{floats({2}, {1, -2})}}), "nan@1! ");
}

TEST(Input, FindsFloatsInTheWrongByteOrder) {
  ModelBuilder b(Format::Circle);
  b.output(b.op(Op::Tanh, {b.input(f32({1, 64}))}));
  Value reversed = spread(0, 63).clone();
  for (float& number : reversed.writable<float>())
    number = std::bit_cast<float>(__builtin_bswap32(std::bit_cast<uint32_t>(number)));
  EXPECT_EQ(findings(b, {{reversed}}), "input@0! ");
  EXPECT_EQ(findings(b, {{spread(0, 63)}}), "");
  EXPECT_EQ(findings(b, {{floats({1, 64}, std::vector(64, -1e30F))}}), "");
}

TEST(Check, AQuantizedInputIsJudgedByTheDataAsGiven) {
  ModelBuilder b;
  b.output(b.op(Op::Dequantize, {b.input(int8({1, 64}, 1.0F / 255, -128))}, {}, f32({1, 64})));
  const ModelPtr model = b.build();
  const auto found = [&](const Value& data) {
    const TrialSetup setup{.records =
                               recordsInMemory({fitRecord(*model, entryPoint(*model), {data})})};
    return checkModel(ModelFacts(model), setup).findings;
  };
  EXPECT_THAT(found(spread(0, 1)), testing::IsEmpty());
  const Finding clipped = found(spread(-1, 1)).at(0);
  EXPECT_TRUE(clipped.isFault());
  EXPECT_THAT(clipped.reason, HasSubstr("clips 50% of the values"));
}

}  // namespace
}  // namespace cs::test
