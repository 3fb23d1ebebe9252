// Operators whose results follow from one runtime's conventions.

#include <cmath>

#include "tests/core/ops/operator_case.h"

namespace cs::test {
namespace {

using enum Op;

Value bytes(const Ints& elements) { return stored(DType::Uint8, elements); }

/// The numbers are TFLite 2.19's.
OperatorCases randomNumbers() {
  const RandomOptions seeds{7, -3};
  return {
      {{RandomUniform, seeds},
       {list({5})},
       {vec({0.49675333, 0.25606585, 0.46371996, 0.68798113, 0.76900232})}},
      {{RandomStandardNormal, seeds},
       {list({4})},
       {vec({1.182071, -0.04507386, -1.1467969, -0.47096235})}},
      {{Multinomial, seeds},
       {floats({2, 3}, {0, 1, 2, 1, -INFINITY, 1}), whole(5)},
       {ints({2, 5}, {2, 2, 1, 0, 2, 2, 0, 2, 0, 0})}},
  };
}

Value ancillary(int method, int parameters, int valuesPerChannel, const Ints& table) {
  Ints all{method, 1, 0, 0, 1, parameters, valuesPerChannel};
  all.resize(16);
  all.insert(all.end(), table.begin(), table.end());
  return bytes(all);
}

OperatorCases decompressions() {
  // The indices 2, 0, 1 and 2, in three bits each.
  const Value indices = bytes({0b010'000'00, 0b1'010'0000});
  const Value tables = ancillary(0, 3, 3, {10, 11, 12, 20, 21, 22});
  // The codes are 0 for 5, 10 for -3, 110 for 7 and 111 for 9.
  const Value huffman =
      ancillary(1, 0x10, 0, {5, 0x88, 5, 0x88, 0xFD, 0x90, 1, 0, 7, 0x88, 9, 0x88});
  return {
      {"TFLM_DECODE",
       {indices, tables, indices, tables},
       {perChannel(DType::Int8, {2, 2}, {12, 10, 21, 22}, {1, 2}, 0),
        perChannel(DType::Int8, {2, 2}, {12, 20, 11, 22}, {1, 2}, 1)}},
      {"TFLM_DECODE",
       {bytes({0b0'10'111'11, 0b0'0'000000}), huffman},
       {int8s({5, -3, 9, 7, 5}, 1)}},
      {"TFLM_DECODE",
       {bytes({0b0101'0000}), ancillary(2, 0, 0, {8, 9})},
       {int8s({-4, 8, -4, 9}, 1, -4)}},
  };
}

OperatorCase shuffledFullyConnected() {
  constexpr int kUnits = 8;
  constexpr int kDepth = 32;
  const auto weight = [](int unit, int i) { return (unit * 7 + i * 5) % 23 - 11; };
  Ints input(kDepth);
  Ints shuffled(kUnits * kDepth);
  Ints sums(kUnits, 100);
  for (int unit = 0; unit < kUnits; ++unit) {
    for (int i = 0; i < kDepth; ++i) {
      input[i] = 120 + i;
      shuffled[unit / 4 * 4 * kDepth + i / 16 * 64 + unit % 4 * 16 + i % 16] = weight(unit, i);
      sums[unit] += weight(unit, i) * (input[i] - 128);
    }
  }
  return {{FullyConnected,
           FullyConnectedOptions{.weightsFormat =
                                     FullyConnectedOptionsWeightsFormat::Shuffled4X16Int8}},
          {uint8s(input, 1, 128), uint8s(shuffled, 1, 128).reshaped({kUnits, kDepth}),
           stored(DType::Int32, Ints(kUnits, 100), 1)},
          {int16s(sums, 1).reshaped({1, kUnits}), bytes(Ints(kDepth))}};
}

/// Two units, projected to one output, for a batch of two. The results are TFLite 2.19's.
OperatorCases projectingLstms() {
  const auto lstm = [](int64_t hiddenZeroPoint, const Value& peephole, const Ints& results) {
    const auto column = [](const Value& pair) { return pair.reshaped({2, 1}); };
    std::vector<Value> operands{column(int8s({64, -100}, 0x1p-6))};
    operands.insert(operands.end(), 8, column(int8s({100, -90}, 0x1p-6)));
    operands.insert(operands.end(), 3, peephole);
    operands.insert(operands.end(), 4, stored(DType::Int32, {4000, 9000}, 0x1p-12));
    operands.insert(operands.end(), {int8s({64, 32}, 0x1p-6).reshaped({1, 2}),
                                     {},
                                     column(int8s({0, 0}, 0x1p-7)),
                                     int16s({0, 0, 0, 0}, 0x1p-11).reshaped({2, 2})});
    return OperatorCase{{Lstm, LSTMOptions{Activation::Tanh}},
                        operands,
                        {column(int8s(results, 0x1p-7))},
                        Format::Tflite,
                        {{}, {}, {}, {}, quantized(DType::Int8, {}, 0x1p-8, hiddenZeroPoint)}};
  };
  return {lstm(-60, {}, {50, 13}), lstm(60, {}, {105, 43}),
          lstm(0, int16s({20000, -30000}, 0x1p-14), {85, 28})};
}

/// Where TFLite 2.19's floats lie next to a tie.
OperatorCases lastBits() {
  return {
      {{ResizeBilinear, ResizeBilinearOptions{.halfPixelCenters = true}},
       {uint8s({169, 192, 0, 59}, 1).reshaped({1, 2, 2, 1}), list({3, 3})},
       {uint8s({169, 181, 192, 84, 105, 126, 0, 30, 59}, 1).reshaped({1, 3, 3, 1})}},
      {Log, {int16s({-114, 112}, 1.6874616e-05F)}, {int16s({-32126, -9965}, 0.00080990774F)}},
      {Log, {int16s({1, 62}, 0.00017289279F)}, {int16s({-30448, -24165}, 0.00021796202F)}},
      {Exp, {int16s({21339}, 4.59494404e-05F)}, {int16s({10078}, 0.000264497503F)}},
  };
}

}  // namespace

OperatorCases runtimeCases() {
  return joined({randomNumbers(),
                 decompressions(),
                 {shuffledFullyConnected()},
                 projectingLstms(),
                 lastBits()});
}

}  // namespace cs::test
