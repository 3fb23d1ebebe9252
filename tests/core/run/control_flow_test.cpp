#include <gmock/gmock.h>

#include "core/inputs/entry_point.h"
#include "core/run/interpreter.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value scalar(float number) { return floats({}, {number}); }

/// A subgraph that gives `code` of its one input and a constant.
int32_t addStep(ModelBuilder& b, Op code, float number) {
  const int32_t graph = b.addGraph();
  b.output(b.op(code, {b.input(f32({})), b.constant(scalar(number))}));
  b.selectGraph(0);
  return graph;
}

/// The first number of the first output, for each of the runs of one interpreter.
Numbers resultsOf(const ModelPtr& model, const std::vector<std::vector<Value>>& runs) {
  Program program(model);
  Interpreter interpreter(program);
  Numbers results;
  for (const std::vector<Value>& inputs : runs)
    results.push_back(numbersOf(interpreter.run(0, inputs)[0])[0]);
  return results;
}

TEST(ControlFlow, IfTakesOneBranch) {
  ModelBuilder b;
  const Options branches = Options::of(IfOptions{addStep(b, Op::Add, 1), addStep(b, Op::Mul, 10)});
  b.output(b.op(Op::If, {b.input({DType::Bool}), b.input(f32({}))}, branches, f32({})));
  EXPECT_THAT(resultsOf(b.build(), {{bools({}, {1}), scalar(3)}, {bools({}, {0}), scalar(3)}}),
              ElementsAre(4, 30));
}

TEST(ControlFlow, WhileRunsUntilItsConditionFailsOrTheStepsRunOut) {
  ModelBuilder b;
  const Options loop = Options::of(WhileOptions{addStep(b, Op::Less, 100), addStep(b, Op::Mul, 2)});
  b.output(b.op(Op::While, {b.input(f32({}))}, loop, f32({})));
  EXPECT_THAT(resultsOf(b.build(), {{scalar(3)}, {scalar(500)}}), ElementsAre(192, 500));
  EXPECT_THAT(errorOf([&] { runModel(b.build(), {scalar(0)}, {.stepLimit = 50}); }),
              HasSubstr("limit of 50 steps"));
}

TEST(ControlFlow, ShapesMayGrowInALoop) {
  ModelBuilder b;
  const int32_t condition = b.addGraph();
  b.output(b.op(Op::Less, {b.op(Op::Shape, {b.input(f32({1}))}), b.constant(list({5}))}));
  const int32_t body = b.addGraph();
  const TensorId x = b.input(f32({1}));
  b.output(b.op(Op::Concatenation, {x, x}));
  b.selectGraph(0);
  b.output(
      b.op(Op::While, {b.input(f32({1}))}, Options::of(WhileOptions{condition, body}), f32({1})));
  EXPECT_EQ(numbersOf(runModel(b.build(), {floats({1}, {7})})[0]), Numbers(8, 7));
}

TEST(ControlFlow, ACompositeRunsItsDecompositionButNotWithoutEnd) {
  ModelBuilder b;
  const auto calling = [](int32_t graph) {
    return Options::of(StableHLOCompositeOptions{.decompositionSubgraphIndex = graph});
  };
  b.output(
      b.op(Op::StablehloComposite, {b.input(f32({}))}, calling(addStep(b, Op::Sub, 1)), f32({})));
  EXPECT_THAT(resultsOf(b.build(), {{scalar(3)}}), ElementsAre(2));
  b.graph().nodes[0].options = calling(0);
  EXPECT_THAT(errorOf([&] { runModel(b.build(), {scalar(3)}); }),
              HasSubstr("nested deeper than the limit"));
}

TensorId addHandle(ModelBuilder& b) {
  return b.op(Op::VarHandle, {}, Options::of(VarHandleOptions{"", "total"}));
}

