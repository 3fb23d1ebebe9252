#include "core/run/planned_run.h"

#include <gmock/gmock.h>

#include "core/run/runner.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

bool suitsAPlan(const ModelPtr& model, const std::vector<Value>& inputs) {
  Program program(model);
  Interpreter(program).run(0, inputs);
  return PlannedRun::suits(program, 0);
}

/// The numbers of the first output of each run, read only once all have ended.
std::vector<Numbers> runEach(const ModelPtr& model,
                             const std::vector<std::vector<Value>>& records) {
  Runner runner = Runner(model, 0, {}).stateful();
  std::vector<Value> outputs;
  for (const std::vector<Value>& inputs : records) outputs.push_back(runner.run(inputs)[0]);
  std::vector<Numbers> numbers;
  for (const Value& output : outputs) numbers.push_back(numbersOf(output));
  return numbers;
}

TEST(PlannedRun, LeavesLoopsToTheInterpreter) {
  EXPECT_FALSE(suitsAPlan(makeLoop(9), {floats({}, {1})}));
  EXPECT_TRUE(suitsAPlan(makeFloatChain(), {floats({2}, {1, 4})}));
  EXPECT_TRUE(suitsAPlan(makeAccumulator(), {floats({1, 1}, {1})}));
}

TEST(PlannedRun, WritesOverNoOutputThatIsStillHeldNorWhatItViews) {
  ModelBuilder b;
  const TensorId negated = b.op(Op::Neg, {b.input(f32({1}))});
  b.output(b.op(Op::Reshape, {negated, b.constant(list({1, 1}))}));
  b.output(negated);
  const auto x = [](float number) { return std::vector{floats({1}, {number})}; };
  EXPECT_THAT(runEach(b.build(), {x(1), x(2), x(3), x(4)}),
              ElementsAre(Numbers{-1}, Numbers{-2}, Numbers{-3}, Numbers{-4}));
}

TEST(PlannedRun, NoticesComputedWeightsAndBiasesThatChangeInPlace) {
  ModelBuilder b;
  const TensorId weights = b.op(Op::Neg, {b.input(f32({1, 1}))});
  const TensorId bias = b.op(Op::Neg, {b.input(f32({1}))});
  b.output(b.op(Op::FullyConnected, {b.constant(floats({1, 1}, {10})), weights, bias}));
  const auto x = [](float number) {
    return std::vector{floats({1, 1}, {number}), floats({1}, {number})};
  };
  EXPECT_THAT(runEach(b.build(), {x(1), x(2), x(3), x(4), x(5)}),
              ElementsAre(Numbers{-11}, Numbers{-22}, Numbers{-33}, Numbers{-44}, Numbers{-55}));
}

TEST(PlannedRun, FollowsInputsWhoseShapeChanges) {
  ModelBuilder b;
  b.output(b.op(Op::Abs, {b.op(Op::Neg, {b.input(f32({1}))})}));
  EXPECT_THAT(
      runEach(
          b.build(),
          {{floats({1}, {1})}, {floats({1}, {2})}, {floats({3}, {3, 4, 5})}, {floats({1}, {6})}}),
      ElementsAre(Numbers{1}, Numbers{2}, Numbers{3, 4, 5}, Numbers{6}));
}

TEST(PlannedRun, NamesTheOperatorThatFailsAndRunsAgainAfterwards) {
  ModelBuilder b;
  const TensorId index = b.op(Op::Neg, {b.input({DType::Int32, {1}})});
  b.output(b.op(Op::Gather, {b.constant(floats({2}, {7, 8})), index}));
  Runner runner(b.build(), 0, {});
  const auto run = [&](int32_t at) { return numbersOf(runner.run({list({-at})})[0]); };
  EXPECT_EQ(run(0), Numbers{7});
  EXPECT_EQ(run(1), Numbers{8});
  EXPECT_THAT(errorOf([&] { run(2); }), HasSubstr("operator 1 (GATHER)"));
  EXPECT_EQ(runner.stoppedAt(), (NodeRef{0, 1}));
  EXPECT_EQ(run(0), Numbers{7});
}

TEST(PlannedRun, GivesTheBitsOfAWatchedRunForEveryOperator) {
  for (const OperatorCase& each : joined(
           {elementwiseCases(), languageCases(), movementCases(), networkCases(), signalCases()})) {
    if (each.inputs.empty() || !each.inputs[0]) continue;
    const auto model = std::make_shared<Model>(*each.model());
    Graph& graph = model->graphs[0];
    graph.inputs = {graph.nodes[0].inputs[0]};
    Runner planned = Runner(model, 0, {}).stateful();
    Runner watched = Runner(model, 0, {}).stateful();
    Observer observer;
    const Value zeros = Value::zeros(each.inputs[0].type());
    for (const Value& input : {each.inputs[0], each.inputs[0], zeros, each.inputs[0], zeros}) {
      std::vector<Value> ours;
      std::vector<Value> theirs;
      EXPECT_EQ(errorOf([&] { ours = planned.run({input}); }),
                errorOf([&] { theirs = watched.run({input}, {&observer}); }));
      EXPECT_TRUE(std::ranges::equal(ours, theirs, identical)) << nodeLabel(*model, {0, 0});
    }
  }
}

}  // namespace
}  // namespace cs::test
