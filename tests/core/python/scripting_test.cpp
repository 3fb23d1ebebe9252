#include "core/python/scripting.h"

#include <gmock/gmock.h>

#include <future>

#include "core/base/cancel.h"
#include "core/format/model_file.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

// Scripts in a session like the window's. tests/cli has the API itself.

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Phase = RunStatus::Phase;

/// With x = [1, -2]: a = -x, b = a + a, c = |b|.
class ScriptingTest : public testing::Test {
 protected:
  ScriptingTest() {
    ModelBuilder b;
    const TensorId negated = b.op(Op::Neg, {b.input(f32({2}), "x")}, {}, "a");
    b.output(b.op(Op::Abs, {b.op(Op::Add, {negated, negated}, {}, "b")}, {}, "c"));
    session_.open(b.build());
    session_.setInputValues({floats({2}, {1, -2})});
    session_.setStopToken(stop_.get_token());
  }

  void attach(const std::string& source) {
    session_.attachHooks(folder_.write("Probe.py", "import circlescope as cs, sys\n" + source));
  }

  const RunStatus& move(const Goal& goal = {}) {
    session_.resume(goal);
    session_.advance();
    return session_.state().run;
  }

  Numbers result() { return numbersOf(session_.value({0, 3})); }

  /// What it printed.
  std::string console(const std::string& source) {
    printed_.clear();
    runInConsole(session_, source);
    return printed_;
  }

  /// Interrupts `action` once it has printed something, as the window's Stop does.
  void interruptDuring(FunctionRef<void()> action) {
    std::future<void> interrupter;
    onPrint_ = [&] {
      if (!interrupter.valid())
        interrupter = std::async(std::launch::async, [&] { session_.scripting()->interrupt(); });
    };
    action();
    onPrint_ = [] {};
  }

  TempFolder folder_;
  std::string printed_;
  std::function<void()> onPrint_ = [] {};
  std::stop_source stop_;
  Session session_{makePython, {.printed = [this](const std::string& text, bool) {
                     printed_ += text;
                     onPrint_();
                   }}};
};

constexpr const char* kPrintsNames = "@cs.after\ndef f(op): print(op.name, end='')";

TEST_F(ScriptingTest, AKernelGivesNothingForAnAbsentOutput) {
  ModelBuilder b;
  const TensorId x = b.input(f32({2}));
  const TensorId first = b.tensor(f32({2}));
  const TensorId last = b.tensor(f32({2}));
  b.add({.code = Op::Custom, .inputs = {x}, .outputs = {first, kNoTensor, last}});
  b.graph().nodes[0].customCode = "Fork";
  b.output(last);
  session_.open(b.build());
  attach("@cs.kernel('CUSTOM:Fork')\ndef f(op): return [1, 2], [3, 4]");
  EXPECT_EQ(move().phase, Phase::Finished);
  EXPECT_THAT(numbersOf(session_.value({0, last})), testing::ElementsAre(3, 4));
}

TEST_F(ScriptingTest, AFailingHookPausesAtItsOperatorAndAFixedOneGoesOn) {
  const std::pair<std::string, std::string> faults[] = {
      {"1 / 0", "ZeroDivisionError"},
      {"sys.exit(2)", "SystemExit: 2"},
      {"input()", "EOFError"},
      {"f(op)", "RecursionError"},
      {"op.output.raw[0] = 0", "read-only"},
      {"op.replace(op.output, [1, 2, 3])", "cannot take float64[3]"}};
  for (const auto& [statement, cause] : faults) {
    session_.stop();
    attach("@cs.after('ADD')\ndef f(op): " + statement);
    const RunStatus failed = move();
    EXPECT_EQ(failed.current(), (NodeRef{0, 1})) << statement;
    EXPECT_THAT(failed.stop.message, HasSubstr(cause));
    EXPECT_THAT(failed.stop.message, HasSubstr("Probe.py\", line 3, in f"));
    EXPECT_THAT(printed_, HasSubstr(cause));

    printed_.clear();
    attach(kPrintsNames);
    EXPECT_EQ(move().phase, Phase::Finished);
    EXPECT_EQ(printed_, "bc");
    EXPECT_EQ(result(), (Numbers{2, 4}));
  }
}

TEST_F(ScriptingTest, AScriptThatCannotLoadLeavesTheEarlierOneAttached) {
  session_.attachHooks(
      folder_.write("Good.py", std::string("import circlescope as cs\n") + kPrintsNames));
  EXPECT_THAT(errorOf([&] { attach("def f(:"); }), HasSubstr("SyntaxError"));
  printed_.clear();
  move();
  EXPECT_EQ(printed_, "abc");
}

