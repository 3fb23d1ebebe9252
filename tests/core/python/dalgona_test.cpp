#include <gmock/gmock.h>

#include "core/python/hooks.h"
#include "core/run/interpreter.h"
#include "tests/support/model_builder.h"
#include "tests/support/temp_folder.h"

// The arguments of dalgona's hooks, for operators and types that the examples lack.

namespace cs::test {
namespace {

/// What a script with these hooks prints for a run on zeros: a line for each call, with `show`, an
/// expression in `t`, standing for each tensor.
std::string callsOf(const ModelBuilder& builder, const std::string& hooks,
                    const std::string& show = "t['name']") {
  const std::string script = fmt::format(R"(
def show(t):
    if isinstance(t, list):
        return "[" + ", ".join(map(show, t)) + "]"
    return str({} if isinstance(t, dict) and "data" in t else t)
class Probe:
    def __init__(self):
        for hook in "{}".split():
            setattr(self, hook, lambda *arguments: print(*map(show, arguments)))
)",
                                         show, hooks);
  std::string printed;
  const TempFolder folder;
  const auto observer = loadHooks(folder.write("Probe.py", script), {},
                                  [&](const std::string& text) { printed += text; });
  Program program(builder.build());
  const Graph& graph = program.model().graphs[0];
  std::vector<Value> inputs;
  for (const TensorId id : graph.inputs) inputs.push_back(Value::zeros(graph.tensors[id].type));
  Interpreter interpreter(program);
  interpreter.setObservers({observer.get()});
  interpreter.run(0, inputs);
  return printed;
}

class Dalgona : public testing::Test {
 protected:
  TensorId named(const char* name, Shape shape) {
    return b_.constant(ramp(std::move(shape)), name);
  }

  ModelBuilder b_{Format::Circle};
  TensorId x_ = b_.input(f32({1, 4, 4, 2}), "x");
};

TEST_F(Dalgona, ConvolutionsGetTheirOptionsAndNoneForAMissingBias) {
  b_.op(Op::Conv2D, {x_, named("w", {3, 1, 1, 2}), kNoTensor},
        Options::of(Conv2DOptions{.padding = Padding::Valid,
                                  .strideW = 1,
                                  .strideH = 2,
                                  .fusedActivationFunction = Activation::Relu6,
                                  .dilationWFactor = 3}),
        "conv");
  b_.op(Op::DepthwiseConv2D, {x_, named("d", {1, 1, 1, 4}), named("b", {4})},
        Options::of(DepthwiseConv2DOptions{.strideW = 1, .strideH = 1, .depthMultiplier = 2}),
        "dw");
  b_.op(Op::TransposeConv, {b_.constant(list({1, 8, 4, 1}), "size"), named("t", {1, 1, 1, 2}), x_},
        Options::of(TransposeConvOptions{.strideW = 1, .strideH = 2}), "up");
  EXPECT_EQ(callsOf(b_, "Conv2DPre DepthwiseConv2DPost TransposeConvPre TransposeConvPost"),
            "conv x w None VALID {'w': 1, 'h': 2} {'w': 3, 'h': 1} relu6\n"
            "dw x d b SAME {'w': 1, 'h': 1} 2 {'w': 1, 'h': 1} dw none\n"
            "up x t size None SAME {'w': 1, 'h': 2}\n"
            "up x t size None SAME {'w': 1, 'h': 2} up\n");
}

TEST_F(Dalgona, TheOtherSpecificHooksGetTheirs) {
  b_.op(Op::FullyConnected, {x_, named("w", {1, 32}), kNoTensor}, {}, "fc");
  b_.op(Op::InstanceNorm, {x_, named("gamma", {2}), named("beta", {2})},
        Options::of(InstanceNormOptions{.epsilon = 0.5}), "norm");
  b_.add({.code = Op::Split,
          .inputs = {b_.constant(ints({}, {3}), "axis"), x_},
          .outputs = {b_.tensor(f32({1, 4, 4, 1}), "left"), b_.tensor(f32({1, 4, 4, 1}), "right")},
          .options = Options::of(SplitOptions{.numSplits = 2})});
  EXPECT_EQ(callsOf(b_, "FullyConnectedPost InstanceNormPost SplitPre SplitPost"),
            "fc x w None fc none\nnorm x gamma beta 0.5 norm none\n"
            "left axis x 2\nleft axis x 2 [left, right]\n");
}

TEST_F(Dalgona, DefaultHooksGetOnesNamesAndOperands) {
  b_.op(Op::FullyConnected, {x_, named("w", {1, 32}), kNoTensor}, {}, "a");
  b_.op(Op::Prelu, {x_, x_}, {}, "b");
  b_.op(Op::L2Normalization, {x_}, {}, "c");
  b_.op(Op::Reshape, {x_}, Options::of(ReshapeOptions{.newShape = {32}}), "d");
  EXPECT_EQ(callsOf(b_, "DefaultOpPre"),
            "a FullyConnected [x, w]\nb PRelu [x, x]\nc L2Normalize [x]\n"
            "d Reshape [x, Reshape/shape]\n");
}

TEST(DalgonaTensors, EveryTypeHasAnArray) {
  ModelBuilder b;
  for (const DType dtype : {DType::Int8, DType::Bool, DType::Float16, DType::Int4, DType::String})
    b.input({dtype, {1}});
  b.input(f32({}));
  b.input(f32({0, 2}));
  EXPECT_EQ(callsOf(b, "StartNetworkExecution", "repr(t['data'])"),
            "[array([0], dtype=int8), array([False]), array([0.], dtype=float16), "
            "array([0], dtype=int8), array([b''], dtype='|S1'), array(0., dtype=float32), None]\n");
}

}  // namespace
}  // namespace cs::test
