#include <QLineEdit>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTreeWidget>

#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

class Help : public WindowFixture {
 protected:
  void command(const QString& words) {
    answer([words](QDialog& dialog) {
      auto& field = find<QLineEdit>(dialog);
      QTest::keyClicks(&field, words);
      QTest::keyClick(&field, Qt::Key_Return);
    });
    press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
    QCoreApplication::processEvents();
    settle(document);
  }
};

TEST_F(Help, ThePaletteDoesWhatItsWordsNameInAnyOrder) {
  open(makeFloatChain());
  command("OVER step");
  EXPECT_EQ(state().run.phase, RunStatus::Phase::Paused);
}

TEST_F(Help, ThePaletteStaysOpenOnACommandThatCannotBeDone) {
  answer([](QDialog& dialog) {
    auto& field = find<QLineEdit>(dialog);
    QTest::keyClicks(&field, "step over");
    EXPECT_EQ(find<QTreeWidget>(dialog).topLevelItem(0)->text(0), "Step Over");
    QTest::keyClick(&field, Qt::Key_Return);
    EXPECT_TRUE(dialog.isVisible());
    QTest::keyClicks(&field, " the moon");
    QTest::keyClick(&field, Qt::Key_Return);
    EXPECT_EQ(find<QTreeWidget>(dialog).topLevelItemCount(), 0);
    dialog.reject();
  });
  choose("Find a Command");
}

TEST_F(Help, F1OpensTheManualAtThePanelInFocus) {
  open(makeFloatChain());
  showPanel("console");
  press(Qt::Key_F1);
  const auto& manual = find<QTextBrowser>(window, "manual");
  EXPECT_TRUE(manual.isVisible());
  EXPECT_EQ(manual.source().fileName(), "python.md");
  EXPECT_EQ(manual.textCursor().block().text(), "The console and the Script panel");
}

TEST_F(Help, AThingToTryEndsInAVerdict) {
  choose("Find What Ruined");
  EXPECT_THAT(state().path, HasSubstr("digits_int8_broken"));
  EXPECT_THAT(textOf("culprit"), HasSubstr("operator 5 (CONV_2D)"));
}

}  // namespace
}  // namespace cs::test
