#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QInputDialog>
#include <QLabel>
#include <QTabBar>
#include <QTableView>
#include <filesystem>

#include "core/format/model_file.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/colour_box.h"
#include "widgets/compare/error_chart.h"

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
  EXPECT_GE(find<ColourBox>(window).findText("Local noise, dB"), 0);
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

TEST_F(Blaming, APastedLogIsMatchedAndCorrected) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 16"));
  QGuiApplication::clipboard()->setText(
      "[0.10] root: 2.000000, 4.000000\r\n[0.11] other: 0.5 0.75\r\n");
  choose("Paste a Serial Log");
  EXPECT_THAT(textOf("culprit"), HasSubstr("No culprit: in 1 matched tensor"));
  openTab(4);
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
  auto& source = find<ComparisonSource>(window);
  source.compareWithFile(path);
  EXPECT_TRUE(find<QWidget>(window, "compareProgress").isVisible());
  clickButton("Cancel");
  EXPECT_EQ(textOf("culprit"), "The comparison was cancelled.");
  choose("Compare Again");
  EXPECT_EQ(source.progress(), (std::pair<int64_t, int64_t>(50, 50)));
  EXPECT_THAT(textOf("culprit"), HasSubstr("50 records"));
}

TEST_F(Blaming, CheckingARunSelectsWhereAnInfinityStarts) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 0"));
  click(find<QWidget>(window, "problems button"));
  EXPECT_EQ(textOf("checked"), "0 faults and 0 warnings in the file.");
  clickButton("Check a Run");
  EXPECT_EQ(selected().node, 1);
}

}  // namespace
}  // namespace cs::test
