#include <QAbstractItemModelTester>
#include <QPushButton>
#include <QTableView>

#include "core/format/model_file.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/colour_box.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

class Blaming : public WindowFixture {
 protected:
  void clickButton(const QString& text) {
    for (auto* button : window.findChildren<QPushButton*>()) {
      if (button->text() == text && button->isVisible()) return click(*button);
    }
    FAIL() << "no button says " << text.toStdString();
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
  auto& table = find<QTableView>(find<QWidget>(window, "compare"));
  const QAbstractItemModelTester tester(table.model());
  clickRow(table, table.model()->index(3, 1));
  EXPECT_EQ(selected().node, 3);
  answerWithFile(folder / "table");
  clickButton("CSV…");
  EXPECT_THAT(contentOf(folder / "table.csv"), HasSubstr("block1/attn/scaled"));

  drop(folder / "good.tflite");
  clickButton("Again");
  EXPECT_THAT(textOf("culprit"), testing::Not(HasSubstr("The culprit")));
  EXPECT_TRUE(document.selection().isEmpty());
  answerWithFile(folder.write("junk.npz", "junk"));
  clickButton("Reference…");
  EXPECT_THAT(textOf("culprit"), HasSubstr("junk.npz"));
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
