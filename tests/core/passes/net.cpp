#include "tests/core/passes/net.h"

#include <cmath>
#include <sstream>

#include "core/analysis/model_facts.h"
#include "core/base/text.h"
#include "core/ir/convert.h"
#include "tests/support/run_model.h"

namespace cs::test {

TensorId Net::weights(const Shape& shape) { return constant(noise(f32(shape), ++seed_)); }

TensorId Net::arithmetic(Op code, T a, T b, Activation activation) {
  const Options options = code == Op::Add   ? Options::of(AddOptions{activation})
                          : code == Op::Sub ? Options::of(SubOptions{activation})
                          : code == Op::Mul ? Options::of(MulOptions{activation})
                                            : Options::of(DivOptions{activation});
  return op(code, {a, b}, options);
}

TensorId Net::custom(const std::string& code, std::vector<T> inputs, TensorType result,
                     std::string options) {
  const T output = op(Op::Custom, std::move(inputs), {}, std::move(result));
  graph().nodes.back().customCode = code;
  graph().nodes.back().customOptions = std::move(options);
  return output;
}

TensorId Net::conv(T x, int64_t channels) {
  return op(Op::Conv2D, {x, weights({channels, 2, 3, shapeOf(x)[3]}), weights({channels})},
            Options::of(Conv2DOptions{.strideW = 1, .strideH = 1}));
}

TensorId Net::depthwise(T x) {
  return op(Op::DepthwiseConv2D, {x, weights({1, 2, 3, shapeOf(x)[3]}), weights({shapeOf(x)[3]})},
            Options::of(DepthwiseConv2DOptions{.strideW = 1, .strideH = 1, .depthMultiplier = 1}));
}

TensorId Net::transposedConv(T x, int64_t channels, Activation activation) {
  const Shape in = shapeOf(x);
  return op(Op::TransposeConv,
            {integers({in[0], 2 * in[1] + 2, 2 * in[2] + 2, channels}),
             weights({channels, 4, 4, in[3]}), x},
            Options::of(TransposeConvOptions{Padding::Valid, 2, 2, activation}));
}

TensorId Net::denseBy(T x, T matrix, T bias) {
  return op(Op::FullyConnected, {x, matrix, bias},
            Options::of(FullyConnectedOptions{.keepNumDims = true}));
}

TensorId Net::maxPool(T x, int32_t size) {
  return op(Op::MaxPool2D, {x}, Options::of(Pool2DOptions{Padding::Valid, 1, 1, size, size}));
}

TensorId Net::mean(T x, const Ints& axes, bool keepsAxes) {
  return op(Op::Mean, {x, integers(axes)}, Options::of(ReducerOptions{keepsAxes}));
}

ModelPtr Net::finish(T result) {
  output(result);
  return build();
}

std::string operatorsOf(const Model& model) {
  std::vector<std::string> names;
  for (const Node& node : model.graphs[0].nodes) names.push_back(operatorName(node));
  return join(names, " ");
}

PassResult applyNamed(const Model& model, const std::string& names, const PassSettings& settings) {
  Passes passes;
  std::istringstream words(names);
  for (std::string name; words >> name;) passes.push_back(&findPass(name));
  return applyPasses(model, passes, {}, settings);
}

std::vector<Value> seededInputs(const Model& model) {
  std::vector<Value> inputs;
  for (const TensorId id : model.graphs[0].inputs)
    inputs.push_back(noise(model.graphs[0].tensors[id].type, inputs.size()));
  return inputs;
}

testing::AssertionResult computeTheSame(const Model& before, const Model& after) {
  std::vector<std::vector<Value>> outputs;
  for (const Model* model : {&before, &after}) {
    const ModelFacts facts(std::make_shared<Model>(*model));
    if (!facts.problems().empty())
      return testing::AssertionFailure() << facts.problems()[0].message(facts.model());
    outputs.push_back(runModel(facts.sharedModel(), seededInputs(before)));
  }
  for (size_t i = 0; i < outputs[0].size(); ++i) {
    const Value& wanted = outputs[0][i];
    const Value& got = outputs[1].at(i);
    const Shape& declared = after.graphs[0].tensors[after.graphs[0].outputs[i]].type.shape;
    if (formatType(got.type()) != formatType(wanted.type()) || declared != wanted.shape())
      return testing::AssertionFailure() << "output " << i << " is " << formatType(got.type());
    double largest = 1;
    for (int64_t k = 0; k < wanted.count(); ++k)
      largest = std::max(largest, std::abs(realAt(wanted, k)));
    for (int64_t k = 0; k < wanted.count(); ++k) {
      if (!(std::abs(realAt(got, k) - realAt(wanted, k)) <= 1e-4 * largest))
        return testing::AssertionFailure()
               << "output " << i << " has " << realAt(got, k) << " for " << realAt(wanted, k);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace cs::test
