#include "tests/window/monkey.h"

#include <fmt/format.h>
#include <unistd.h>

#include "app/window/files.h"
#include "core/format/model_file.h"
#include "core/passes/hand_edits.h"
#include "tests/support/run_model.h"
#include "tests/support/values.h"
#include "tests/window/support.h"
#include "widgets/graph/graph_page.h"

namespace cs::test {
namespace {

int setting(const char* name, int usual) {
  return qEnvironmentVariableIsSet(name) ? qEnvironmentVariableIntValue(name) : usual;
}

/// A hang on the GUI thread would keep every other check from being reached.
struct Deadline {
  explicit Deadline(unsigned seconds) { alarm(seconds); }
  ~Deadline() { alarm(0); }
};

void expectSelectionInModel(const Document& document) {
  if (!document.facts()) return;
  const Selection& selection = document.selection();
  ASSERT_TRUE(document.facts()->model().hasGraph(selection.graph));
  const Graph& graph = document.facts()->graph(selection.graph);
  EXPECT_TRUE(selection.tensor == kNoTensor || graph.hasTensor(selection.tensor));
  for (const NodeId node : selection.nodes)
    EXPECT_LT(static_cast<size_t>(node), graph.nodes.size());
}

/// The window opens the example, draws it and gives the bits of a plain run, for which it is a 3.
void expectStillWorking(Monkey& monkey) {
  monkey.beAgreeable();
  monkey.calmDown();
  monkey.choose("Detach Hooks");
  Document& document = monkey.document();
  perform(document, [](Session& session) { session.setOptions({}); });
  monkey.window().files().openExample("digits_f32.tflite");
  settle(document);
  monkey.choose("Run");
  settle(document);
  ASSERT_THAT(document.state().path, testing::EndsWith("examples/digits_f32.tflite"));
  ASSERT_EQ(document.state().run.phase, RunStatus::Phase::Finished);
  EXPECT_TRUE(monkey.window().graph().view().source().shows(document.facts(), 0));
  EXPECT_EQ(document.busyWith(), "");

  Numbers shown;
  perform(document, [&](Session& session) {
    shown = numbersOf(session.value({0, session.facts().graph(0).outputs[0]}));
  });
  const auto model = std::make_shared<Model>(loadModel(resource("examples/digits_f32.tflite")));
  EXPECT_EQ(shown, numbersOf(runModel(model, document.state().inputs.values)[0]));
  EXPECT_EQ(std::ranges::max_element(shown) - shown.begin(), 3);
}

TEST(MonkeyTest, TheWindowOutlastsRandomGestures) {
  const int first = setting("MONKEY_SEED", 1);
  const int steps = setting("MONKEY_STEPS", 120);
  for (int seed = first; seed < first + setting("MONKEY_SEEDS", 2); ++seed) {
    SCOPED_TRACE(fmt::format("MONKEY_SEED={}", seed));
    const Deadline deadline(300 + steps);
    Monkey monkey(seed, qEnvironmentVariableIsSet("MONKEY_SEED"));
    for (int step = 0; step < steps && !HasFailure(); ++step) {
      monkey.doAnything();
      expectSelectionInModel(monkey.document());
    }
    expectStillWorking(monkey);
  }
}

using Gesture = std::pair<const char*, void (*)(Monkey&)>;

/// Each returns in the middle of its work.
constexpr Gesture kLongWork[] = {
    {"a run",
     [](Monkey& monkey) {
       // The edit is verified on each new input, which would last until the limit of steps.
       monkey.document().changeOptions([](RunOptions& options) { options.stepLimit = 100; });
       monkey.drop("endless.txt");
       settle(monkey.document());
       perform(monkey.document(), [](Session& session) { session.setOptions({}); });
       monkey.choose("Run");
       waitUntil([&] { return monkey.document().state().run.phase == RunStatus::Phase::Running; });
     }},
    {"a layout",
     [](Monkey& monkey) {
       monkey.choose("Unfold All");
       ASSERT_TRUE(monkey.window().graph().view().source().isPending());
     }},
    {"a pass",
     [](Monkey& monkey) {
       monkey.choose("Simplify");
       ASSERT_FALSE(monkey.document().isIdle());
     }},
    {"a hook", [](Monkey& monkey) {
       bool isInHook = false;
       const QObject listener;
       QObject::connect(&monkey.document(), &Document::printed, &listener,
                        [&] { isInHook = true; });
       monkey.drop("stuck.py");
       settle(monkey.document());
       monkey.choose("Run");
       waitUntil([&] { return isInHook; });
     }}};

constexpr Gesture kInterruptions[] = {
    {"open",
     [](Monkey& monkey) {
       monkey.drop("state.tflite");
       waitUntil([&] { return monkey.document().state().path.ends_with("state.tflite"); });
     }},
    {"undo", [](Monkey& monkey) { monkey.choose("Undo"); }},
    {"reload what was truncated",
     [](Monkey& monkey) {
       monkey.truncateModel();
       monkey.choose("Reload");
     }},
    {"reload what was replaced",
     [](Monkey& monkey) {
       monkey.replaceModel();
       monkey.choose("Reload");
       waitUntil([&] { return monkey.document().state().versions.size() == 1; });
     }},
    {"quit", [](Monkey& monkey) { monkey.quit(); }}};

TEST(MonkeyTest, AnyLongWorkCanBeInterrupted) {
  const Deadline deadline(600);
  Monkey monkey(0);
  monkey.beAgreeable();
  const std::string loop = contentOf(monkey.folder() / "loop.tflite");
  for (const auto& [work, start] : kLongWork) {
    for (const auto& [interruption, interrupt] : kInterruptions) {
      SCOPED_TRACE(fmt::format("{} in the middle of {}", interruption, work));
      perform(monkey.document(), [&](Session& session) {
        session.open(monkey.folder().write("edited.tflite", loop));
        session.apply(renameTensor(session.facts().model(), {0, 0}, "to undo"), "Rename");
      });
      start(monkey);
      interrupt(monkey);
      expectStillWorking(monkey);
    }
  }
}

}  // namespace
}  // namespace cs::test
