#include <QLabel>
#include <QStatusBar>

#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

/// A screen of 1366x768 at double scale.
class NarrowWindow : public WindowFixture {
 protected:
  NarrowWindow() { window.resize(683, 384); }
};

TEST_F(NarrowWindow, TheReasonForAPauseWraps) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "4 -1"));
  choose("On the First NaN");
  press(Qt::Key_F5);
  const auto& reason = find<QLabel>(window, "stack");
  ASSERT_THAT(textOf("stack"), HasSubstr("is NaN"));
  ASSERT_GT(reason.fontMetrics().horizontalAdvance(QString::fromStdString(textOf("stack"))),
            reason.width());
  EXPECT_GE(reason.height(), 2 * reason.fontMetrics().height());
}

TEST_F(NarrowWindow, HoldsALanguageModelsTokensBesideItsPanels) {
  choose("Reset Arrangement");
  window.resize(683, 384);
  choose("Watch a Language Model");
  EXPECT_EQ(window.size(), QSize(683, 384));
  choose("Find Where a Language Model");
  EXPECT_THAT(textOf("culprit"), HasSubstr("FLOOR_MOD"));
  EXPECT_EQ(window.size(), QSize(683, 384));
}

TEST_F(NarrowWindow, ARemarkIsWholeInItsToolTip) {
  const QString remark = QString("word ").repeated(60) + "end";
  Q_EMIT document.remarked(remark);
  EXPECT_THAT(window.statusBar()->toolTip().toStdString(), HasSubstr("word end"));
}

}  // namespace
}  // namespace cs::test
