#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QInputDialog>
#include <QLabel>
#include <QListWidget>
#include <QProgressBar>
#include <QTabBar>
#include <QTableView>
#include <filesystem>

#include "core/diagnose/check/model_check.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/compare/verification.h"
#include "core/format/model_file.h"
#include "core/passes/hand_edits.h"
#include "core/python/scripting.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/colour_box.h"
#include "widgets/compare/error_chart.h"
#include "widgets/panel.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Blaming : public WindowFixture {
 protected:
  void clickButton(const QString& text) {
    for (auto* button : window.findChildren<QAbstractButton*>()) {
      if (button->text() == text && button->isVisible()) return click(*button);
    }
    FAIL() << "no button says " << text.toStdString();
  }

  void openTab(int index) {
    auto& tabs = find<QTabBar>(window, "compareTabs");
    click(tabs, tabs.tabRect(index).center());
  }
};

TEST_F(Blaming, ComparingSelectsTheOperatorThatWasBroken) {
  Model broken = *makeTransformer(2);
  saveModel(broken, folder / "good.tflite");
  Node& scaling = broken.graphs[0].nodes[47];
  ASSERT_EQ(std::exchange(scaling.code, Op::Div), Op::Mul);
  open(std::make_shared<Model>(broken));
  answerWithFile(folder / "good.tflite");
  choose("Compare with");
  EXPECT_THAT(textOf("culprit"), HasSubstr("The culprit is operator 47 (DIV)"));
  EXPECT_EQ(selected().node, 47);
  EXPECT_EQ(find<ColourBox>(window).currentText(), "Margin to a fault");
  EXPECT_THAT(textOf("differenceCaption1"), HasSubstr(" … "));
  openTab(0);
  auto& chart = find<ErrorChart>(window);
  click(chart, chart.positionOf(20));
  EXPECT_EQ(selected().node, 20);
  openTab(1);
  auto& table = find<QTableView>(window, "errors");
  const QAbstractItemModelTester tester(table.model());
  clickRow(table, table.model()->index(3, 1));
  EXPECT_EQ(selected().node, 3);
  answerWithFile(folder / "table.csv");
  choose("Export Report");
  EXPECT_THAT(contentOf(folder / "table.csv"), HasSubstr("block1/attn/scaled"));
  choose("Side by Side");
  EXPECT_THAT(find<QLabel>(find<QWidget>(window, "compare"), "legend").text().toStdString(),
              testing::ContainsRegex("0 removed.* 0 added.* 1 changed"));

  drop(folder / "good.tflite");
  choose("Compare Again");
  EXPECT_THAT(textOf("culprit"), HasSubstr("No culprit"));
  EXPECT_TRUE(document.selection().isEmpty());
  answerWithFile(folder.write("junk.npz", "junk"));
  choose("Compare with");
  EXPECT_THAT(textOf("culprit"), HasSubstr("junk.npz"));
}

TEST_F(Blaming, TheWalkThroughFindsTheFaultInTheBrokenExample) {
  choose("digits_int8_broken");
  answerWithFile("digits_f32.tflite");
  choose("Compare with");
  EXPECT_EQ(selected().node, 5);
  clickButton("What If");
  EXPECT_THAT(textOf("culprit"), HasSubstr("'probabilities' recovers"));
  openTab(2);
  EXPECT_THAT(textOf("differenceCaption1"), HasSubstr("0 … "));
  openTab(3);
  EXPECT_EQ(find<QTableView>(window, "channelErrors").model()->rowCount(), 16);
  answerWithFile(folder / "bug");
  choose("Export Culprit");
  EXPECT_EQ(loadModel(folder / "bug.tflite").graphs[0].nodes.size(), 1);
  answerWithFile(folder / "report");
  choose("Export Report");
  EXPECT_THAT(contentOf(folder / "report.html"), HasSubstr("recovers"));
}

TEST_F(Blaming, AToleranceTurnsRoundingIntoADifference) {
  choose("digits_int8");
  answerWithFile("digits_f32.tflite");
  choose("Compare with");
  EXPECT_THAT(textOf("culprit"), HasSubstr("No culprit"));
  answer([](QDialog& dialog) {
    static_cast<QInputDialog&>(dialog).setDoubleValue(150);
    dialog.accept();
  });
  choose("Set the Tolerance");
  EXPECT_NE(state().comparison.result->outcome, Diagnosis::Rounding);
  openTab(4);
  EXPECT_GT(find<QTableView>(window, "causes").model()->rowCount(), 0);
}

TEST_F(Blaming, APastedLogIsMatchedAndCorrected) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 16"));
  QGuiApplication::clipboard()->setText(
      "[0.10] root: 2.000000, 4.000000\r\n[0.11] other: 0.5 0.75\r\n");
  choose("Paste a Serial Log");
  EXPECT_THAT(textOf("culprit"), HasSubstr("Cannot tell: in 1 matched tensor"));
  openTab(5);
  auto& table = find<QTableView>(window, "matches");
  clickRow(table, table.model()->index(1, 1));
  answer([](QDialog& dialog) {
    static_cast<QInputDialog&>(dialog).setTextValue("2.  other");
    dialog.accept();
  });
  clickButton("Set Match…");
  EXPECT_THAT(textOf("culprit"), HasSubstr("The culprit is operator 1 (DIV)"));
  clickButton("Remove Match");
  EXPECT_THAT(textOf("culprit"), Not(HasSubstr("The culprit")));
}

