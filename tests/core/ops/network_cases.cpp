// Expected values are worked out from each operator's definition.

#include <farmhash.h>

#include <cmath>

#include "core/ops/kit/fused_activation.h"
#include "tests/core/ops/operator_case.h"

namespace cs::test {
namespace {

using enum Op;
constexpr Format kOne = Format::Circle;

/// A 1 by 1 matrix.
Value cell(float number) { return floats({1, 1}, {number}); }

Value row(const std::vector<float>& elements) {
  return vec(elements).reshaped({1, 1, std::ssize(elements), 1});
}

OperatorCases convolutions() {
  const Value x = row({1, 2, 3});
  const Value filter = row({1, 10});
  const Value volume = x.reshaped({1, 1, 1, 3, 1});
  const Value filter3D = filter.reshaped({1, 1, 2, 1, 1});
  const Conv3DOptions valid3D{Padding::Valid, 1, 1, 1};
  constexpr int32_t kValidStride2[] = {2, 2, 1};
  const Setting mediaPipe(Node{.code = Custom,
                               .customCode = "Convolution2DTransposeBias",
                               .customOptions = std::string(asText(kValidStride2, 3))});
  return {
      {{Conv2D, Conv2DOptions{Padding::Same, 1, 1}}, {x, filter, vec({1})}, {row({22, 33, 4})}},
      {{DepthwiseConv2D, DepthwiseConv2DOptions{Padding::Valid, 1, 1, 2}},
       {floats({1, 1, 1, 2}, {1, 10}), floats({1, 1, 1, 4}, {1, 2, 3, 4})},
       {floats({1, 1, 1, 4}, {1, 2, 30, 40})}},
      {{Conv3D, valid3D}, {volume, filter3D}, {floats({1, 1, 1, 2, 1}, {21, 32})}},
      {{TransposeConv, TransposeConvOptions{Padding::Valid, 1, 1}},
       {list({1, 1, 4, 1}), filter, x},
       {row({1, 12, 23, 30})}},
      {{Conv3DTranspose, valid3D},
       {list({1, 1, 1, 4, 1}), filter3D, volume},
       {floats({1, 1, 1, 4, 1}, {1, 12, 23, 30})}},
      {mediaPipe, {x, filter, vec({1})}, {row({2, 11, 3, 21, 4, 31})}},
  };
}

OperatorCases matrices() {
  const Value a = floats({2, 2}, {1, 2, 3, 4});
  const Value b = floats({2, 2}, {1, 10, 0, 1});
  const auto matrix = [](const Value& value) { return value.reshaped({1, value.count()}); };
  // Quantized on the fly by its own range, 0.4 becomes 0.
  const Value x = matrix(vec({127, 0.4}));
  const Value weights = matrix(int8s({2, -20}, 0.5));
  const FullyConnectedOptions shuffled{.weightsFormat =
                                           FullyConnectedOptionsWeightsFormat::Shuffled16X1Float32};
  return {
      {FullyConnected, {a, b, vec({1, 2})}, {floats({2, 2}, {22, 4, 44, 6})}},
      {FullyConnected, {x, weights}, {cell(127)}},
      {FullyConnected, {x, weights}, {cell(123)}, kOne},
      {FullyConnected, {x, matrix(uint8s({254, 0}, 0.5))}, {cell(-127)}},
      {FullyConnected, {x, matrix(stored(DType::Uint4, {9, 13}, 1, 8))}, {cell(129)}, kOne},
      {{FullyConnected, shuffled}, {matrix(vec({1, 0})), ramp({16, 2})}, {ramp({1, 16})}, kOne},
      // 5 / 4 is rounded twice: 2.5 to 3, and 1.5 to 2. With int16, it is rounded once.
      {FullyConnected, {matrix(int8s({5}, 1)), matrix(int8s({1}, 1))}, {matrix(int8s({2}, 4))}},
      {FullyConnected, {matrix(int16s({5}, 1)), matrix(int8s({1}, 1))}, {matrix(int16s({1}, 4))}},
      {BatchMatmul, {a, b}, {floats({2, 2}, {1, 12, 3, 34})}},
      {{BatchMatmul, BatchMatMulOptions{true, true}}, {a, b}, {floats({2, 2}, {31, 3, 42, 4})}},
      {BatchMatmul,
       {matrix(stored(DType::Int8, {100})), matrix(stored(DType::Int8, {-100}))},
       {ints({1, 1}, {-10000})}},
      {{"MatMul", R"({"transpose_b": true})"}, {a, b}, {floats({2, 2}, {21, 2, 43, 4})}},
      {{"BatchMatMulV2", R"({"adj_x": true})"}, {a, b}, {floats({2, 2}, {1, 13, 2, 24})}},
      {Rope, {vec({1, 2}), vec({3, 4}), vec({5, 6})}, {vec({-1, 16})}, kOne},
  };
}

/// With identity weights and no rotation, the token's own key and the cached one match equally.
OperatorCase attention() {
  const Value identity = floats({2, 2}, {1, 0, 0, 1});
  return {Attention,
          {floats({1, 1, 2}, {1, 1}), identity, identity, identity, identity, vec({1, 1}),
           vec({0, 0}), vec({0, 0}), floats({1, 2, 1, 2}, {2, 0, 9, 9}),
           floats({1, 2, 1, 2}, {3, 5, 9, 9}), list({1})},
          {floats({1, 1, 2}, {2, 3})},
          kOne};
}

OperatorCases windows() {
  const Value x = row({3, 4, 12});
  const Pool2DOptions pairs{Padding::Same, 2, 1, 2, 1};
  const auto asRow = [](const Value& value) { return value.reshaped({1, 1, value.count(), 1}); };
  return {
      {{AveragePool2D, pairs}, {x}, {row({3.5, 12})}},
      {{AveragePool2D, pairs}, {asRow(int8s({-1, -2, 1, 2}, 1))}, {asRow(int8s({-2, 2}, 1))}},
      {{AveragePool2D, pairs}, {asRow(int8s({1, 2}, 1))}, {asRow(int8s({3}, 0.5))}, kOne},
      {{MaxPool2D, pairs}, {x}, {row({4, 12})}},
      {{MaxPool2D, pairs},
       {asRow(stored(DType::Int8, {-3, -2}))},
       {asRow(stored(DType::Int8, {-2}))}},
      {{L2Pool2D, pairs}, {x}, {row({3.535534, 12})}},
      {{"MaxPoolWithArgmax", R"({"ksize": [1,1,2,1], "strides": [1,1,2,1], "padding": "SAME"})"},
       {x},
       {row({4, 12}), asRow(list({1, 2}))}},
      {{ReduceWindow, ReduceWindowOptions{ReduceWindowFunction::Add}},
       {ramp({4}), real(10), list({2}), list({1}), list({2})},
       {vec({12, 14})}},
      {{ReduceWindow, ReduceWindowOptions{ReduceWindowFunction::Add}},
       {longs({INT64_MAX - 9, 2}), longs({1}), list({2}), list({1}), list({1})},
       {longs({INT64_MAX - 6})}},
      {ResizeNearestNeighbor, {row({1, 5}), list({1, 4})}, {row({1, 1, 5, 5})}},
      {ResizeBilinear, {row({1, 5}), list({1, 4})}, {row({1, 3, 5, 5})}},
      {{ResizeBilinear, ResizeBilinearOptions{.alignCorners = true}},
       {row({1, 5}), list({1, 3})},
       {row({1, 3, 5})}},
      {{ResizeBilinear, ResizeBilinearOptions{.halfPixelCenters = true}},
       {asRow(int8s({1, 5}, 1)), list({1, 4})},
       {asRow(int8s({1, 2, 4, 5}, 1))}},
  };
}

OperatorCases normalizations() {
  return {
      {L2Normalization, {vec({3, 4})}, {vec({0.6, 0.8})}},
      {L2Normalization, {int8s({30, 40}, 1)}, {int8s({77, 102}, 0x1p-7)}},
      {{LocalResponseNormalization, LocalResponseNormalizationOptions{1, 1, 1, 1}},
       {vec({1, 2, 3})},
       {vec({1.0 / 6, 2.0 / 15, 3.0 / 14})}},
      {RmsNorm, {vec({1, 7}), vec({5, 10})}, {vec({1, 14})}, kOne},
      {InstanceNorm, {row({1, 5}), vec({3}), vec({1})}, {row({-2, 4})}, kOne},
      {InstanceNorm,
       {floats({1, 2, 2}, {1, 5, 4, 0}), vec({1, 2}), vec({0})},
       {floats({1, 2, 2}, {-1, 1, 2, -2})},
       kOne},
  };
}

/// One unit with an input of 1, whose gates all sum to 0.5 + the last output, from a cell state
/// of 2.
OperatorCases lstms() {
  const auto next = [](float output, float state) {
    const float gate = logistic(0.5F + output);
    const float nextState = gate * state + gate * std::tanh(0.5F + output);
    return std::pair(gate * std::tanh(nextState), nextState);
  };
  const auto [first, state] = next(0, 2);
  const float second = next(first, state).first;
  const auto with = [](std::vector<Value> operands, const Value& w, const Value& r,
                       const Value& b) {
    operands.insert(operands.end(), {w, w, w, w, r, r, r, r, {}, {}, {}, b, b, b, b, {}, {}});
    return operands;
  };
  const auto withCell = [&](std::vector<Value> operands) {
    return with(std::move(operands), cell(0.25), cell(1), vec({0.25}));
  };
  const auto then = [](std::vector<Value> operands, std::initializer_list<Value> rest) {
    operands.insert(operands.end(), rest);
    return operands;
  };
  const auto square = [](const Value& value) { return value.reshaped({1, 1}); };
  const Value ones = floats({1, 2, 1}, {1, 1});
  const auto steps = [](float x) { return std::lround(x * 128); };
  return {
      {{Lstm, LSTMOptions{Activation::Tanh}},
       then(withCell({cell(1)}), {cell(0), cell(2)}),
       {cell(first)}},
      {{UnidirectionalSequenceLstm, UnidirectionalSequenceLSTMOptions{Activation::Tanh}},
       then(withCell({ones}), {cell(0), cell(2)}),
       {floats({1, 2, 1}, {first, second})}},
      {{UnidirectionalSequenceLstm, UnidirectionalSequenceLSTMOptions{Activation::Tanh}},
       then(with({int8s({64}, 0x1p-6).reshaped({1, 1, 1})}, square(int8s({16}, 0x1p-6)),
                 square(int8s({64}, 0x1p-6)), stored(DType::Int32, {1024}, 0x1p-12)),
            {square(int8s({0}, 0x1p-7)), square(int16s({4096}, 0x1p-11))}),
       {int8s({steps(first)}, 0x1p-7).reshaped({1, 1, 1})},
       Format::Tflite,
       {{}, {}, {}, {}, quantized(DType::Int8, {}, 0x1p-7)}},
      {{BidirectionalSequenceLstm,
        BidirectionalSequenceLSTMOptions{Activation::Tanh, 0, 0, true, false}},
       then(withCell(withCell({ones})), {cell(0), cell(2), cell(0), cell(2)}),
       {floats({1, 2, 2}, {first, second, second, first})}},
      {{Lstm, LSTMOptions{.kernelType = LSTMKernelType::Basic}},
       {cell(1), cell(0), floats({4, 2}, {0.5, 1, 0.5, 1, 0.5, 1, 0.5, 1}), vec({0, 0, 0, 0}),
        cell(2)},
       {cell(first), cell(state), floats({1, 2}, {1, 0}), floats({1, 4}, {0.5, 0.5, 0.5, 0.5})}},
      {{Lstm, LSTMOptions{.kernelType = LSTMKernelType::Basic}},
       {square(uint8s({192}, 0x1p-7, 128)), square(uint8s({128}, 0x1p-7, 128)),
        uint8s({4, 9, 4, 9, 4, 9, 4, 9}, 1, 3).reshaped({4, 2}),
        stored(DType::Int32, {0, 0, 0, 0}, 0x1p-7), square(int16s({4096}, 0x1p-11))},
       {square(uint8s({128 + steps(first)}, 0x1p-7, 128)),
        square(int16s({std::lround(state * 2048)}, 0x1p-11)),
        uint8s({192, 128}, 0x1p-7, 128).reshaped({1, 2}),
        int16s({2048, 2048, 2048, 2048}, 0x1p-12).reshaped({1, 4})}},
  };
}

OperatorCases recurrences() {
  const Value steps = floats({1, 2, 1}, {1, 2});
  const Value w = cell(10);
  const Value r = cell(2);
  const Value bias = vec({1});
  return {
      {Rnn, {cell(1), w, r, bias, cell(3)}, {cell(17)}},
      {{UnidirectionalSequenceRnn, SequenceRNNOptions{}},
       {steps, w, r, bias, cell(0)},
       {floats({1, 2, 1}, {11, 43})}},
      {{BidirectionalSequenceRnn, BidirectionalSequenceRNNOptions{}},
       {steps, w, r, bias, cell(0), w, r, bias, cell(0)},
       {floats({1, 2, 1}, {11, 43}), floats({1, 2, 1}, {53, 21})}},
      // Both gates are a half: 4 / 2 + tanh(4 / 2 - 1) / 2.
      {Gru,
       {floats({1, 1, 1}, {1}),
        floats({3, 1}, {0, 0, 1}),
        {},
        floats({3, 1}, {0, 0, -1}),
        {},
        cell(4)},
       {floats({1, 1, 1}, {2.380797})},
       kOne},
      {{Svdf, SVDFOptions{1}},
       {cell(2), cell(3), floats({1, 2}, {1, 10}), bias, floats({1, 2}, {9, 4})},
       {cell(65)}},
      {{Svdf, SVDFOptions{1}},
       {int8s({2}, 1).reshaped({1, 1}), int8s({3}, 1).reshaped({1, 1}),
        int16s({1, 10}, 1).reshaped({1, 2}), stored(DType::Int32, {1}, 1),
        int16s({9, 4}, 1).reshaped({1, 2})},
       {int8s({60}, 1, -5).reshaped({1, 1})}},
  };
}

/// The first two boxes overlap by a half, and the third stands apart.
OperatorCases detection() {
  const Value boxes = floats({3, 4}, {0, 0, 1, 1, 0, 0, 1, 2, 5, 5, 6, 6});
  const Value scores = vec({0.8, 0.9, 0.5});
  const Setting ssd("TFLite_Detection_PostProcess",
                    R"({"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 2,
                        "nms_score_threshold": 0.1, "nms_iou_threshold": 0.4,
                        "y_scale": 1, "x_scale": 1, "h_scale": 1, "w_scale": 1})");
  return {
      {NonMaxSuppressionV4,
       {boxes, scores, whole(3), real(0.4), real(0)},
       {list({1, 2, 0}), whole(2)}},
      {NonMaxSuppressionV5,
       {boxes, scores, whole(3), real(1), real(0), real(0.125)},
       {list({1, 2, 0}), vec({0.9, 0.5, 0.294304}), whole(3)}},
      {ssd,
       {Value::zeros(f32({1, 3, 4})), floats({1, 3, 2}, {0.8, 0, 0, 0.9, 0.5, 0}),
        floats({3, 4}, {0.5, 0.5, 1, 1, 0.5, 1, 1, 2, 5.5, 5.5, 1, 1})},
       {floats({1, 2, 4}, {0, 0, 1, 2, 5, 5, 6, 6}), floats({1, 2}, {1, 0}),
        floats({1, 2}, {0.9, 0.5}), vec({2})}},
  };
}

OperatorCases text() {
  const std::vector<float> seeds{1, 2, 3, 4, 5, 6};
  Ints signs;
  for (const float seed : seeds) {
    const float key[] = {seed, 7};
    signs.push_back(static_cast<int64_t>(
                        util::Fingerprint64(reinterpret_cast<const char*>(key), sizeof(key))) > 0);
  }
  return {
      {{SkipGram, SkipGramOptions{2, 1}},
       {strings({1}, {"a b c"})},
       {strings({3}, {"a b", "a c", "b c"})}},
      {{LshProjection, LSHProjectionOptions{LSHProjectionType::Dense}},
       {floats({2, 3}, seeds), vec({7})},
       {list(signs)}},
  };
}

}  // namespace

OperatorCases networkCases() {
  return joined({convolutions(),
                 matrices(),
                 {attention()},
                 windows(),
                 normalizations(),
                 lstms(),
                 recurrences(),
                 detection(),
                 text()});
}

}  // namespace cs::test