TEST_F(ScriptingTest, AnInterruptEndsAnEndlessHookEvenIfItCatchesEverything) {
  for (const std::string body :
       {"pass", "\n    try:\n      while True: pass\n    except BaseException: pass"}) {
    session_.stop();
    attach("@cs.before('ADD')\ndef f(op):\n  sys.stdout.write('in')\n  while True: " + body);
    interruptDuring([&] { move(); });
    EXPECT_EQ(session_.state().run.current(), (NodeRef{0, 1}));
    EXPECT_THAT(session_.state().run.stop.message, HasSubstr("KeyboardInterrupt"));
    EXPECT_EQ(console("1 + 1"), "2\n");
  }
}

TEST_F(ScriptingTest, AnInterruptPausesAnEndlessModelThatTheConsoleLoaded) {
  ModelBuilder b;
  const TensorType flag{DType::Bool, {}};
  const int32_t same = b.addGraph();
  const TensorId state = b.input(flag);
  b.output(b.op(Op::LogicalOr, {state, state}));
  b.selectGraph(0);
  b.output(b.op(Op::While, {b.input(flag)}, Options::of(WhileOptions{same, same}), flag));
  saveModel(*b.build(), folder_ / "endless.tflite");
  console("other = cs.load('" + folder_ / "endless.tflite" + "')");
  interruptDuring(
      [&] { EXPECT_THAT(console("0; other.run(True)"), HasSubstr("KeyboardInterrupt")); });
  EXPECT_EQ(console("other.current"), "<Operator 0 of subgraph 1 LOGICAL_OR 't1'>\n");
}

TEST_F(ScriptingTest, AnInterruptSparesAHookThatEndsByItself) {
  attach(kPrintsNames);
  interruptDuring([&] { EXPECT_EQ(move().phase, Phase::Finished); });
}

TEST_F(ScriptingTest, AStopThatCameFirstCancelsAScriptThatNeverFinishesLoading) {
  stop_.request_stop();
  EXPECT_THROW(attach("while True: pass"), Cancelled);
}

TEST_F(ScriptingTest, RecomputedHistoryKeepsWhatHooksDidAndCallsNoneAgain) {
  session_.setHistoryBudget(0);
  attach(std::string(kPrintsNames) + "\n@cs.after('NEG')\ndef g(op): op.replace(op.output, 5)");
  move();
  move({.kind = Goal::Kind::Position, .position = 0});
  move({.kind = Goal::Kind::Position, .position = 3});
  EXPECT_EQ(numbersOf(session_.value({0, 1})), (Numbers{5, 5}));
  EXPECT_EQ(result(), (Numbers{10, 10}));
  EXPECT_EQ(printed_, "abc");
}

TEST_F(ScriptingTest, AKernelInASubgraphGivesSeveralOutputs) {
  ModelBuilder b;
  const int32_t branch = b.addGraph();
  const TensorId low = b.tensor(f32({}), "low");
  b.add({.code = Op::Custom,
         .customCode = "Ends",
         .inputs = {b.input(f32({2}))},
         .outputs = {low, b.tensor({DType::Int32, {}}, "place")},
         .customOptions = "own"});
  b.output(low);
  b.selectGraph(0);
  b.output(b.op(Op::If, {b.constant(bools({}, {1})), b.constant(floats({2}, {5, 3}))},
                Options::of(IfOptions{branch, branch}), f32({}), "if"));
  session_.open(b.build());
  attach(R"(
@cs.kernel('CUSTOM:Ends')
def ends(op): return op.inputs[0].raw.min(), op.inputs[0].raw.argmin()
@cs.after
def tell(op): print(op.subgraph, op.options.get('custom_options'), *(t.raw for t in op.outputs)))");
  EXPECT_EQ(move().stop.message, "");
  EXPECT_EQ(printed_, "1 b'own' 3.0 1\n0 None 3.0\n");
}

TEST_F(ScriptingTest, AScriptWithAStandardModulesNameDoesNotHideIt) {
  session_.attachHooks(folder_.write(
      "colorsys.py", "import colorsys, circlescope\nf = circlescope.after(colorsys.rgb_to_hsv)"));
  EXPECT_EQ(console("import colorsys; colorsys.rgb_to_hsv(1, 1, 1)"), "(0.0, 0.0, 1)\n");
}

