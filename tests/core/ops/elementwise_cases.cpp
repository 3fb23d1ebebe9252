// Expected values are worked out from each operator's definition.

#include "core/ir/convert.h"
#include "tests/core/ops/operator_case.h"

namespace cs::test {
namespace {

using enum Op;
constexpr Format kOne = Format::Circle;

OperatorCases activations() {
  const Value x = vec({-2, 0.5, 7});
  return {
      {Relu, {x}, {vec({0, 0.5, 7})}},
      {Relu, {int8s({-9, 3, 100}, 1, 1)}, {int8s({-5, -1, 127}, 0.5, -5)}},
      {Relu6, {x}, {vec({0, 0.5, 6})}},
      {ReluN1To1, {x}, {vec({-1, 0.5, 1})}},
      {Relu0To1, {x}, {vec({0, 0.5, 1})}},
      {{LeakyRelu, LeakyReluOptions{0.25}}, {x}, {vec({-0.5, 0.5, 7})}},
      {{LeakyRelu, LeakyReluOptions{0.25}}, {int16s({-800, 9}, 1)}, {int16s({-400, 18}, 0.5)}},
      {Logistic, {x}, {vec({0.119203, 0.622459, 0.999089})}},
      {Logistic, {uint8s({6, 10, 11}, 0.5, 10)}, {uint8s({31, 128, 159}, 0x1p-8)}},
      {Logistic, {int16s({0}, 0x1p-12)}, {int16s({16384}, 0x1p-15)}},
      {Tanh, {x}, {vec({-0.964028, 0.462117, 0.999998})}},
      {Tanh, {int16s({-8192, 2048}, 0x1p-12)}, {int16s({-31589, 15143}, 0x1p-15)}, kOne},
      {Elu, {x}, {vec({-0.864665, 0.5, 7})}},
      {Gelu, {vec({-1, 1})}, {vec({-0.158655, 0.841345})}},
      {{Gelu, GeluOptions{true}}, {vec({-1, 1})}, {vec({-0.158808, 0.841192})}},
      {HardSwish, {vec({-4, -1.5, 7})}, {vec({0, -0.375, 7})}},
      {HardSwish, {int8s({-32, -12, 56}, 0.125)}, {int8s({0, -3, 56}, 0.125)}},
      {Prelu,
       {floats({2, 2}, {-1, -1, 3, -4}), vec({2, 0.5})},
       {floats({2, 2}, {-2, -0.5, 3, -2})}},
      {Prelu, {uint8s({0, 14}, 1, 8), uint8s({1}, 0.25)}, {uint8s({6, 22}, 0.5, 10)}},
      {Prelu,
       {int16s({-400, -400, 7}, 1), perChannel(DType::Int16, {3}, {1, -1, 1}, {0.5, 0.25, 9}, 0)},
       {int16s({-200, 100, 7}, 1)},
       kOne},
      {{Softmax, SoftmaxOptions{2}}, {vec({1000, 1000.5})}, {vec({0.268941, 0.731059})}},
      {{Softmax, SoftmaxOptions{1}}, {int8s({0, 4}, 0.25)}, {int8s({-59, 59}, 0x1p-8, -128)}},
      {{Softmax, SoftmaxOptions{1}}, {int16s({9, 9}, 0.001)}, {int16s({16384, 16384}, 0x1p-15)}},
      {LogSoftmax, {vec({0, 1})}, {vec({-1.313262, -0.313262})}},
      {LogSoftmax, {int8s({0, 4}, 0.25)}, {int8s({106, 122}, 0x1p-4, 127)}},
  };
}

OperatorCases arithmetic() {
  const Value x = vec({7, -7});
  const Value y = vec({2});
  const Value i = list({7, -7});
  const Value j = list({2});
  const Value p = int8s({13, -7}, 0.5, 1);   // 6, -4
  const Value q = int8s({6, 14}, 0.25, -2);  // 2, 4
  return {
      {Add, {x, y}, {vec({9, -5})}},
      {{Add, AddOptions{Activation::Relu6}}, {i, j}, {list({6, 0})}},
      {Add, {list({INT32_MAX}), list({1})}, {list({INT32_MIN})}},
      {Add, {p, q}, {int8s({67, 3}, 0.125, 3)}},
      {Add,
       {cast(x, DType::Float16), cast(y, DType::Float16)},
       {cast(vec({9, -5}), DType::Float16)}},
      // 4,096 + 0.4999: TFLite's 15 bits of headroom resolve that, and ONE's 12 round it up.
      {Add, {int16s({4096}, 1), int16s({1}, 0.4999)}, {int16s({4096}, 1)}},
      {Add, {int16s({4096}, 1), int16s({1}, 0.4999)}, {int16s({4097}, 1)}, kOne},
      {"AddV2", {x, y}, {vec({9, -5})}},
      {AddN, {x, x, x}, {vec({21, -21})}},
      {AddN, {i, i}, {list({14, -14})}},
      {Sub, {x, y}, {vec({5, -9})}},
      {Sub, {p, q}, {int8s({64, -128}, 0.0625)}},
      {Mul, {x, y}, {vec({14, -14})}},
      {Mul, {p, q}, {int8s({25, -31}, 0.5, 1)}},
      {Div, {x, y}, {vec({3.5, -3.5})}},
      {Div, {i, j}, {list({3, -3})}},
      {Div, {p, q}, {int8s({12, -4}, 0.25)}},
      // The quotient is 0 to the nearest step, but TensorFlow 2.19.1 gives the lowest value.
      {Div, {uint8s({113}, 0.03, 114), uint8s({206}, 0.009)}, {uint8s({0}, 0.055, 115)}},
      {Div, {uint8s({113}, 0.03, 114), uint8s({206}, 0.009)}, {uint8s({115}, 0.055, 115)}, kOne},
      {FloorDiv, {x, y}, {vec({3, -4})}},
      {FloorDiv, {i, j}, {list({3, -4})}},
      {FloorMod, {x, vec({3})}, {vec({1, 2})}},
      {FloorMod, {i, list({-3})}, {list({-2, -1})}},
      {Pow, {x, y}, {vec({49, 49})}},
      {Pow, {i, list({3})}, {list({343, -343})}},
      {SquaredDifference, {x, y}, {vec({25, 81})}},
      {SquaredDifference, {p, q}, {int8s({-96, 0}, 0.5, -128)}},
      {Maximum, {x, y}, {vec({7, 2})}},
      {Maximum, {p, q}, {int8s({6, 4}, 1)}, kOne},
      {Minimum, {i, j}, {list({2, -7})}},
      {BitwiseXor, {i, j}, {list({5, -5})}},
      {RightShift, {i, list({1, 99})}, {list({3, -1})}},
      {Atan2, {vec({1, 1}), vec({1, -1})}, {vec({0.785398, 2.356194})}},
  };
}

OperatorCases math() {
  const Value x = vec({-1.5, 0, 2.5});
  const Value z = Value::of<Complex>({1}, {{3, -4}});
  return {
      {Abs, {x}, {vec({1.5, 0, 2.5})}},
      {Abs, {int8s({-3, 4}, 1, 1)}, {int8s({8, 6}, 0.5)}},
      {Neg, {list({1, -2})}, {list({-1, 2})}},
      {Neg, {int8s({-3, 4}, 1, 1)}, {int8s({8, -6}, 0.5)}},
      {Sign, {x}, {vec({-1, 0, 1})}},
      {Square, {x}, {vec({2.25, 0, 6.25})}},
      {Sqrt, {vec({9})}, {vec({3})}},
      {Rsqrt, {vec({16})}, {vec({0.25})}},
      {Rsqrt, {int8s({4, 16}, 1)}, {int8s({32, 16}, 0x1p-6)}},
      {Exp, {vec({0, 1})}, {vec({1, 2.718282})}},
      {Exp, {int16s({0}, 0x1p-14)}, {int16s({4096}, 0x1p-12)}},
      {Log, {vec({1, 2})}, {vec({0, 0.693147})}},
      {Sin, {vec({1})}, {vec({0.841471})}},
      {Cos, {vec({1})}, {vec({0.540302})}},
      {"Erf", {vec({1})}, {vec({0.842701})}},
      {Floor, {x}, {vec({-2, 0, 2})}},
      {Ceil, {x}, {vec({-1, 0, 3})}},
      {Round, {x}, {vec({-2, 0, 2})}},
      {Real, {z}, {vec({3})}},
      {Imag, {z}, {vec({-4})}},
      {ComplexAbs, {z}, {vec({5})}},
      {Mul, {z, z}, {Value::of<Complex>({1}, {{-7, -24}})}},
      {Rfft2D,
       {floats({2, 4}, {1, 2, 3, 4, 1, 0, 0, 0}), list({2, 4})},
       {Value::of<Complex>({2, 3}, {{11, 0}, {-1, 2}, {-1, 0}, {9, 0}, {-3, 2}, {-3, 0}})}},
  };
}

OperatorCases logic() {
  const Value x = vec({1, 2, 3});
  const Value y = real(2);
  const Value a = floats({2, 2}, {1, 2, 3, 4});
  const Value b = floats({2, 2}, {5, 6, 7, 8});
  return {
      {Equal, {x, y}, {flags({0, 1, 0})}},
      {Equal, {strings({2}, {"a", "b"}), strings({}, {"b"})}, {flags({0, 1})}},
      {NotEqual, {x, y}, {flags({1, 0, 1})}},
      {Less, {x, y}, {flags({1, 0, 0})}},
      {Less, {int8s({3, 5}, 0.5), int8s({9}, 0.25, 1)}, {flags({1, 0})}},
      {LessEqual, {x, y}, {flags({1, 1, 0})}},
      {Greater, {list({1, 2, 3}), whole(2)}, {flags({0, 0, 1})}},
      {GreaterEqual, {x, y}, {flags({0, 1, 1})}},
      {LogicalAnd, {flags({0, 1, 1}), flags({0, 0, 1})}, {flags({0, 0, 1})}},
      {LogicalOr, {flags({0, 1, 1}), flags({0, 0, 1})}, {flags({0, 1, 1})}},
      {LogicalNot, {flags({0, 1})}, {flags({1, 0})}},
      {Select, {flags({1, 0}), a, b}, {floats({2, 2}, {1, 2, 7, 8})}},
      {SelectV2, {flags({1, 0}), a, b}, {floats({2, 2}, {1, 6, 3, 8})}},
  };
}

OperatorCases conversions() {
  // The largest magnitude, 13, gives MXFP4 a scale of 2 and MXINT8 one of 8.
  const Value group = vec({13, -4.9, 0.6, 0.3});
  const auto inMx = [](DType dtype, const Value& reals) {
    return Value({dtype, reals.shape()}, reals.bytes());
  };
  return {
      {Cast, {vec({-1.9, 2.9})}, {list({-1, 2})}},
      {Cast, {list({0, 257})}, {stored(DType::Uint8, {0, 1})}},
      {Cast, {vec({0, -3})}, {flags({0, 1})}},
      {Bitcast, {real(1)}, {stored(DType::Uint8, {0, 0, 0x80, 0x3f})}},
      {Quantize, {vec({-0.25, 0.75, 999})}, {int8s({0, 3, 127}, 0.5, 1)}},
      {Quantize, {int8s({-128, 5}, 1)}, {uint8s({0, 133}, 1, 128)}},
      {Quantize, {group}, {inMx(DType::Mxfp4, vec({12, -4, 1, 0}))}, kOne},
      {Quantize, {group}, {inMx(DType::Mxint8, vec({13, -4.875, 0.625, 0.25}))}, kOne},
      {Dequantize, {stored(DType::Int4, {-8, 7, 1}, 0.5)}, {vec({-4, 3.5, 0.5})}},
      {Dequantize, {perChannel(DType::Int8, {2}, {1, 1}, {2, 3}, 0)}, {vec({2, 3})}},
      {{FakeQuant, FakeQuantOptions{0, 3, 2}}, {vec({-1, 1.4, 9})}, {vec({0, 1, 3})}},
      {Densify, {group}, {group}},
  };
}

}  // namespace

OperatorCases elementwiseCases() {
  return joined({activations(), arithmetic(), math(), logic(), conversions()});
}

}  // namespace cs::test
