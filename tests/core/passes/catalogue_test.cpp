// Each pass on a small graph: the operators that it leaves, and that the values stay.

#include <flatbuffers/flexbuffers.h>

#include <algorithm>

#include "core/ir/convert.h"
#include "core/passes/pattern.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using T = TensorId;
using enum Activation;

struct Row {
  std::string passes;
  /// What is left; null if the pass must decline.
  const char* operators;
  /// From an input of shape [1,4,5,3].
  T (*build)(Net& n, T x);
  PassSettings settings{};
};

std::string flexMap(const std::function<void(flexbuffers::Builder&)>& fill) {
  flexbuffers::Builder builder;
  builder.Map([&] { fill(builder); });
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

T argmaxPool(Net& n, T x, int size) {
  const std::string options = flexMap([&](flexbuffers::Builder& map) {
    map.Vector("ksize", std::array{1, size, size, 1}.data(), 4);
    map.Vector("strides", std::array{1, 2, 2, 1}.data(), 4);
    map.String("padding", "SAME");
  });
  const T values = n.custom("MaxPoolWithArgmax", {x}, f32({1, 2, 3, 3}), options);
  n.output(n.tensor({DType::Int64, {1, 2, 3, 3}}));
  n.graph().nodes.back().outputs.push_back(n.graph().outputs[0]);
  return values;
}

/// Both parts become outputs.
T splitInTwo(Net& n, Node node) {
  node.outputs = {n.tensor(f32({1, 2, 5, 3})), n.tensor(f32({1, 2, 5, 3}))};
  n.output(node.outputs[1]);
  n.add(node);
  return node.outputs[0];
}

T affine(Net& n, T x, Activation activation = None) {
  const Shape channels{n.shapeOf(x).back()};
  return n.plus(n.times(x, n.weights(channels)), n.weights(channels), activation);
}

T plusConstant(Net& n, T x, T constant) {
  return n.plus(x, n.op(Op::Cast, {constant}, {}, f32(n.shapeOf(constant))));
}

T stridedSlice(Net& n, T x, const Ints& end, int64_t step = 1, StridedSliceOptions options = {}) {
  return n.op(Op::StridedSlice,
              {x, n.integers({0, 0, 0, 0}), n.integers(end), n.integers({1, 1, 1, step})},
              Options::of(options));
}

T paddedPool(Net& n, T x, int32_t window) {
  const T paddings = n.constant(ints({4, 2}, {0, 0, 0, 0, 1, 1, 2, 0}));
  const T padded = n.op(Op::Padv2, {n.transpose(x, {0, 3, 1, 2}), paddings, n.number(-9)});
  return n.maxPool(n.transpose(padded, {0, 2, 3, 1}), window);
}

T paddedConv(Net& n, T x, const Ints& paddings) {
  return n.op(Op::Conv2D,
              {n.op(Op::Pad, {x, n.constant(ints({4, 2}, paddings))}), n.weights({2, 2, 3, 3}),
               n.weights({2})},
              Options::of(Conv2DOptions{Padding::Valid, 1, 1}));
}

T lstm(Net& n, T x, float clip) {
  std::vector<T> operands(24, kNoTensor);
  operands[0] = n.reshape(x, {10, 2, 3});
  for (int gate = 0; gate < 4; ++gate) {
    operands[1 + gate] = n.weights({4, 3});
    operands[5 + gate] = n.weights({4, 4});
    operands[12 + gate] = n.weights({4});
  }
  operands[18] = n.variable(f32({10, 4}));
  operands[19] = n.variable(f32({10, 4}));
  return n.op(Op::UnidirectionalSequenceLstm, operands,
              Options::of(UnidirectionalSequenceLSTMOptions{Tanh, clip}));
}

T normalized(Net& n, T x, const Ints& axes) {
  const T mean = n.mean(x, axes, true);
  const T variance = n.mean(n.op(Op::SquaredDifference, {x, mean}), axes, true);
  return n.arithmetic(Op::Div, n.arithmetic(Op::Sub, x, mean),
                      n.op(Op::Sqrt, {n.plus(variance, n.number(1e-3F))}));
}

T overRootOf(Net& n, T x, T meanSquare) {
  return n.times(x, n.op(Op::Rsqrt, {n.plus(meanSquare, n.number(1e-3F))}));
}

/// As litert-torch has a mean.
T sumTimes(Net& n, T x, float share) {
  const T sum = n.op(Op::Sum, {x, n.integers({3})}, Options::of(ReducerOptions{false}));
  return n.reshape(n.times(sum, n.number(share)), {1, 4, 5, 1});
}

T rmsNorm(Net& n, T x) {
  return n.op(Op::RmsNorm, {x, n.weights({3})}, Options::of(RmsNormOptions{1e-3F}));
}

T rowsOfSix(Net& n, T x) { return n.reshape(x, {1, 2, 5, 6}); }
T halfOf(Net& n, T rows, int64_t start) { return n.slice(rows, {0, 0, 0, start}, {1, 2, 5, 3}); }
T joined(Net& n, T a, T b) {
  return n.op(Op::Concatenation, {a, b}, Options::of(ConcatenationOptions{-1}));
}

T rotated(Net& n, T x, int64_t negatedFrom) {
  const T rows = rowsOfSix(n, x);
  const T turned =
      joined(n, n.op(Op::Neg, {halfOf(n, rows, negatedFrom)}), halfOf(n, rows, 3 - negatedFrom));
  return n.plus(n.times(rows, n.weights({5, 6})), n.times(turned, n.weights({5, 6})));
}

T rotatedByHalves(Net& n, T x) {
  const T rows = rowsOfSix(n, x);
  const T low = halfOf(n, rows, 0);
  const T high = halfOf(n, rows, 3);
  const T cos = n.weights({5, 3});
  const T sin = n.op(Op::Sin, {n.weights({5, 3})});
  return joined(n, n.arithmetic(Op::Sub, n.times(low, cos), n.times(high, sin)),
                n.plus(n.times(high, cos), n.times(low, sin)));
}

T geluByTanh(Net& n, T x, T cube, float factor = 0.044715F) {
  const T inner = n.times(n.plus(x, n.times(cube, n.number(factor))), n.number(0.79788456F));
  return n.times(n.times(x, n.number(0.5F)), n.plus(n.op(Op::Tanh, {inner}), n.number(1)));
}

T channelOf(Net& n, T x) {
  return n.op(Op::ArgMax, {x, n.integers({3})}, Options::of(ArgMaxOptions{DType::Int32}),
              {DType::Int32, {1, 4, 5}});
}
T gate(Net& n, T x) { return n.plus(n.erf(x), n.number(1)); }
T toNchw(Net& n, T x) { return n.transpose(x, {0, 3, 1, 2}); }
T toNhwc(Net& n, T x) { return n.transpose(x, {0, 2, 3, 1}); }

// clang-format off
#define NET(result) [](Net& n, [[maybe_unused]] T x) -> T { return result; }

const std::vector<Row>& rows() {
  static const std::vector<Row> table = {
  {"fold_constants", "ADD", NET(n.plus(x, n.op(Op::Exp, {n.op(Op::Neg, {n.weights({3})})})))},
  {"fold_constants", nullptr, NET(n.plus(x, n.op(Op::Fill, {n.integers({3}), n.number(1)}))), {.arguments = {{"fold_limit", "0"}}}},
  {"fold_add_v2", "ADD", NET(n.plus(x, n.custom("AddV2", {n.weights({3}), n.weights({3})}, f32({3}))))},
  {"fold_cast", "ADD", NET(plusConstant(n, x, n.integers({1, 2, 3})))},
  {"fold_densify", "ADD", NET(n.plus(x, n.op(Op::Densify, {n.weights({3})})))},
  {"fold_dequantize", "ADD", NET(n.plus(x, n.dequantize(n.constant(noise(quantized(DType::Int8, {3}, 0.5F), 1)))))},
  {"fold_dequantize", "ARG_MAX GATHER", NET(n.dequantize(n.op(Op::Gather, {n.constant(noise(quantized(DType::Int8, {3, 2}, 0.5F), 1)), channelOf(n, x)})))},
  {"fold_dwconv", "ADD", NET(n.plus(x, n.depthwise(n.weights({1, 4, 5, 3}))))},
  {"fold_fully_connected", "ADD", NET(n.plus(x, n.dense(n.weights({1, 2}), 3)))},
  {"fold_gather", "ADD", NET(n.plus(x, n.op(Op::Gather, {n.weights({2, 3}), n.integers({1, 0, 0, 1, 1})})))},
  {"fold_mul", "ADD", NET(n.plus(x, n.arithmetic(Op::Mul, n.weights({5, 3}), n.weights({3}), Relu)))},
  {"fold_reshape", "ADD", NET(n.plus(x, n.reshape(n.weights({15}), {-1, 3})))},
  {"fold_shape", "RESHAPE", NET(n.op(Op::Reshape, {x, n.op(Op::Shape, {x}, Options::of(ShapeOptions{DType::Int32}))}, {}, f32({1, 4, 5, 3})))},
  {"fold_sparse_to_dense", "ADD", NET(n.plus(x, n.op(Op::SparseToDense, {n.integers({1}), n.integers({3}), n.weights({1}), n.number(7)})))},
  {"fold_squeeze", "ADD", NET(n.plus(x, n.op(Op::Squeeze, {n.weights({1, 3, 1})})))},

  {"remove_dead_operators", "NEG", NET((n.conv(n.conv(x, 2), 2), n.op(Op::Neg, {x})))},
  {"common_subexpression_elimination", "TRANSPOSE ADD", NET(n.plus(toNchw(n, x), toNchw(n, x)))},
  {"common_subexpression_elimination", nullptr, NET(n.plus(n.dequantize(n.quantize(x, 0.1F)), n.dequantize(n.quantize(x, 0.2F))))},
  {"remove_unnecessary_add", "EXP", NET(n.plus(n.op(Op::Exp, {x}), n.constant(Value::zeros(f32({5, 1})))))},
  {"remove_unnecessary_add", nullptr, NET(n.plus(x, n.constant(Value::zeros(f32({2, 1, 1, 1})))))},
  {"remove_unnecessary_mul", "EXP", NET(n.times(n.constant(floats({3}, {1, 1, 1})), n.op(Op::Exp, {x})))},
  {"remove_unnecessary_mul", nullptr, NET(n.times(x, n.constant(floats({3}, {1, 2, 1}))))},
  {"remove_unnecessary_div", "EXP", NET(n.arithmetic(Op::Div, n.op(Op::Exp, {x}), n.number(1)))},
  {"remove_unnecessary_div", nullptr, NET(n.arithmetic(Op::Div, n.number(1), n.positive(x)))},
  {"remove_unnecessary_cast", "EXP", NET(n.op(Op::Cast, {n.op(Op::Exp, {x})}, {}, f32({1, 4, 5, 3})))},
  {"remove_unnecessary_cast", nullptr, NET(n.op(Op::Cast, {channelOf(n, x)}, {}, f32({1, 4, 5})))},
  {"remove_unnecessary_slice", "EXP", NET(n.op(Op::Exp, {n.slice(x, {0, 0, 0, 0}, {1, -1, 5, 3})}))},
  {"remove_unnecessary_strided_slice", "EXP", NET(n.op(Op::Exp, {stridedSlice(n, x, {1, 4, 5, 99})}))},
  {"remove_unnecessary_strided_slice", nullptr, NET(stridedSlice(n, x, {1, 4, 5, -1}))},
  {"remove_unnecessary_strided_slice", nullptr, NET(stridedSlice(n, x, {1, 4, 5, 0}, -1, {8, 8}))},
  {"remove_unnecessary_split", "EXP", NET(n.op(Op::Exp, {n.op(Op::Split, {n.integers({1}), x}, Options::of(SplitOptions{1}))}))},
  {"remove_gather_guard", "ARG_MAX GATHER", NET(n.op(Op::Gather, {n.weights({3}), n.op(Op::FloorMod, {n.plus(channelOf(n, x), n.integers({3})), n.integers({3})})}))},

  {"resolve_customop_add", "ADD", NET(n.custom("AddV2", {n.op(Op::BroadcastTo, {n.weights({3}), n.integers({1, 4, 5, 3})}), x}, f32({1, 4, 5, 3})))},
  {"resolve_customop_add", "BROADCAST_TO ADD", NET(n.custom("AddV2", {n.op(Op::BroadcastTo, {x, n.integers({2, 4, 5, 3})}), x}, f32({2, 4, 5, 3})))},
  {"resolve_customop_batchmatmul", "BATCH_MATMUL", NET(n.custom("BatchMatMulV2", {x, x}, f32({1, 4, 5, 5}), flexMap([](auto& map) { map.Bool("adj_y", true); })))},
  {"resolve_customop_matmul", "TRANSPOSE FULLY_CONNECTED", NET(n.custom("MatMul", {x, n.weights({3, 2})}, f32({1, 4, 5, 2})))},
  {"resolve_customop_max_pool_with_argmax", "STRIDED_SLICE PACK ARG_MAX GATHER ADD MAX_POOL_2D", NET(argmaxPool(n, x, 1))},
  {"resolve_customop_max_pool_with_argmax", "PADV2 STRIDED_SLICE STRIDED_SLICE STRIDED_SLICE STRIDED_SLICE PACK ARG_MAX GATHER ADD MAX_POOL_2D", NET(argmaxPool(n, x, 2))},
  {"resolve_customop_splitv", "SPLIT_V", NET(splitInTwo(n, {.code = Op::Custom, .customCode = "SplitV", .inputs = {x, n.integers({2, 2}), n.integers({1})}}))},
  {"resolve_former_customop", "BROADCAST_TO", NET(n.custom("BroadcastTo", {x, n.integers({2, 4, 5, 3})}, f32({2, 4, 5, 3})))},

  {"fuse_mul_with_conv", "CONV_2D", NET(n.times(n.weights({1, 1, 1, 2}), n.conv(x, 2)))},
  {"fuse_mul_with_conv", nullptr, NET(n.times(n.conv(x, 5), n.weights({5, 1})))},
  {"fuse_add_with_conv", "CONV_2D", NET(n.plus(n.conv(x, 2), n.weights({2}), Relu6))},
  {"fuse_batchnorm_with_conv", "CONV_2D", NET(affine(n, n.conv(x, 2), Relu))},
  {"fuse_mul_with_dwconv", "DEPTHWISE_CONV_2D", NET(n.times(n.depthwise(x), n.weights({3})))},
  {"fuse_add_with_dwconv", "DEPTHWISE_CONV_2D", NET(n.plus(n.depthwise(x), n.number(2)))},
  {"fuse_batchnorm_with_dwconv", "DEPTHWISE_CONV_2D", NET(affine(n, n.depthwise(x)))},
  {"fuse_add_with_tconv", "TRANSPOSE_CONV", NET(n.plus(n.transposedConv(x, 2), n.weights({2})))},
  {"fuse_batchnorm_with_tconv", "TRANSPOSE_CONV RELU", NET(affine(n, n.transposedConv(x, 2), Relu))},
  {"fuse_slice_with_tconv", "TRANSPOSE_CONV", NET(n.slice(n.transposedConv(x, 3, Relu), {0, 1, 1, 1}, {1, 8, 10, 2}))},
  {"fuse_slice_with_tconv", nullptr, NET(n.slice(n.transposedConv(x, 3), {0, 3, 0, 0}, {1, 4, 4, 3}))},
  {"fuse_pad_with_conv", "CONV_2D", NET(paddedConv(n, x, {0, 0, 0, 1, 1, 1, 0, 0}))},
  {"fuse_pad_with_conv", nullptr, NET(paddedConv(n, x, {0, 0, 1, 0, 1, 1, 0, 0}))},
  {"fuse_mul_with_fullyconnected", "FULLY_CONNECTED", NET(n.times(n.dense(x, 2), n.weights({2})))},
  {"fuse_add_with_fully_connected", "FULLY_CONNECTED", NET(n.plus(n.denseBy(x, n.weights({2, 3})), n.weights({2}), Relu))},
  {"fuse_mul_to_fullyconnected_weights", "FULLY_CONNECTED", NET(n.dense(n.times(x, n.weights({3})), 2))},
  {"fuse_add_to_fullyconnected_bias", "FULLY_CONNECTED", NET(n.dense(n.plus(x, n.weights({3})), 2))},
  {"fuse_add_to_fullyconnected_bias", nullptr, NET(n.dense(n.plus(x, n.weights({3}), Relu), 2))},
  {"fuse_horizontal_fc_layers", "FULLY_CONNECTED", NET(n.plus(n.dense(x, 2), n.dense(x, 2), Relu))},

  {"fuse_instnorm", "INSTANCE_NORM", NET(affine(n, normalized(n, x, {2, 1}), Relu))},
  {"fuse_instnorm", "RESHAPE INSTANCE_NORM", NET(n.times(normalized(n, n.reshape(x, {2, 3, 10}), {-1}), n.weights({3, 1})))},
  {"fuse_instnorm", nullptr, NET(normalized(n, x, {2, 3}))},
  {"fuse_preactivation_batchnorm", "CONV_2D RELU CONV_2D", NET(n.conv(n.plus(n.times(n.conv(x, 2), n.constant(floats({2}, {0, 2}))), n.constant(floats({2}, {1, -1})), Relu), 2))},
  {"fuse_preactivation_batchnorm", "ADD MEAN CONV_2D", NET(n.conv(n.mean(n.plus(n.times(x, n.constant(floats({3}, {0.5F, 2, 3}))), n.weights({3}), Relu), {1}, true), 2))},
  {"replace_cw_mul_add_with_depthwise_conv", "DEPTHWISE_CONV_2D", NET(affine(n, x, Relu))},

  {"fuse_activation_function", "CONV_2D", NET(n.op(Op::Relu, {n.op(Op::Relu6, {n.conv(x, 2)})}))},
  {"fuse_activation_function", nullptr, NET(n.op(Op::ReluN1To1, {n.plus(x, x, Relu)}))},
  {"separate_tconv_activation", "TRANSPOSE_CONV RELU6", NET(n.transposedConv(x, 2, Relu6))},
  {"transform_min_max_to_relu6", "MUL RELU6", NET(n.op(Op::Maximum, {n.number(0), n.op(Op::Minimum, {n.times(x, n.number(9)), n.number(6)})}))},
  {"transform_min_relu_to_relu6", "MUL RELU6", NET(n.op(Op::Relu, {n.op(Op::Minimum, {n.times(x, n.number(9)), n.number(6)})}))},
  {"transform_min_relu_to_relu6", nullptr, NET(n.op(Op::Relu, {n.op(Op::Minimum, {x, n.number(5)})}))},
  {"fuse_prelu", "PRELU", NET(n.plus(n.op(Op::Relu, {x}), n.times(n.times(n.arithmetic(Op::Sub, x, n.op(Op::Abs, {x})), n.weights({3})), n.number(0.5F))))},
  {"fuse_gelu", "GELU", NET(n.times(n.times(x, n.number(0.5F)), gate(n, n.times(x, n.number(0.70710678F)))))},
  {"replace_with_fc_gelu_fc", "FULLY_CONNECTED GELU FULLY_CONNECTED", NET(n.dense(n.times(n.denseBy(x, n.constant(floats({1, 3}, {1, 2, -1}))), gate(n, n.denseBy(x, n.constant(floats({1, 3}, {0.7071068F, 1.4142136F, -0.7071068F}))))), 2))},

  {"fuse_rmsnorm", "RMS_NORM", NET(overRootOf(n, x, n.mean(n.times(x, x), {-1}, true)))},
  {"fuse_rmsnorm", "RMS_NORM", NET(overRootOf(n, x, sumTimes(n, n.op(Op::Square, {x}), 1 / 3.0F)))},
  {"fuse_rmsnorm", nullptr, NET(overRootOf(n, x, sumTimes(n, n.op(Op::Square, {x}), 0.5F)))},
  {"fuse_rmsnorm", nullptr, NET(overRootOf(n, x, n.mean(n.times(x, x), {2}, true)))},
  {"fuse_mul_with_rmsnorm", "RMS_NORM", NET(n.times(n.weights({3}), rmsNorm(n, x)))},
  {"fuse_mul_with_rmsnorm", nullptr, NET(n.times(n.weights({5, 1}), rmsNorm(n, x)))},
  {"fuse_rope", "RESHAPE ROPE", NET(rotated(n, x, 3))},
  {"fuse_rope", nullptr, NET(rotated(n, x, 0))},
  {"fuse_rope", "RESHAPE SIN CONCATENATION ROPE", NET(rotatedByHalves(n, x))},
  {"fuse_gelu_tanh", "GELU", NET(geluByTanh(n, x, n.op(Op::Pow, {x, n.number(3)})))},
  {"fuse_gelu_tanh", "GELU", NET(geluByTanh(n, x, n.times(x, n.times(x, x))))},
  {"fuse_gelu_tanh", nullptr, NET(geluByTanh(n, x, n.times(x, n.times(x, x)), 0.05F))},
  {"decompose_rmsnorm", "MUL MEAN ADD RSQRT MUL MUL", NET(rmsNorm(n, x))},
  {"decompose_rope", "RESHAPE SLICE NEG SLICE CONCATENATION MUL MUL ADD", NET(n.op(Op::Rope, {rowsOfSix(n, x), n.weights({5, 6}), n.weights({6})}, Options::of(RoPEOptions())))},
  {"decompose_gelu_erf", "MUL CUSTOM:Erf ADD MUL MUL", NET(n.op(Op::Gelu, {x}, Options::of(GeluOptions())))},

  {"fuse_mul_with_div", "MUL", NET(n.arithmetic(Op::Div, n.times(x, n.number(3)), n.number(2), Relu))},
  {"fuse_mul_with_div", "LOGISTIC ADD DIV", NET(n.arithmetic(Op::Div, n.number(3), n.times(n.positive(x), n.number(2))))},
  {"fuse_rsqrt", "LOGISTIC ADD RSQRT", NET(n.arithmetic(Op::Div, n.number(1), n.op(Op::Sqrt, {n.positive(x)})))},
  {"fuse_mean_with_mean", "MEAN", NET(n.mean(n.mean(x, {1}, false), {1}, false))},
  {"fuse_mean_with_mean", "MEAN", NET(n.mean(n.mean(x, {1}, true), {2}, true))},
  {"fuse_reshape_with_reduction", "MEAN", NET(n.reshape(n.mean(x, {1, 2}, true), {1, 3}))},
  {"fuse_reshape_with_reduction", nullptr, NET(n.reshape(n.mean(x, {1, 2}, true), {3}))},
  {"transform_sqrt_div_to_rsqrt_mul", "LOGISTIC ADD RSQRT MUL", NET(n.arithmetic(Op::Div, x, n.op(Op::Sqrt, {n.positive(x)})))},
  {"replace_sub_with_add", "ADD", NET(n.arithmetic(Op::Sub, x, n.weights({3}), Relu))},
  {"expand_broadcast_const", "ADD", NET(n.plus(x, n.weights({1, 4, 5, 1})))},

  {"remove_unnecessary_reshape", "MUL", NET(n.reshape(n.times(n.reshape(x, {20, 3}), n.weights({3})), {1, 4, 5, 3}))},
  {"remove_unnecessary_reshape", nullptr, NET(n.reshape(n.times(n.reshape(x, {15, 4}), n.weights({4})), {1, 4, 5, 3}))},
  {"remove_redundant_reshape", "RESHAPE", NET(n.reshape(n.reshape(x, {60}), {6, 10}))},
  {"remove_unnecessary_transpose", "RESHAPE", NET(n.transpose(n.reshape(toNchw(n, x), {3, 2, 10}), {1, 2, 0}))},
  {"remove_unnecessary_transpose", nullptr, NET(n.transpose(n.reshape(toNchw(n, x), {6, 10}), {1, 0}))},
  {"substitute_pack_to_reshape", "RESHAPE", NET(n.op(Op::Pack, {x}, Options::of(PackOptions{1, 2})))},
  {"substitute_squeeze_to_reshape", "RESHAPE", NET(n.op(Op::Squeeze, {x}))},
  {"substitute_strided_slice_to_reshape", "RESHAPE", NET(stridedSlice(n, x, {1, 4, 5, 3}, 1, {.shrinkAxisMask = 1}))},
  {"substitute_transpose_to_reshape", "RESHAPE", NET(n.transpose(x, {1, 2, 0, 3}))},
  {"substitute_transpose_to_reshape", nullptr, NET(toNchw(n, x))},
  {"substitute_expand_dims_to_reshape", "RESHAPE", NET(n.op(Op::ExpandDims, {x, n.integers({-1})}))},
  {"forward_reshape_to_unaryop", "ABS MEAN RESHAPE", NET(n.mean(n.op(Op::Abs, {n.reshape(x, {1, 4, 15})}), {1}, true))},

  {"remove_redundant_transpose", "EXP", NET(toNhwc(n, toNchw(n, n.op(Op::Exp, {x}))))},
  {"remove_redundant_transpose", "TRANSPOSE", NET(toNchw(n, toNchw(n, x)))},
  {"propagate_layout", "LOGISTIC MUL CONCATENATION MEAN", [](Net& n, T x) {
     const T y = toNchw(n, x);
     const T joined = n.op(Op::Concatenation, {n.times(y, n.op(Op::Logistic, {y})), n.weights({1, 2, 4, 5})}, Options::of(ConcatenationOptions{-3}));
     return n.mean(joined, {2, 3}, false); }},
  {"propagate_layout", "MEAN RESHAPE", NET(n.mean(toNchw(n, x), {2, 3}, true))},
  {"propagate_layout", "RESHAPE EXP TRANSPOSE ADD", [](Net& n, T x) {
     const T y = n.op(Op::Exp, {n.transpose(n.reshape(x, {15, 2, 2}), {0, 2, 1})});
     return n.transpose(n.plus(y, n.transpose(y, {0, 2, 1})), {0, 2, 1}); }},
  {"propagate_layout", nullptr, NET(n.op(Op::Exp, {toNchw(n, x)}))},
  {"convert_nchw_to_nhwc", "TRANSPOSE MUL PAD MEAN TRANSPOSE", NET(n.mean(n.op(Op::Pad, {n.times(x, n.weights({4, 1, 1})), n.constant(ints({4, 2}, {0, 0, 1, 0, 0, 2, 3, 0}))}), {3}, false))},
  {"convert_nchw_to_nhwc", nullptr, NET(toNchw(n, n.op(Op::Relu, {n.conv(toNhwc(n, x), 2)})))},
  {"fuse_transpose_with_mean", "MEAN", NET(n.mean(toNchw(n, x), {2, 3}, false))},
  {"fuse_transpose_with_mean", nullptr, NET(n.mean(toNchw(n, x), {3}, false))},
  {"forward_transpose_op", "ADD ABS TRANSPOSE", NET(n.op(Op::Abs, {n.plus(toNchw(n, x), n.weights({5}))}))},

  {"decompose_hardswish", "MUL ADD RELU6 MUL MUL", NET(n.op(Op::HardSwish, {n.times(x, n.number(5))}))},
  {"decompose_softmax", "REDUCE_MAX SUB MUL EXP SUM DIV", NET(n.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{2})))},
  {"replace_non_const_fc_with_batch_matmul", "RESHAPE BATCH_MATMUL ADD", NET(n.denseBy(x, n.transpose(n.reshape(x, {3, 20}), {1, 0}), n.weights({20})))},
  {"substitute_padv2_to_pad", "RELU TRANSPOSE PAD TRANSPOSE MAX_POOL_2D", NET(paddedPool(n, n.op(Op::Relu, {x}), 3))},
  {"substitute_padv2_to_pad", nullptr, NET(paddedPool(n, n.op(Op::Relu, {x}), 2))},
  {"substitute_padv2_to_pad", nullptr, NET(paddedPool(n, x, 3))},
  {"substitute_splitv_to_split", "SPLIT", NET(splitInTwo(n, {.code = Op::SplitV, .inputs = {x, n.integers({2, -1}), n.integers({1})}, .options = Options::of(SplitVOptions{2})}))},
  {"unroll_unidirseqlstm", "RESHAPE UNPACK FULLY_CONNECTED SPLIT LOGISTIC TANH MUL MINIMUM MAXIMUM LOGISTIC TANH MUL "
   "FULLY_CONNECTED FULLY_CONNECTED ADD SPLIT LOGISTIC TANH MUL LOGISTIC MUL ADD MINIMUM MAXIMUM LOGISTIC TANH MUL PACK", NET(lstm(n, x, 0.2F))},

  {"remove_redundant_quantize", "QUANTIZE DEQUANTIZE", NET(n.dequantize(n.quantize(n.quantize(x, 0.1F), 0.1F)))},
  {"remove_duplicate_const", "ADD MUL", NET(n.times(n.plus(x, n.number(2)), n.number(2)))},
  {"remove_duplicate_const", nullptr, NET(n.times(n.plus(x, n.number(2)), n.number(3)))},
  {"narrow_paddings", "PAD", NET(n.op(Op::Pad, {x, n.constant(cast(ints({4, 2}, {0, 0, 1, 2, 0, 0, 0, 1}), DType::Int64))}))},
  {"shuffle_weight_to_16x1float32", "FULLY_CONNECTED", NET(n.dense(x, 32))},
  };
  return table;
}
// clang-format on

