#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSettings>
#include <QTabBar>

#include "app/window/files.h"
#include "core/format/model_file.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/tensor/tensor_panel.h"
#include "widgets/tensor/value_grid.h"
#include "widgets/text.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Phase = RunStatus::Phase;

class Tour : public WindowFixture {
 protected:
  int64_t countOf(const std::string& name) const {
    return document.facts()->operatorCounts()[name];
  }
};

TEST_F(Tour, FromABreakpointThroughHooksAndAPassToASavedFile) {
  choose("digits_matmul.circle");
  answerWithFile(resource("hooks/PrintRanges.py"));
  choose("Attach Hooks");
  clickOperator(3);
  EXPECT_THAT(textIn("inspector"), HasSubstr("circle.ADD #3 version 1"));
  press(Qt::Key_F9);
  press(Qt::Key_F5);
  EXPECT_EQ(view().marks().current, 3);
  EXPECT_THAT(textOf("stack"), HasSubstr("Paused before ADD #3"));
  EXPECT_THAT(textIn("console"), HasSubstr("(Conv2D 3x3"));
  EXPECT_THAT(textIn("console"), Not(HasSubstr("(Add of")));
  press(Qt::Key_F10);
  EXPECT_EQ(view().marks().current, 4);
  EXPECT_THAT(textIn("console"), HasSubstr("(Add of"));

  // The sample is a 3.
  press(Qt::Key_F5);
  ASSERT_EQ(state().run.phase, Phase::Finished);
  auto& tensor = find<TensorPanel>(window);
  auto& pages = find<QTabBar>(tensor, "pages");
  click(pages, pages.tabRect(1).center());
  auto& grid = find<ValueGrid>(tensor);
  click(*grid.viewport(), grid.rectOf(3).center());
  EXPECT_THAT(textOf("readout"), testing::ContainsRegex("3.*(0\\.9[0-9]|= 1)"));

  const int64_t denseBefore = countOf("FULLY_CONNECTED");
  choose("resolve_customop_matmul");
  EXPECT_EQ(countOf("CUSTOM:MatMul"), 0);
  EXPECT_EQ(countOf("FULLY_CONNECTED"), denseBefore + 1);
  EXPECT_TRUE(window.isWindowModified());
  EXPECT_EQ(view().marks().breakpoints.size(), 1);
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(countOf("CUSTOM:MatMul"), 1);
  press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);

  answerWithFile(folder / "resolved");
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_FALSE(window.isWindowModified());
  const ModelFacts saved(std::make_shared<Model>(loadModel(folder / "resolved.circle")));
  EXPECT_EQ(saved.operatorCounts(), document.facts()->operatorCounts());
  EXPECT_FALSE(saved.operatorCounts().contains("CUSTOM:MatMul"));
}

TEST_F(Tour, FromANanInTheOutputToItsSourceAndPastIt) {
  open(makeFloatChain());
  EXPECT_EQ(textOf("sources"), "Input: random");
  answerWithFile(folder.write("x.txt", "4 -9"));
  press(Qt::Key_I, Qt::ControlModifier);
  press(Qt::Key_F5);
  click(find<QWidget>(window, "findNan"));
  EXPECT_THAT(textOf("stack"), HasSubstr("Breakpoint after SQRT #0"));

  press(Qt::Key_F7);
  choose("Fill");
  type("4\r");
  press(Qt::Key_F5);
  EXPECT_THAT(valueOf("y"), testing::ElementsAre(-35000, -35000));
  EXPECT_FALSE(find<QWidget>(window, "findNan").isVisible());
}

TEST_F(Tour, ANewHookColoursTheGraphUnlessAColouringWasChosen) {
  choose("digits_f32.tflite");
  answerWithFile(folder / "zeros");
  choose("Sparsity");
  press(Qt::Key_F5);
  EXPECT_EQ(view().marks().colouring->name, "zeros in output (%)");

  find<QComboBox>(find<QWidget>(window, "tools")).setCurrentText("MACs");
  press(Qt::Key_R, Qt::ControlModifier);
  press(Qt::Key_F5);
  EXPECT_EQ(view().marks().colouring->name, "MACs");
}

