// Where TFLite Micro and TFLite differ. The numbers are those of TFLite Micro at 90b983c.

#include <gmock/gmock.h>

#include "core/ir/convert.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using enum Op;

/// Three steps of two units, whose biases are `biasFactor` times those of the int8 form.
OperatorCase lstm(const Value& input, const Value& output, int64_t biasFactor) {
  const UnidirectionalSequenceLSTMOptions options{.fusedActivationFunction = Activation::Tanh,
                                                  .cellClip = 0.9};
  std::vector<Value> operands(24);
  operands[0] = input.reshaped({1, 3, 2});
  for (int i = 0; i < 8; ++i)
    operands[1 + i] =
        int8s({90 - 30 * i, 17 * i - 60, 11 * i, 100 - 25 * i}, 0.01).reshaped({2, 2});
  for (int i = 0; i < 4; ++i) {
    operands[12 + i] =
        stored(input.dtype() == DType::Int8 ? DType::Int32 : DType::Int64,
               {900 * biasFactor, -300 * biasFactor * i}, input.type().scale() * 0.01F);
  }
  operands[18] = Value::zeros(output.type().withShape({1, 2}));
  operands[19] = Value::zeros(quantized(DType::Int16, {1, 2}, 0x1p-13));
  return {{UnidirectionalSequenceLstm, options}, operands, {output.reshaped({1, 3, 2})}};
}

OperatorCases differences() {
  return {
      {Sub, {int16s({11247}, 0.0031), int16s({32134}, 0.0073)}, {int16s({-15362}, 0.013)}},
      {Mul, {int16s({-18240}, 0.003), int16s({-24036}, 0.007)}, {int16s({13152}, 0.7)}},
      {Prelu,
       {int16s({-19483, -22562}, 0.003), int8s({122, -122}, 0.007)},
       {int16s({-12175, 14099}, 0.0041)}},
      {SquaredDifference, {int16s({15374}, 0.003), int16s({-26488}, 0.007)}, {int16s({17871}, 3)}},
      {Rsqrt, {int16s({1, 100}, 0.01)}, {int16s({25000, 2500}, 0.0004)}},
      {{Softmax, SoftmaxOptions{.beta = 1}},
       {int16s({746, 10317, -6250}, 0.0001)},
       {int16s({7991, 20808, 3970}, 0x1p-15)}},
      {Sum, {int8s({2, 3}, 0.09), list({0})}, {int8s({1}, 1).reshaped({})}},
      {AddN, {int8s({13, -7}, 0.5, 3), int8s({23, 3}, 0.5, 3)}, {int8s({53, -27}, 0.25, -1)}},
      {Cumsum, {int8s({13, -7, 5}, 0.5, 3), whole(0)}, {int8s({13, -7, -3}, 0.25, -1)}},
      {SpaceToBatchNd,
       {int8s({9}, 1, 7).reshaped({1, 1, 1}), list({2}), ints({1, 2}, {1, 0})},
       {int8s({0, 9}, 1, 7).reshaped({2, 1, 1})}},
      lstm(int8s({-7, 3, 65, 115, -120, -92}, 0.02, 5), int8s({2, -7, -3, 51, 1, -3}, 0x1p-7, -2),
           1),
      lstm(int16s({25000, -12000, 1700, 23000, -32768, 7000}, 0.0001),
           int16s({12554, -746, 995, 14432, -343, -102}, 0x1p-15), 200),
  };
}

TEST(MicroBits, ComeWithTheRunOption) {
  for (const OperatorCase& example : differences()) {
    EXPECT_EQ(errorOf([&] { example.verify({.followsMicro = true}); }), "")
        << operatorName(example.setting.node);
  }
}

TEST(MicroBits, StayOutOfOtherRuns) {
  for (const OperatorCase& example : differences()) {
    EXPECT_THAT(errorOf([&] { example.verify(); }), testing::HasSubstr("output 0: element"))
        << operatorName(example.setting.node);
  }
}

TEST(MicroBits, BringTfliteConventionsToACircleModel) {
  const OperatorCase move{Reshape, {int8s({10}, 1), list({1})}, {int8s({5}, 2)}, Format::Circle};
  EXPECT_EQ(integersOf(runModel(move.model(), {})[0]), Ints{5});
  EXPECT_EQ(integersOf(runModel(move.model(), {}, {.followsMicro = true})[0]), Ints{10});
}

}  // namespace
}  // namespace cs::test