ModelPtr modelOf(T (*build)(Net&, T)) {
  Net net;
  return net.finish(build(net, net.input(f32({1, 4, 5, 3}))));
}

TEST(Catalogue, EachPassLeavesTheseOperatorsAndKeepsTheValues) {
  for (size_t index = 0; const Row& row : rows()) {
    SCOPED_TRACE(row.passes + ", row " + std::to_string(index++));
    const ModelPtr before = modelOf(row.build);
    const PassResult result = applyNamed(*before, row.passes, row.settings);
    EXPECT_EQ(result.rewrites > 0, row.operators != nullptr);
    EXPECT_EQ(operatorsOf(result.model), row.operators ? row.operators : operatorsOf(*before));
    EXPECT_TRUE(computeTheSame(*before, result.model));
  }
}

/// A graph, and the one that the pass must make of it.
struct Change {
  const char* pass;
  T (*before)(Net&, T);
  T (*after)(Net&, T);
  PassSettings settings{};
};

T rounded(Net& n, T x, float scale) { return n.dequantize(n.quantize(x, scale)); }
T batchNorm(Net& n, T x, float gamma) {
  return n.plus(n.times(x, n.constant(floats({3}, {2, gamma, 1}))), n.weights({3}), Relu);
}

// clang-format off
std::vector<Change> changes() {
  return {
  {"remove_fakequant", NET(n.op(Op::FakeQuant, {n.conv(x, 2)}, Options::of(FakeQuantOptions{-1, 1, 4}))), NET(n.conv(x, 2))},
  {"remove_quantdequant", NET(rounded(n, n.conv(x, 2), 0.5F)), NET(n.conv(x, 2))},
  {"remove_qdq_for_mpo", NET(rounded(n, rounded(n, n.dense(x, 2), 0.5F), 0.1F)), NET(rounded(n, n.dense(x, 2), 0.1F))},
  {"remove_redundant_quantize", NET(n.quantize(n.quantize(x, 0.5F), 0.1F)), NET(n.quantize(x, 0.1F))},
  {"make_batchnorm_gamma_positive", NET(batchNorm(n, x, -3)), NET(batchNorm(n, x, 1e-10F))},
  {"change_outputs", NET(n.conv(n.op(Op::Exp, {x}, {}, "early"), 2)), NET(n.op(Op::Exp, {x})), {.arguments = {{"change_outputs", "early"}}}},
  };
}
// clang-format on