TEST_F(ScriptingTest, AConditionStopsAfterTheFirstOperatorWhereItHolds) {
  const auto stopOf = [&](const std::string& expression) {
    session_.stop();
    session_.setBreakpoints(
        {{.condition = Breakpoint::Condition::Python, .expression = expression}});
    return move().stop;
  };
  EXPECT_EQ(stopOf("abs(output).max() > 3").node, (NodeRef{0, 1}));
  EXPECT_EQ(stopOf("op.opcode == 'ABS' and any(v < 0 for v in input)").node, (NodeRef{0, 2}));
  EXPECT_EQ(stopOf("output > 100").reason, Stop::Reason::Goal);
  EXPECT_THAT(stopOf("outptu > 1").message, HasSubstr("NameError"));
  EXPECT_THAT(errorOf([&] { stopOf("output >"); }), HasSubstr("SyntaxError"));
}

TEST_F(ScriptingTest, TheConsoleStepsAndKeepsItsNames) {
  EXPECT_EQ(console("op = model.step()\nop"), "<Operator 1 ADD 'b'>\n");
  EXPECT_EQ(session_.state().run.position, 1);
  EXPECT_EQ(console("op.inputs[0].raw.tolist()"), "[-1.0, 2.0]\n");
  console("model.select(op)");
  EXPECT_EQ(session_.selection(), Selection::of(NodeRef{0, 1}));
}

TEST_F(ScriptingTest, TheConsoleShowsTracebacksWithoutOurOwnFrames) {
  const std::string text = console("model.tensor('absent')");
  EXPECT_THAT(text, StartsWith("Traceback (most recent call last):\n  File \"<console 1>\""));
  EXPECT_THAT(text, Not(HasSubstr("circlescope")));
  EXPECT_THAT(console("exit()"), HasSubstr("SystemExit"));
  EXPECT_THAT(console("model.close()"), HasSubstr("cannot be closed from here"));
}

TEST_F(ScriptingTest, TheConsoleCompletesWithoutCallingAnything) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(completeInConsole(session_, "print(mod"), Words{"model"});
  EXPECT_EQ(completeInConsole(session_, "model.operators[0].out"), (Words{"output", "outputs"}));
  EXPECT_EQ(completeInConsole(session_, "model.step().ou"), Words{});
  EXPECT_EQ(session_.state().run.phase, Phase::Idle);
}

TEST_F(ScriptingTest, AHookMayReadTheModelButNotMoveTheRun) {
  session_.setHistoryBudget(0);
  console("model.attach(cs.after('ABS')(lambda op: print(model.tensor('b').raw)))");
  EXPECT_EQ(move().phase, Phase::Finished);
  EXPECT_EQ(printed_, "[-2.  4.]\n");
  console("model.attach(cs.after('ABS')(lambda op: print(model.tensor('a').raw)))");
  EXPECT_THAT(move().stop.message, HasSubstr("cannot be recomputed inside a hook"));
  console("model.attach(cs.after(lambda op: model.step()))");
  EXPECT_THAT(move().stop.message, HasSubstr("from inside a hook"));
}

TEST_F(ScriptingTest, AnotherThreadOfAScriptIsKeptFromTheSession) {
  EXPECT_THAT(console("import threading\nt = threading.Thread(target=model.step)\n"
                      "t.start()\nt.join()"),
              HasSubstr("another thread is using the model"));
}

TEST_F(ScriptingTest, WhatAScriptKeepsOutlivesItsSession) {
  {
    Session other(makePython, {});
    other.open(CIRCLESCOPE_SOURCE_DIR "/resources/examples/digits_f32.tflite");
    runInConsole(other, R"(
import sys
model.attach(cs.after('SOFTMAX')(lambda op: setattr(sys, 'op', op)))
sys.kept = model, model.run()[0], model.operators[0].operands['filter'], sys.stdout)");
  }
  console("import sys\nold, array, weights, stream = sys.kept");
  EXPECT_EQ(console("round(array.sum()), round(sys.op.output.raw.sum()), weights.raw.shape"),
            "(1, 1, (8, 3, 3, 1))\n");
  EXPECT_EQ(console("_ = stream.write('late')"), "late");
  EXPECT_THAT(console("old.step()"), HasSubstr("the model is closed"));
}

TEST_F(ScriptingTest, DetachingClosesTheFilesThatAScriptLeftOpen) {
  attach("log = open(__file__ + '.log', 'w')\n@cs.after\ndef f(op): log.write(op.name)");
  move();
  session_.attachHooks("");
  EXPECT_EQ(contentOf(folder_ / "Probe.py.log"), "abc");
}

TEST_F(ScriptingTest, TheConsoleKeepsTheStateAcrossNewInputs) {
  session_.open(makeAccumulator());
  console("def total(x, keeps): return model.run([[x]], keep_state=keeps)[1].item()");
  EXPECT_EQ(console("total(1., False), total(20., True), total(3., True), total(4., False)"),
            "(101.0, 121.0, 124.0, 104.0)\n");
}

}  // namespace
}  // namespace cs::test