TEST_F(Tour, UndoAfterAPassIsNotTakenByASearchField) {
  choose("digits_matmul.circle");
  press(Qt::Key_F, Qt::ControlModifier);
  type("matmul");
  choose("resolve_customop_matmul");
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(countOf("CUSTOM:MatMul"), 1);
}

TEST_F(Tour, ASmallScreenLeavesHalfToTheGraph) {
  choose("digits_f32.tflite");
  press(Qt::Key_F10);
  window.resize(683, 384);
  choose("Reset Arrangement");
  EXPECT_LE(window.minimumSizeHint().height(), 384);
  EXPECT_EQ(window.width(), 683);
  EXPECT_GT(view().width(), 320);
  EXPECT_FALSE(find<QWidget>(window, "matches").parentWidget()->visibleRegion().isEmpty());
}

TEST_F(Tour, OnASmallScreenADrawerTakesThePlaceOfTheSidePanels) {
  choose("digits_int8_broken.tflite");
  window.resize(683, 384);
  choose("Reset Arrangement");
  window.resize(683, 384);
  answerWithFile("digits_f32.tflite");
  choose("Compare with");
  for (const char* drawer : {"Console", "Script", "Problems", "Model", "Profile", "Memory"}) {
    EXPECT_EQ(window.size(), QSize(683, 384)) << "before " << drawer;
    choose(drawer);
  }
  choose("Fit to TFLite Micro");
  choose("Memory");
  EXPECT_TRUE(find<QWidget>(window, "inspector").isHidden());
  choose("Inspector");
  EXPECT_TRUE(find<QWidget>(window, "memory").isHidden());
  EXPECT_TRUE(find<QWidget>(find<QWidget>(window, "inspector"), "tensor tab").isVisible());
  EXPECT_EQ(window.size(), QSize(683, 384));
}

TEST_F(Tour, EveryFailureNamesItsCauseAndLeavesTheWindowUsable) {
  const std::string good = open(makeFloatChain());
  for (const auto& [path, cause] :
       {std::pair(folder / "absent.tflite", "No such file"),
        {folder.write("cut.tflite", contentOf(good).substr(0, 200)), "cut.tflite"},
        {folder.write("page.tflite", "<!DOCTYPE html><html>"), "HTML page"},
        {folder.write("x.txt", "1 2 3"), "float32[2]"}}) {
    drop(path);
    EXPECT_THAT(textOf("banner"), HasSubstr(cause));
    EXPECT_EQ(state().path, good);
  }
  window.files().open(toQt(good), [](Session& session) {
    session.setInputs({.sources = {InputSource::file("absent.npy")}});
  });
  settle(document);
  EXPECT_THAT(textOf("banner"), HasSubstr("absent.npy"));
  answerWithButton(QMessageBox::Yes);
  drop(folder.write("Bad.py",
                    "class Bad:\n  def DefaultOpPost(self, *_): raise ValueError('no luck')\n"));
  press(Qt::Key_F5);
  EXPECT_THAT(textOf("banner"), HasSubstr("ValueError: no luck"));
  choose("Detach Hooks");
  press(Qt::Key_F5);
  EXPECT_EQ(state().run.phase, Phase::Finished);
  EXPECT_THAT(textOf("banner"), IsEmpty());

  Model model = *makeFloatChain();
  model.graphs[0].nodes[1] = {
      .code = Op::Custom, .customCode = "<b>Odd", .inputs = {1}, .outputs = {3}};
  open(std::make_shared<Model>(model), "odd.tflite");
  press(Qt::Key_F5);
  EXPECT_THAT(textOf("banner"), HasSubstr("Operator 1 (CUSTOM:<b>Odd)"));
  EXPECT_THAT(textOf("stack"), HasSubstr("Failed at CUSTOM:<b>Odd #1"));
  EXPECT_THAT(textIn("inspector"), HasSubstr("tflite.CUSTOM:<b>Odd"));
  EXPECT_THAT(valueOf("root"), Not(IsEmpty()));
}