TEST(Catalogue, PassesThatChangeValuesMakeTheseGraphs) {
  for (const Change& change : changes()) {
    SCOPED_TRACE(change.pass);
    const Model result = applyNamed(*modelOf(change.before), change.pass, change.settings).model;
    EXPECT_EQ(operatorsOf(result), operatorsOf(*modelOf(change.after)));
    EXPECT_TRUE(computeTheSame(*modelOf(change.after), result));
  }
}

TEST(Catalogue, EveryPassIsTriedAndHasSketchesThatParse) {
  constexpr std::string_view kTriedInMicroFitTest = "For TFLite Micro";
  const std::set<std::string_view> triedBelow{"sparsify_tensor", "dynamic_batch_to_single_batch"};
  for (const PassDef& pass : allPasses()) {
    SCOPED_TRACE(pass.name);
    EXPECT_EQ(&findPass(pass.name), &pass);
    EXPECT_TRUE(std::ranges::count(rows(), pass.name, &Row::passes) > 0 ||
                std::ranges::count(changes(), pass.name, &Change::pass) > 0 ||
                triedBelow.contains(pass.name) || pass.family == kTriedInMicroFitTest);
    EXPECT_NO_THROW(parsePattern(pass.sketchBefore()));
    EXPECT_NO_THROW(parsePattern(pass.after));
    EXPECT_FALSE(pass.changesValues && pass.presets != 0);
  }
  EXPECT_EQ(passesIn(kO1).size(), 61);
}

