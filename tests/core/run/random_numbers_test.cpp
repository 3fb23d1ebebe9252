#include "core/passes/optimize.h"
#include "core/run/interpreter.h"
#include "core/run/replay.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

const RandomOptions kSeeds{7, -3};
// What TFLite 2.19 gives for these seeds in its first two runs.
Numbers firstRun() { return {0.49675333, 0.25606585, 0.46371996, 0.68798113, 0.76900232}; }
Numbers secondRun() { return {0.07902157, 0.33810210, 0.59636021, 0.80413496, 0.31210411}; }

auto isNear(const Numbers& numbers) { return Pointwise(DoubleNear(1e-7), numbers); }

ModelPtr twoDraws(const RandomOptions& seeds) {
  Net net(Format::Tflite);
  const TensorId shape = net.integers({5});
  net.output(net.op(Op::Neg, {net.op(Op::RandomUniform, {shape}, Options::of(seeds))}));
  return net.finish(net.op(Op::RandomUniform, {shape}, Options::of(seeds)));
}

TEST(RandomNumbers, GoOnFromRunToRunAsInTflite) {
  Net net(Format::Tflite);
  const Options seeds = Options::of(kSeeds);
  const TensorId logits = net.constant(floats({2, 3}, {0, 1, 2, 1, -INFINITY, 1}));
  net.output(net.op(Op::RandomUniform, {net.integers({5})}, seeds));
  Program program(net.finish(net.op(Op::Multinomial, {logits, net.integers({5})}, seeds)));
  Interpreter interpreter(program);
  EXPECT_THAT(numbersOf(interpreter.run(0, {})[0]), isNear(firstRun()));
  const std::vector<Value> second = interpreter.run(0, {});
  EXPECT_THAT(numbersOf(second[0]), isNear(secondRun()));
  EXPECT_THAT(numbersOf(second[1]), ElementsAre(1, 2, 2, 2, 1, 2, 2, 2, 0, 0));
}

TEST(RandomNumbers, GoOnInsideALoopAndStartOverWithItAsInTflite) {
  Net net(Format::Tflite);
  const int32_t condition = net.addGraph();
  net.output(net.op(Op::Less, {net.input(f32({})), net.number(2)}));
  net.input(f32({5}));
  const int32_t body = net.addGraph();
  net.output(net.plus(net.input(f32({})), net.number(1)));
  net.input(f32({5}));
  net.output(net.op(Op::RandomUniform, {net.integers({5})}, Options::of(kSeeds)));
  net.selectGraph(0);
  const TensorId last = net.tensor(f32({5}));
  net.add({.code = Op::While,
           .inputs = {net.number(0), net.weights({5})},
           .outputs = {net.tensor(f32({})), last},
           .options = Options::of(WhileOptions{condition, body})});
  Program program(net.finish(last));
  Interpreter interpreter(program);
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(numbersOf(interpreter.run(0, {})[0]), isNear(secondRun()));
}

TEST(RandomNumbers, WithoutSeedsDifferBetweenOperatorsAndCanBeRepeated) {
  const std::vector<Value> results = runModel(twoDraws({}), {});
  EXPECT_NE(-numbersOf(results[0])[0], numbersOf(results[1])[0]);
  EXPECT_TRUE(identical(runModel(twoDraws({}), {})[1], results[1]));
}

TEST(RandomNumbers, AreTheSameWhenAStepIsTakenAgain) {
  struct FailsOnce : Observer {
    void afterOperator(const OperatorEvent& event) override {
      require(event.node.node != 2 || std::exchange(hasFailed, true), "a hook fails");
    }
    bool hasFailed = false;
  } hook;
  Program program(twoDraws(kSeeds));
  Replay replay(program, Interpreter(program), 0, {}, 0);
  replay.setObserver(&hook);
  const auto finish = [&] {
    while (!replay.interpreter().isFinished()) replay.step();
    return numbersOf(replay.interpreter().outputs()[1]);
  };
  EXPECT_THAT(errorOf([&] { finish(); }), testing::HasSubstr("a hook fails"));
  EXPECT_THAT(finish(), isNear(firstRun()));
  replay.rewind(0);
  EXPECT_THAT(finish(), isNear(firstRun()));
}

TEST(RandomNumbers, AreNeitherFoldedNorMerged) {
  const ModelPtr model = twoDraws(kSeeds);
  EXPECT_EQ(operatorsOf(simplify(*model).model), "RANDOM_UNIFORM NEG RANDOM_UNIFORM");
}

}  // namespace
}  // namespace cs::test
