#include <QAbstractItemView>
#include <QPushButton>

#include "core/format/model_file.h"
#include "core/run/generation/generation.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

class Topics : public WindowFixture {
 protected:
  bool isOpen(const char* panel) { return find<QWidget>(window, panel).isVisible(); }
  QPushButton& stepIn(const char* panel) {
    return find<QPushButton>(find<QWidget>(window, panel), "nextStep");
  }
  void clickTab(const char* from, const QString& to) {
    click(find<QWidget>(find<QWidget>(window, from), to + " tab"));
  }
  QString alarm() { return find<QWidget>(window, "right topic").accessibleDescription(); }
};

TEST_F(Topics, EachOpensThePanelThatWasOpenLastAndClosesAgain) {
  open(makeFloatChain());
  press(Qt::Key_2, Qt::ControlModifier);
  EXPECT_TRUE(isOpen("problems"));
  clickTab("problems", "evaluate");
  EXPECT_FALSE(isOpen("problems"));
  click(find<QWidget>(window, "change topic"));
  EXPECT_TRUE(isOpen("quantize") && isOpen("passes"));
  EXPECT_FALSE(isOpen("evaluate") || isOpen("outline"));
  click(find<QWidget>(window, "right topic"));
  EXPECT_TRUE(isOpen("evaluate"));
  click(find<QWidget>(window, "right topic"));
  EXPECT_FALSE(isOpen("evaluate") || isOpen("quantize"));
}

TEST_F(Topics, ASidePanelKeepsTheWidthOfTheOneBefore) {
  open(makeFloatChain());
  const int width = find<QWidget>(window, "outline").width();
  clickTab("outline", "breakpoints");
  EXPECT_EQ(find<QWidget>(window, "breakpoints").width(), width);
  EXPECT_TRUE(isOpen("inspector") && isOpen("tensor"));
}

TEST_F(Topics, AFindingLeadsToItsOperatorAndMarksTheTopicUntilTheModelGoes) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 0"));
  showPanel("problems");
  EXPECT_EQ(alarm(), "");
  for (QPushButton* button : find<QWidget>(window, "problems").findChildren<QPushButton*>()) {
    if (button->text() == "Check a Run") click(*button);
  }
  EXPECT_EQ(alarm(), "A fault was found");
  press(Qt::Key_F5);
  clickOperator(3);
  EXPECT_EQ(stepIn("problems").text(), "Run to It");
  click(stepIn("problems"));
  EXPECT_EQ(state().run.current().node, 1);
  open(makeLoop(5), "other.tflite");
  EXPECT_EQ(alarm(), "");
}

TEST_F(Topics, StepsLeadFromAScoreToTheCause) {
  choose("digits_int8_broken.tflite");
  answerWithFile(resource("examples/samples"));
  choose("Data Folder");
  answerWithFile(resource("examples/digits_f32.tflite"));
  choose("Reference Model");
  EXPECT_EQ(stepIn("evaluate").text(), "Find the Cause");
  click(stepIn("evaluate"));
  EXPECT_THAT(textOf("culprit"), HasSubstr("operator 5 (CONV_2D)"));
}

TEST_F(Topics, AnAllClearOnRandomInputsSendsALanguageModelToAPrompt) {
  drop(resource("examples/stories_broken.litertlm"));
  answerWithFile(resource("examples/stories.litertlm"));
  choose("Compare with");
  click(stepIn("compare"));
  ASSERT_TRUE(find<QWidget>(window, "prompt").hasFocus());
  type("The fox found a red kite");
  press(Qt::Key_Return);
  choose("Compare Again");
  click(stepIn("compare"));
  EXPECT_EQ(state().run.generation->turn().first, 16);
}

TEST_F(Topics, TheOutlineKeepsThePartOfANameThatTellsItApart) {
  Model model = *makeFloatChain();
  Graph& graph = model.graphs[0];
  graph.tensors[graph.nodes[0].output()].name =
      "model_1/model/batch_normalization_7/FusedBatchNormV3;a";
  graph.tensors[graph.nodes[1].output()].name = "a_rather_long_model/re_lu_3/Relu6";
  open(std::make_shared<Model>(model));
  const QAbstractItemModel& rows =
      *find<QAbstractItemView>(find<QWidget>(window, "outline")).model();
  EXPECT_EQ(rows.index(1, 0).data().toString(), "batch_normalization_7  ·  SQRT #0");
  EXPECT_EQ(rows.index(2, 0).data().toString(), "re_lu_3/Relu6  ·  DIV #1");
}

TEST_F(Topics, ADevicesFaultLeadsToExportingTheCulprit) {
  open(makeFloatChain());
  answerWithFile(folder.write("serial.log", "x: 4.0 16.0\nroot: 3.000 9.000\n"));
  choose("Compare with");
  answerWithFile(folder / "culprit.tflite");
  click(stepIn("compare"));
  EXPECT_EQ(loadModel(folder / "culprit.tflite").graphs[0].nodes.at(0).code, Op::Sqrt);
}

TEST_F(Topics, MemorySuggestsQuantizingOnlyForFloats) {
  choose("digits_int8.tflite");
  showPanel("memory");
  EXPECT_EQ(stepIn("memory").text(), "Fit to Micro");
  choose("digits_f32.tflite");
  click(stepIn("memory"));
  EXPECT_TRUE(isOpen("quantize"));
}

}  // namespace
}  // namespace cs::test
