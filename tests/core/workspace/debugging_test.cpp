#include <gmock/gmock.h>

#include "core/inputs/inputs.h"
#include "core/passes/optimize.h"
#include "core/run/interpreter.h"
#include "core/run/recorder.h"
#include "core/workspace/session.h"
#include "tests/core/property.h"
#include "tests/support/find_tensor.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Goal::Kind;
using Condition = Breakpoint::Condition;
using Phase = RunStatus::Phase;

class Debugging : public testing::Test {
 protected:
  void open(const ModelPtr& model, const Value& input) {
    session.open(model);
    session.setInputValues({input});
  }
  const RunStatus& go(const Goal& goal = {}) {
    session.resume(goal);
    session.advance();
    return session.state().run;
  }
  const RunStatus& seek(int64_t position) {
    return go({.kind = Kind::Position, .position = position});
  }
  TensorRef tensor(const std::string& name) const {
    return findTensor(session.facts().model(), name);
  }
  Numbers valueOf(const std::string& name) {
    const Value value = session.value(tensor(name));
    return value ? numbersOf(value) : Numbers();
  }
  void edit(const std::string& name, const Value& value) {
    session.replaceValue(tensor(name), value);
    session.advance();
  }

  Session session;
};

/// The last value of every computed tensor after each step of a plain run.
std::vector<Recorder> recordEveryStep(const ModelPtr& model, const std::vector<Value>& inputs) {
  Program program(model);
  Interpreter interpreter(program);
  Recorder recorder(*model);
  interpreter.setObservers({&recorder});
  interpreter.start(0, inputs);
  std::vector<Recorder> steps{recorder};
  while (!interpreter.isFinished()) {
    interpreter.step();
    steps.push_back(recorder);
  }
  return steps;
}