TEST(Catalogue, SparsifyStoresOnlyTheBlocksThatHoldSomething) {
  Net net;
  const Value matrix = floats({2, 6}, {0, 0, 1, 2, 0, 0, 0, 0, 3, 0, 0, 5});
  const ModelPtr before =
      net.finish(net.denseBy(net.input(f32({1, 6})), net.constant(matrix, "w")));
  PassSettings settings{.arguments = {{"sparsify_tensor", "w"}, {"sparsify_block_size", "2,2"}}};
  const Model after = applyNamed(*before, "sparsify_tensor", settings).model;
  const Tensor& sparse = *std::ranges::find(after.graphs[0].tensors, "w", &Tensor::name);
  EXPECT_THAT(sparse.sparsity->levels[1].segments.values, testing::ElementsAre(0, 2));
  EXPECT_THAT(sparse.sparsity->levels[1].indices.values, testing::ElementsAre(1, 2));
  EXPECT_TRUE(computeTheSame(*before, after));

  settings.arguments["sparsify_block_size"] = "2,4";
  EXPECT_EQ(errorOf([&] { applyNamed(*before, "sparsify_tensor", settings); }),
            "sparsify_tensor: blocks of 4 do not fit axis 1");
}

TEST(Catalogue, AFixedBatchReachesEveryTensor) {
  Model before = *modelOf(NET(n.op(Op::Relu, {n.conv(x, 2)})));
  for (Tensor& tensor : before.graphs[0].tensors) {
    if (!tensor.data) tensor.signature = joinShapes({-1}, subShape(tensor.type.shape, 1, 4));
  }
  const Model after = applyNamed(before, "dynamic_batch_to_single_batch").model;
  EXPECT_TRUE(std::ranges::none_of(after.graphs[0].tensors, &Tensor::hasUnknownDimension));
  EXPECT_TRUE(computeTheSame(before, after));
}

TEST(Catalogue, PortsBecomeNhwcAndKeepTheirNames) {
  const ModelPtr nchw = modelOf(NET(n.op(Op::Relu, {toNchw(n, n.conv(toNhwc(n, x), 2))}, {}, "y")));
  const PassSettings ports{
      .arguments = {{"nchw_to_nhwc_input_shape", ""}, {"nchw_to_nhwc_output_shape", ""}}};
  const Model after = applyNamed(*nchw, "convert_nchw_to_nhwc", ports).model;
  Net nhwc;
  EXPECT_TRUE(computeTheSame(
      *nhwc.finish(nhwc.op(Op::Relu, {nhwc.conv(nhwc.input(f32({1, 5, 3, 4})), 2)})), after));
  EXPECT_EQ(operatorsOf(after), "CONV_2D RELU");
  EXPECT_EQ(tensorLabel(after.graphs[0], after.graphs[0].inputs[0]), "t0");
  EXPECT_EQ(tensorLabel(after.graphs[0], after.graphs[0].outputs[0]), "y");
}

}  // namespace
}  // namespace cs::test