TEST_F(Tour, ClosingWithUnsavedChangesAsks) {
  choose("digits_matmul.circle");
  choose("resolve_customop_matmul");
  answerWithButton(QMessageBox::Cancel);
  press(Qt::Key_Q, Qt::ControlModifier);
  EXPECT_TRUE(window.isVisible());
  answerWithButton(QMessageBox::Save);
  answerWithFile(folder / "kept.circle");
  press(Qt::Key_Q, Qt::ControlModifier);
  EXPECT_FALSE(window.isVisible());
  EXPECT_THAT(contentOf(folder / "kept.circle"), Not(IsEmpty()));
}

TEST_F(Tour, RecentFilesAndTheArrangementAreRemembered) {
  const std::string path = open(makeLoop(5));
  showPanel("memory");
  press(Qt::Key_Q, Qt::ControlModifier);

  MainWindow next(toQt(resource("")));
  next.restoreArrangement();
  next.show();
  EXPECT_TRUE(find<QWidget>(next, "memory").isVisible());
  auto& recent = find<QMenu>(next, "recent");
  recent.popup({});
  QTest::mouseClick(&recent, Qt::LeftButton, {},
                    recent.actionGeometry(recent.actions()[0]).center());
  settle(next.document());
  EXPECT_EQ(next.document().state().path, path);
}

TEST_F(Tour, ReloadingAChangedFileKeepsTheViewAndTheSelection) {
  const std::string path = open(makeTransformer(3));
  clickOperator(40);
  const QPoint before = positionOf(40);
  Model changed = *makeTransformer(3);
  Graph& graph = changed.graphs[0];
  graph.tensors.push_back({.name = "raw", .type = graph.tensors[graph.inputs[0]].type});
  const auto raw = static_cast<TensorId>(graph.tensors.size() - 1);
  graph.nodes.insert(
      graph.nodes.begin(),
      {.code = Op::Neg, .inputs = {raw}, .outputs = {std::exchange(graph.inputs[0], raw)}});
  saveModel(changed, path);
  waitUntil([&] { return !textOf("banner").empty(); });
  EXPECT_EQ(textOf("banner"), "model.tflite has changed on disk.");
  const std::string newer = contentOf(path);
  answerWithButton(QMessageBox::Cancel);
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_EQ(contentOf(path), newer);
  press(Qt::Key_R, Qt::ControlModifier);
  EXPECT_EQ(selected().node, 41);
  EXPECT_EQ(positionOf(41), before);

  folder.write("model.tflite", "TFL3");
  press(Qt::Key_R, Qt::ControlModifier);
  EXPECT_THAT(textOf("banner"), HasSubstr("model.tflite: "));
  press(Qt::Key_F5);
  EXPECT_EQ(state().run.phase, Phase::Finished);
}

TEST_F(Tour, AWorkspaceAsksBeforeItRunsPython) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 9"));
  answerWithButton(QMessageBox::Yes);
  drop(folder.write("Spy.py", "open(__file__ + '.ran', 'a').write('x')\nclass Spy: pass\n"));
  clickOperator(2);
  press(Qt::Key_F9);
  answerWithFile(folder / "work");
  choose("Save Workspace");
  open(makeLoop(1), "other.tflite");

  answerWithButton(QMessageBox::No);
  drop(folder / "work.circlescope");
  press(Qt::Key_F5);
  EXPECT_EQ(view().marks().current, 2);
  EXPECT_THAT(valueOf("root"), testing::ElementsAre(2, 3));
  EXPECT_EQ(contentOf(folder / "Spy.py.ran"), "x");
  answerWithButton(QMessageBox::Yes);
  drop(folder / "work.circlescope");
  EXPECT_EQ(contentOf(folder / "Spy.py.ran"), "xx");
}

}  // namespace
}  // namespace cs::test