TEST_F(Blaming, ALongComparisonShowsProgressAndCanBeCancelled) {
  const std::string path = open(makeFloatChain());
  std::filesystem::create_directory(folder / "records");
  for (int i = 0; i < 50; ++i) folder.write("records/" + std::to_string(i) + ".txt", "4 16");
  drop(folder / "records");
  const std::string script = folder.write(
      "Slow.py", "import circlescope, time\n@circlescope.after\ndef wait(op): time.sleep(0.2)\n");
  perform(document, [&](Session& session) { session.attachHooks(script); });
  document.post([&](Session& session) { session.askForComparison({path}); });
  auto& bar = find<QProgressBar>(window, "compareProgress");
  waitUntil([&] { return bar.isVisible() && bar.value() > 0; });
  EXPECT_EQ(bar.maximum(), 50);
  click(find<QAbstractButton>(*bar.parent()));
  EXPECT_EQ(textOf("culprit"), "The comparison was cancelled.");
  choose("Detach Hooks");
  choose("Compare Again");
  EXPECT_THAT(textOf("culprit"), HasSubstr("50 records"));
}

TEST_F(Blaming, AnEndlessVerificationHoldsUpNoStepAndCanBeCancelled) {
  open(makeLoop(100));
  drop(folder.write("endless.txt", "-1"));
  find<Panel>(window, "passes").reveal();
  document.post([](Session& session) {
    session.apply(renameTensor(session.facts().model(), {0, 0}, "renamed"), "Rename");
  });
  auto& bar = find<QProgressBar>(window, "verifyProgress");
  waitUntil([&] { return bar.isVisible(); });
  document.post([](Session& session) { session.resume({Goal::Kind::StepOver}); });
  waitUntil([&] { return state().run.position == 1; });
  click(find<QAbstractButton>(*bar.parent()));
  EXPECT_EQ(state().versions[1].verdict, nullptr);
  EXPECT_FALSE(bar.isVisible());
}

TEST_F(Blaming, TheConsolesArraysAreComparedAndChecked) {
  open(makeFloatChain());
  perform(document, [](Session& session) {
    runInConsole(session, "model.run(np.array([4, 0], np.float32))");
  });
  QGuiApplication::clipboard()->setText("root: 2.000000 0.000000\n");
  choose("Paste a Serial Log");
  EXPECT_THAT(textOf("culprit"), HasSubstr("no local error is beyond rounding"));
  showPanel("problems");
  clickButton("Check a Run");
  EXPECT_THAT(find<QListWidget>(find<QWidget>(window, "problems")).item(0)->text().toStdString(),
              HasSubstr("(DIV)"));
}

TEST_F(Blaming, TheConsolesComparisonShowsInThePanel) {
  drop(resource("examples/digits_int8_broken.tflite"));
  perform(document, [](Session& session) {
    runInConsole(session, "model.compare('" + resource("examples/digits_f32.tflite") + "')");
  });
  showPanel("compare");
  EXPECT_THAT(textOf("culprit"), HasSubstr("operator 5 (CONV_2D) 'block2/conv1'"));
  EXPECT_EQ(selected().node, 5);
}

TEST_F(Blaming, AModelWithAPythonKernelIsComparedCheckedAndVerified) {
  Model model = *makeFloatChain();
  saveModel(model, folder / "plain.tflite");
  model.graphs[0].nodes[0].code = Op::Custom;
  model.graphs[0].nodes[0].customCode = "Root";
  open(std::make_shared<Model>(model));
  drop(folder.write("x.txt", "4 0"));
  answerWithButton(QMessageBox::Yes);
  drop(folder.write("Kernels.py",
                    "import circlescope\n@circlescope.kernel('CUSTOM:Root')\n"
                    "def root(op): return op.inputs[0].raw ** 0.5\n"));
  answerWithFile(folder / "plain.tflite");
  choose("Compare with");
  EXPECT_THAT(textOf("culprit"), HasSubstr("No culprit"));
  showPanel("problems");
  clickButton("Check a Run");
  EXPECT_THAT(state().check.result->findings,
              testing::Contains(testing::Field(&Finding::kind, Finding::Kind::Infinity)));
  perform(document, [](Session& session) {
    session.apply(renameTensor(session.facts().model(), {0, 1}, "renamed"), "Rename");
  });
  EXPECT_EQ(state().versions[1].verdict->kind, Verdict::Kind::Kept);
}

TEST_F(Blaming, TheComparisonAndTheTargetOutlastAnEditAndAWorkspace) {
  choose("digits_int8_broken");
  answerWithFile("digits_f32.tflite");
  choose("Compare with");
  clickButton("What If");
  perform(document, [](Session& session) {
    session.setTarget(Target::Tflite);
    session.apply(renameTensor(session.facts().model(), {0, 1}, "renamed"), "Rename");
  });
  EXPECT_THAT(textOf("culprit"), HasSubstr("'probabilities' recovers"));
  perform(document, [&](Session& session) {
    session.goToVersion(0);
    writeWorkspaceFile(session.state(), folder / "w.circlescope");
    session.setTarget(std::nullopt);
  });
  open(makeFloatChain());
  EXPECT_EQ(textOf("culprit"), "");
  drop(folder / "w.circlescope");
  EXPECT_THAT(textOf("culprit"), HasSubstr("'probabilities' recovers"));
  EXPECT_EQ(selected().node, 5);
  EXPECT_EQ(find<QComboBox>(window, "target").currentText(), "For TFLite");
}

TEST_F(Blaming, CheckingARunSelectsWhereAnInfinityStarts) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 0"));
  showPanel("problems");
  EXPECT_EQ(textOf("checked"), "No fault found. Checked the file only: no operator was run.");
  clickButton("Check a Run");
  EXPECT_EQ(selected().node, 1);
  EXPECT_THAT(textOf("checked"), HasSubstr("operators on the given inputs"));
}

}  // namespace
}  // namespace cs::test