TEST(State, AVariableIsInitializedOnceAndLastsAcrossRuns) {
  ModelBuilder b;
  const int32_t init = b.addGraph();
  b.add({.code = Op::AssignVariable, .inputs = {addHandle(b), b.constant(scalar(100))}});
  b.selectGraph(0);
  b.add({.code = Op::CallOnce, .options = Options::of(CallOnceOptions{init})});
  const TensorId handle = addHandle(b);
  const TensorId sum = b.op(Op::Add, {b.op(Op::ReadVariable, {handle}), b.input(f32({}))});
  b.add({.code = Op::AssignVariable, .inputs = {handle, sum}});
  b.output(sum);
  EXPECT_THAT(resultsOf(b.build(), {{scalar(1)}, {scalar(2)}}), ElementsAre(101, 103));

  b.graph().nodes.erase(b.graph().nodes.begin());
  EXPECT_EQ(errorOf([&] { runModel(b.build(), {scalar(1)}); }),
            "operator 1 (READ_VARIABLE): the variable is read before it is assigned");
}

TEST(State, ATableIsFilledAndSearched) {
  ModelBuilder b;
  const TensorId table = b.op(Op::Hashtable, {}, Options::of(HashtableOptions{4}));
  b.add({.code = Op::HashtableImport,
         .inputs = {table, b.constant(strings({2}, {"a", "b"})), b.constant(list({1, 2}))}});
  b.output(b.op(Op::HashtableFind, {table, b.input({DType::String, {2}}), b.constant(list({-1}))}));
  b.output(b.op(Op::HashtableSize, {table}));
  const std::vector<Value> results = runModel(b.build(), {strings({2}, {"b", "z"})});
  EXPECT_THAT(numbersOf(results[0]), ElementsAre(2, -1));
  EXPECT_THAT(numbersOf(results[1]), ElementsAre(2));
}

TEST(State, ARecurrentStateLastsAcrossRunsOfOneInterpreter) {
  ModelBuilder b;
  const Value one = floats({1, 1}, {1});
  b.output(b.op(Op::Rnn, {b.input(f32({1, 1})), b.constant(one), b.constant(floats({1, 1}, {2})),
                          b.constant(floats({1}, {0})), b.variable(f32({1, 1}))}));
  EXPECT_THAT(resultsOf(b.build(), {{one}, {one}, {one}}), ElementsAre(1, 3, 7));
}

TEST(Signatures, LeadToTheirSubgraph) {
  ModelBuilder b;
  b.model().signatures = {{"triple", addStep(b, Op::Mul, 3), {{"x", 0}}, {{"y", 2}}}};
  Program program(b.build());
  EXPECT_THAT(
      numbersOf(Interpreter(program).run(entryPoint(b.model(), "triple").graph, {scalar(2)})[0]),
      ElementsAre(6));
  EXPECT_THAT(errorOf([&] { entryPoint(b.model(), "other"); }), HasSubstr("the model has triple"));
}

TEST(Kernels, FollowOperandsThatChangeBetweenRuns) {
  // The bias is stored in the file, and a graph input too.
  ModelBuilder b;
  const TensorId bias = b.constant(floats({1}, {0}));
  b.output(b.op(Op::FullyConnected, {b.constant(floats({1, 1}, {2})), b.input(f32({1, 1})), bias}));
  b.graph().inputs.push_back(bias);
  EXPECT_THAT(resultsOf(b.build(), {{floats({1, 1}, {3}), floats({1}, {1})},
                                    {floats({1, 1}, {4}), floats({1}, {2})}}),
              ElementsAre(7, 10));
}

TEST(Kernels, SayWhenTheyWentThroughFloat) {
  ModelBuilder b;
  const TensorType type = quantized(DType::Int8, {1}, 0.5);
  b.output(b.op(Op::Sin, {b.op(Op::Relu, {b.input(type)})}));
  Program program(b.build());
  Interpreter interpreter(program);
  interpreter.run(0, {noise(type, 1)});
  EXPECT_FALSE(interpreter.ranThroughFloat({0, 0}));
  EXPECT_TRUE(interpreter.ranThroughFloat({0, 1}));
}

TEST(ControlFlow, RefusesTheOptionsOfAnotherOperator) {
  ModelBuilder b;
  const Options loop = Options::of(WhileOptions{addStep(b, Op::Add, 1), addStep(b, Op::Mul, 10)});
  b.output(b.op(Op::If, {b.input({DType::Bool}), b.input(f32({}))}, loop, f32({})));
  EXPECT_THAT(errorOf([&] { runModel(b.build(), {bools({}, {1}), scalar(3)}); }),
              HasSubstr("its options do not name its subgraphs"));
}

}  // namespace
}  // namespace cs::test