TEST_F(Debugging, AnyStepsUnderAnyBudgetGiveTheBitsOfAPlainRun) {
  // The long loop takes 600 steps, past the first checkpoint.
  const std::vector<ModelPtr> models = {makeTransformer(2), makeLoop(100), makeAccumulator(),
                                        makeLoop(3e38F)};
  forAll(60, [&] {
    const ModelPtr& model = models[pick(0, 3)];
    session.open(model);
    if (model->graphs.size() == 3) session.setInputValues({floats({}, {-0.9999999F})});
    const std::vector<Recorder> expected = recordEveryStep(model, session.state().inputs.values);
    for (int64_t moves = pick(1, 25); moves > 0; --moves) {
      if (pick(0, 3) == 0)
        session.setHistoryBudget(pickFrom<int64_t>({0, 300, 2000, 20'000, 1 << 30}));
      const int64_t position =
          pickBool() ? session.state().run.position - 1 : pick(0, std::ssize(expected));
      const RunStatus& run = go({pickFrom({Kind::StepInto, Kind::StepOver, Kind::StepOut,
                                           Kind::Position, Kind::Position}),
                                 {},
                                 position});
      require(run.historyBytes <= session.state().historyBudget, "over budget");
      for (int64_t looks = 0; looks < 4; ++looks) {
        const auto graph = static_cast<int32_t>(pick(0, std::ssize(model->graphs) - 1));
        const std::vector<Node>& nodes = model->graphs[graph].nodes;
        const TensorRef looked{graph, nodes[pick(0, std::ssize(nodes) - 1)].output()};
        if (looked.tensor == kNoTensor) continue;
        const Value value = session.value(looked);
        const Value& wanted = expected[run.position][looked];
        require(value ? wanted && identical(value, wanted) : !wanted,
                "tensor {} differs after step {}", looked.tensor, run.position);
      }
    }
    require(seek(INT64_MAX).position + 1 == std::ssize(expected), "the run has another length");
    for (const TensorId output : model->graphs[0].outputs)
      require(identical(session.value({0, output}), expected.back()[{0, output}]),
              "the result differs");
  });
}

TEST_F(Debugging, StepsIntoOverAndOutOfALoop) {
  open(makeLoop(10), floats({}, {2}));
  EXPECT_EQ(go({Kind::StepOver}).current(), (NodeRef{0, 1}));
  EXPECT_EQ(go({Kind::StepInto}).stack.back().role, "cond");
  EXPECT_EQ(go({Kind::Operator, {2, 1}}).stack.back().iteration, 0);
  EXPECT_THAT(valueOf("doubled"), ElementsAre(6));
  EXPECT_EQ(go({Kind::Operator, {2, 1}}).stack.back().iteration, 1);
  EXPECT_THAT(valueOf("carried"), ElementsAre(6));
  EXPECT_EQ(go({Kind::StepOut}).current(), (NodeRef{0, 2}));
  EXPECT_THAT(valueOf("looped"), ElementsAre(12));
  seek(1);
  EXPECT_TRUE(valueOf("looped").empty());
  EXPECT_EQ(go({Kind::StepOver}).current(), (NodeRef{0, 2}));
  EXPECT_EQ(go({Kind::StepOver}).phase, Phase::Finished);
}

TEST_F(Debugging, GoingBackRestoresStateAndANextRunKeepsIt) {
  open(makeAccumulator(), floats({1, 1}, {3}));
  const int64_t end = go().position;
  EXPECT_THAT(valueOf("state"), ElementsAre(3));
  seek(end - 4);
  EXPECT_THAT(valueOf("state"), ElementsAre(0));
  go();
  EXPECT_THAT(valueOf("total"), ElementsAre(103));
  session.restart(true);
  go();
  EXPECT_THAT(valueOf("total"), ElementsAre(106));
  EXPECT_THAT(valueOf("recurrent"), ElementsAre(6));
  go();
  EXPECT_THAT(valueOf("total"), ElementsAre(103));
}

TEST_F(Debugging, BreakpointsGoByOperatorTypeNameAndHit) {
  open(makeLoop(100), floats({}, {2}));
  session.setBreakpoints({{.node = NodeRef{0, 0}}});
  EXPECT_EQ(go().position, 0);
  EXPECT_EQ(go().phase, Phase::Finished);

  session.setBreakpoints({{.operatorType = "MUL", .condition = Condition::After, .firstHit = 3}});
  const int64_t third = go().position;
  EXPECT_THAT(valueOf("doubled"), ElementsAre(24));
  seek(0);
  EXPECT_EQ(go().position, third);

  session.restart();
  seek(third - 1);
  EXPECT_EQ(go().position, third);

  session.setBreakpoints({{.namePattern = "rest*d"}, {.operatorType = "NEG", .isEnabled = false}});
  EXPECT_EQ(go().current(), (NodeRef{2, 2}));
  EXPECT_EQ(session.state().run.stop.message, "Before any operator named rest*d");
}

TEST_F(Debugging, ConditionsStopWhereTheValuesFirstAppear) {
  const auto stops = [&](Condition condition, float x) {
    open(makeFloatChain(), floats({2}, {100, x}));
    session.setBreakpoints({{.condition = condition}});
    Ints nodes;
    for (go(); session.state().run.phase == Phase::Paused; go())
      nodes.push_back(session.state().run.stop.node.node);
    return nodes;
  };
  EXPECT_THAT(stops(Condition::Nan, -1), ElementsAre(0));
  EXPECT_THAT(stops(Condition::Nan, 0), ElementsAre());
  EXPECT_THAT(stops(Condition::Infinity, 0), ElementsAre(1));
  EXPECT_THAT(stops(Condition::BeyondFloat16, 1), ElementsAre(2));
  EXPECT_THAT(stops(Condition::BeyondFloat16, 4), ElementsAre());
}

TEST_F(Debugging, SaturationCountsTheEndsOfTheRange) {
  ModelBuilder b;
  b.output(b.op(Op::Quantize, {b.input(f32({4}))}, {}, quantized(DType::Int8, {4}, 1)));
  open(b.build(), floats({4}, {500, -500, 1, 2}));
  session.setBreakpoints({{.condition = Condition::Saturated, .share = 0.6}});
  EXPECT_EQ(go().stop.reason, Stop::Reason::Goal);
  session.setBreakpoints({{.condition = Condition::Saturated, .share = 0.5}});
  EXPECT_EQ(go().stop.reason, Stop::Reason::Breakpoint);
}

TEST_F(Debugging, AnEditIsFollowedByRecomputingAndCanBeUndone) {
  for (const int64_t budget : {0, 1 << 20}) {
    open(makeLoop(10), floats({}, {2}));
    session.setHistoryBudget(budget);
    go();
    for (const auto& [name, y] : {std::pair("start", -20), {"x", -12}, {"one", -14}}) {
      edit(name, floats({}, {name[0] == 's' ? 20.0F : 5.0F}));
      seek(INT64_MAX);
      EXPECT_THAT(valueOf("y"), ElementsAre(y)) << name;
      EXPECT_THAT(session.state().run.edited, ElementsAre(tensor(name)));
      session.undoReplacement();
      seek(INT64_MAX);
      EXPECT_THAT(valueOf("y"), ElementsAre(-12)) << name;
    }
    seek(0);
    go({Kind::Operator, {2, 1}});
    edit("doubled", floats({}, {9}));
    EXPECT_EQ(session.state().run.current(), (NodeRef{2, 1}));
    go();
    EXPECT_THAT(valueOf("y"), ElementsAre(-18));
    EXPECT_THAT(errorOf([&] { edit("y", floats({2}, {1, 2})); }), HasSubstr("float32[2]"));
  }
}

TEST_F(Debugging, AnOperatorWithoutAKernelIsPassedBySupplyingItsOutputs) {
  Model model = *makeFloatChain();
  model.graphs[0].nodes[1].code = Op::Custom;
  model.graphs[0].nodes[1].customCode = "Mystery";
  open(std::make_shared<Model>(model), floats({2}, {4, 9}));
  session.setHistoryBudget(0);
  EXPECT_THAT(go().stop.message, HasSubstr("operator 1 (CUSTOM:Mystery)"));
  EXPECT_THAT(valueOf("root"), ElementsAre(2, 3));
  edit("inverse", floats({2}, {1, 2}));
  EXPECT_EQ(go().phase, Phase::Finished);
  EXPECT_THAT(valueOf("large"), ElementsAre(70000, 140000));
}

TEST_F(Debugging, UndoBringsBackTheBreakpointOfARemovedOperator) {
  open(makeFloatChain(), floats({2}, {4, 9}));
  session.toggleBreakpoint({0, 3});
  Model shorter = session.facts().model();
  shorter.graphs[0].nodes.pop_back();
  session.apply({shorter}, "Remove");
  EXPECT_TRUE(session.state().breakpoints.empty());
  session.goToVersion(0);
  EXPECT_EQ(go().current(), (NodeRef{0, 3}));
}

class CountingHooks : public Hooks {
 public:
  void beforeOperator(const OperatorEvent& event) override {
    ++calls;
    if (event.node.node == 2) event.intervention.pause = "look";
  }
  void afterOperator(const OperatorEvent& event) override {
    if (event.node.node == 0) event.intervention.outputs = {floats({2}, {1, 2})};
  }
  void endAnalysis() override {}
  void interrupt() override {}

  int calls = 0;
};

TEST_F(Debugging, HooksFireOnceAndWhatTheyReplacedIsReplayed) {
  const auto hooks = std::make_shared<CountingHooks>();
  open(makeFloatChain(), floats({2}, {4, 9}));
  session.setHooks(hooks);
  session.setHistoryBudget(0);
  EXPECT_EQ(go().stop.message, "look");
  EXPECT_EQ(session.state().run.position, 2);
  go();
  seek(1);
  go();
  EXPECT_THAT(valueOf("inverse"), ElementsAre(1, 0.5));
  EXPECT_EQ(hooks->calls, 4);
}

TEST_F(Debugging, PinsOfFusedOperatorsBecomeOne) {
  ModelBuilder b;
  const TensorId x = b.input(f32({2}));
  const TensorId sum = b.op(Op::Add, {x, x}, Options::of(AddOptions()), "sum");
  const TensorId y = b.op(Op::Relu, {sum}, {}, "y");
  b.output(y);
  session.open(b.build());
  session.setPinned({{0, sum}, {0, y}});
  session.apply(simplify(session.facts().model()), "Simplify");
  EXPECT_THAT(session.state().pinned, ElementsAre(tensor("y")));
}

TEST(Schedules, FollowAValidPlanOrGoDepthFirst) {
  // Two branches, interleaved in the file. ONE's keys: x 0, a 1, aa 2, b 3, bb 4, sum 5.
  ModelBuilder b;
  const TensorId x = b.input(f32({1}));
  const TensorId left = b.op(Op::Neg, {x});
  const TensorId right = b.op(Op::Abs, {x});
  const TensorId first = b.op(Op::Neg, {left});
  b.output(b.op(Op::Add, {first, b.op(Op::Abs, {right})}));
  EXPECT_THAT(scheduleOf(b.model(), 0).order, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(scheduleOf(b.model(), 0, Order::DepthFirst).order, ElementsAre(0, 2, 1, 3, 4));
  const auto planned = [&](const std::vector<std::array<uint32_t, 3>>& entries) {
    Model model = b.model();
    addExecutionPlan(model, entries);
    return scheduleOf(model, 0).order;
  };
  EXPECT_THAT(planned({{1, 3, 0}, {2, 4, 0}, {3, 1, 0}, {4, 2, 0}, {5, 5, 0}}),
              ElementsAre(1, 3, 0, 2, 4));
  EXPECT_THAT(planned({{1, 3, 0}, {2, 4, 0}, {3, 1, 0}, {4, 2, 0}, {5, 0, 0}}),
              ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(planned({{1, 3, 0}, {3, 1, 0}}), ElementsAre(0, 1, 2, 3, 4));
  // Assigning a variable feeds no output, yet must come before reading it again.
  EXPECT_THAT(scheduleOf(*makeAccumulator(), 0, Order::DepthFirstLive).order,
              ElementsAre(0, 1, 2, 3, 4, 5, 6));
}

}  // namespace
}  // namespace cs::test
