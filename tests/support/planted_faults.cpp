#include "tests/support/planted_faults.h"

#include "core/inputs/inputs.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

constexpr float kWeightScale = 0.4F / 127;
constexpr float kStep = 0.01F;

}  // namespace

ModelPtr chain(bool isInt8, const std::string& prefix, Plant plant, int at) {
  ModelBuilder b;
  TensorId x = b.input(f32(image()), prefix + "in");
  if (isInt8) x = b.op(Op::Quantize, {x}, {}, quantized(DType::Int8, image(), kStep), prefix + "q");
  for (int layer = 0; layer < kLayers; ++layer) {
    const Plant here = layer == at ? plant : Plant::Nothing;
    const Value stored = noise(quantized(DType::Int8, {6, 1, 1, 6}, kWeightScale * 1.5F),
                               here == Plant::Weights ? 99 : layer);
    const float biasScale = b.graph().tensors[x].type.scale() * stored.type().scale();
    const Value reals = floats({6}, {0.3F, 0.1F, 0.2F, 0.4F, 0.1F, 0.3F});
    const Value bias = quantize(
        reals, quantized(DType::Int32, {6}, biasScale * (here == Plant::BiasScale ? 4.0F : 1.0F)));
    const float step = here == Plant::Clipping      ? kStep / 16
                       : here == Plant::CoarseScale ? 2
                                                    : kStep;
    const Activation activation = here == Plant::Activation ? Activation::None : Activation::Relu;
    x = b.op(
        Op::Conv2D,
        {x, b.constant(isInt8 ? stored : dequantize(stored)), b.constant(isInt8 ? bias : reals)},
        Options::of(
            Conv2DOptions{.strideW = 1, .strideH = 1, .fusedActivationFunction = activation}),
        isInt8 ? quantized(DType::Int8, image(), step, -128) : f32(image()),
        prefix + std::to_string(layer));
  }
  b.output(x);
  return b.build();
}

ModelPtr detector(bool isInt8) {
  ModelBuilder b;
  const TensorId x = b.input(f32({16, 4}), "x");
  std::vector<TensorId> parts{b.op(Op::Mul, {x, b.constant(floats({}, {300}))}, {}, "boxes"),
                              b.op(Op::Logistic, {x}, {}, "scores")};
  const auto int8 = [](const Shape& shape, float scale) {
    return quantized(DType::Int8, shape, scale);
  };
  if (isInt8) {
    parts[1] = b.op(Op::Quantize, {parts[1]}, {}, int8({16, 4}, kStep));
    for (TensorId& part : parts) part = b.op(Op::Quantize, {part}, {}, int8({16, 4}, 2.5F));
  }
  b.output(b.op(Op::Concatenation, parts, Options::of(ConcatenationOptions{.axis = 1}),
                isInt8 ? int8({16, 8}, 2.5F) : f32({16, 8}), "=result"));
  return b.build();
}

Reference dumpOf(const ModelPtr& model, bool keepsNames, Rounding rounding) {
  Runner runner(model, 0, {.options = {.rounding = rounding}});
  const Trace trace = traceRun(runner, InputSet(model, entryPoint(*model), {}).read(0).values);
  Reference dump{"dump"};
  for (const Node& node : model->graphs[0].nodes) {
    const Value& value = trace[node.output()];
    const Value plain({value.dtype(), value.shape()}, value.bytes());
    ModelBuilder b;
    b.output(b.op(Op::Transpose, {b.constant(plain), b.constant(list({0, 3, 1, 2}))}));
    dump.tensors.push_back(
        keepsNames ? ReferenceTensor{model->graphs[0].tensors[node.output()].name, plain}
                   : ReferenceTensor{"", runModel(b.build(), {})[0]});
  }
  return dump;
}

Reference dumpOf(const ModelPtr& model, const Value& input) {
  Runner runner(model, 0, {});
  const Trace trace = traceRun(runner, {input});
  Reference dump{"dump"};
  for (const Node& node : model->graphs[0].nodes) {
    const Value& value = trace[node.output()];
    dump.tensors.push_back({model->graphs[0].tensors[node.output()].name,
                            {{value.dtype(), value.shape()}, value.bytes()}});
  }
  return dump;
}

Comparison against(const ModelPtr& model, const ModelPtr& reference,
                   const CompareRequest& request) {
  return compare(model, referenceTo(reference, "reference"), {}, request);
}

}  // namespace cs::test
