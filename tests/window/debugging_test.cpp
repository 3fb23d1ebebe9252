#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>
#include <QTableView>
#include <QTreeWidget>

#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/colour_box.h"
#include "widgets/panels/memory_chart.h"
#include "widgets/timeline_bar.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Phase = RunStatus::Phase;

class Debugging : public WindowFixture {
 protected:
  void openWith(const ModelPtr& model, const std::string& input) {
    open(model);
    drop(folder.write("x.txt", input));
  }
  template <class Widget>
  Widget& in(const QString& panel) {
    return find<Widget>(find<QWidget>(window, panel));
  }
};

TEST_F(Debugging, StepsIntoOutOfAndBackThroughALoop) {
  openWith(makeLoop(10), "2");
  press(Qt::Key_F10);
  EXPECT_EQ(selected(), (NodeRef{0, 0}));
  for (int steps = 0; steps < 7; ++steps) press(Qt::Key_F11);
  EXPECT_EQ(textOf("stack"), "Paused in WHILE #1 › body, iteration 1: NEG #1");
  EXPECT_EQ(diagram().outline->graph(), 2);
  EXPECT_THAT(valueOf("doubled"), ElementsAre(12));
  press(Qt::Key_F7);
  EXPECT_THAT(valueOf("doubled"), ElementsAre(6));
  press(Qt::Key_F11, Qt::ShiftModifier);
  EXPECT_EQ(textOf("stack"), "Paused before NEG #2");
  EXPECT_EQ(diagram().outline->graph(), 0);
  press(Qt::Key_F5);
  EXPECT_EQ(textOf("progress"), "Step 12 of 12");

  auto& track = find<TimelineTrack>(window);
  click(track, {track.width() * 7 / 24, 10});
  EXPECT_EQ(textOf("stack"), "Paused in WHILE #1 › body, iteration 0: NEG #1");
  press(Qt::Key_F5, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_EQ(textOf("progress"), "Step 0 of 3");
  clickOperator(2);
  press(Qt::Key_F10, Qt::ControlModifier);
  EXPECT_THAT(valueOf("looped"), ElementsAre(12));
  press(Qt::Key_F5, Qt::ShiftModifier);
  EXPECT_THAT(valueOf("looped"), IsEmpty());
}

TEST_F(Debugging, AnEndlessLoopCanBePausedAndStopped) {
  openWith(makeLoop(10), "-1");
  for (const auto& [key, modifiers, phase] : {std::tuple(Qt::Key_F6, Qt::NoModifier, Phase::Paused),
                                              {Qt::Key_F5, Qt::ShiftModifier, Phase::Idle}}) {
    const int64_t start = state().run.position;
    QTest::keyClick(window.windowHandle(), Qt::Key_F5);
    waitUntil([&] { return state().run.position > start + 100; });
    press(key, modifiers);
    EXPECT_EQ(state().run.phase, phase);
    EXPECT_EQ(state().run.stop.message, "");
  }
}

TEST_F(Debugging, TheBreakpointsPanelAddsTogglesAndRemoves) {
  openWith(makeFloatChain(), "4 -1");
  choose("On the First NaN");
  answer([](QDialog& dialog) {
    QTest::keyClicks(&find<QComboBox>(dialog, "type"), "MUL");
    QTest::keyClicks(&find<QLineEdit>(dialog, "pattern"), "l*ge\r");
  });
  choose("By Type");
  auto& list = in<QListWidget>("breakpoints");
  ASSERT_EQ(list.count(), 2);
  EXPECT_EQ(list.item(1)->text(), "Before any MUL named l*ge");
  press(Qt::Key_F5);
  EXPECT_THAT(textOf("stack"), HasSubstr("element [1] is NaN, with input = -1"));
  EXPECT_EQ(selected().node, 0);

  click(*list.viewport(), list.visualItemRect(list.item(0)).topLeft() +
                              QPoint(9, list.visualItemRect(list.item(0)).height() / 2));
  press(Qt::Key_F5, Qt::ShiftModifier);
  press(Qt::Key_F5);
  EXPECT_EQ(view().marks().current, 2);
  clickRow(list, list.model()->index(1, 0));
  press(Qt::Key_Delete);
  ASSERT_EQ(state().breakpoints.size(), 1);
  EXPECT_FALSE(state().breakpoints[0].isEnabled);
}

TEST_F(Debugging, APythonConditionIsTypedIntoTheDialog) {
  openWith(makeFloatChain(), "4 9");
  answer([](QDialog& dialog) {
    QTest::keyClick(&find<QComboBox>(dialog, "condition"), Qt::Key_End);
    QTest::keyClicks(&find<QLineEdit>(dialog, "expression"), "abs(output).max() > 100\r");
  });
  choose("By Type");
  press(Qt::Key_F5);
  EXPECT_EQ(selected().node, 2);
}

TEST_F(Debugging, TheBudgetAndTheOrderCanBeSet) {
  openWith(makeAccumulator(), "3");
  answer([](QDialog& dialog) { QTest::keyClicks(&find<QSpinBox>(dialog), "0\r"); });
  choose("History Budget");
  choose("Depth-First Order");
  press(Qt::Key_F5);
  EXPECT_EQ(state().options.order, Order::DepthFirst);
  EXPECT_EQ(state().run.historyBytes, 0);
  EXPECT_THAT(valueOf("sum"), ElementsAre(103));
  press(Qt::Key_F5, Qt::ControlModifier);
  EXPECT_THAT(valueOf("sum"), ElementsAre(106));
}

TEST_F(Debugging, RunsCanFollowTfliteMicro) {
  openWith(makeAccumulator(), "3");
  choose("TFLite Micro's Kernels");
  press(Qt::Key_F5);
  EXPECT_TRUE(state().options.followsMicro);
  EXPECT_THAT(valueOf("sum"), ElementsAre(103));
}

TEST_F(Debugging, TheProfileListsTheSlowestFirstAndColoursTheGraph) {
  open(makeTransformer(1));
  showPanel("profile");
  QTest::keyClicks(&find<ColourBox>(window), "Time");
  press(Qt::Key_F5);
  const Timeline& timeline = state().run.timeline;
  Step slowest = timeline[0];
  for (int64_t step = 0; step < timeline.size(); ++step)
    slowest = timeline[step].seconds > slowest.seconds ? timeline[step] : slowest;
  auto& table = in<QTableView>("profile");
  clickRow(table, table.model()->index(0, 1));
  EXPECT_EQ(selected(), slowest.node);
  EXPECT_EQ(view().marks().colouring->shareOf(view().marks().colouring->valueOf(slowest.node)), 1);
}

TEST_F(Debugging, MemoryGivesTheArenaOfAMicrocontrollerAndItsBudget) {
  choose("digits_int8");
  showPanel("memory");
  QTest::keyClicks(&find<QComboBox>(window, "runtime"), "TFLite");
  settle(document);
  EXPECT_THAT(textOf("peak"), HasSubstr("with the reference kernels"));
  EXPECT_GE(find<QTreeWidget>(window, "arenaParts").topLevelItemCount(), 4);
  QTest::keyClicks(&find<QWidget>(window, "budget"), "1K\r");
  settle(document);
  EXPECT_THAT(textOf("peak"), HasSubstr("over the budget"));
  showPanel("problems");
  EXPECT_THAT(textOf("checked"), HasSubstr("1 fault"));
}

TEST_F(Debugging, MemoryNamesThePeakAndAnOverlapIsAProblem) {
  // ONE's keys count the input and the two constants too.
  Model model = *makeFloatChain();
  model.format = Format::Circle;
  addExecutionPlan(model, {{2, 2, 16}, {3, 3, 20}, {5, 5, 0}, {6, 6, 16}});
  open(std::make_shared<Model>(model), "planned.circle");
  showPanel("memory");
  EXPECT_THAT(textOf("peak"), HasSubstr("Peak 16 B at operator 0 (SQRT)"));
  EXPECT_EQ(find<QTreeWidget>(window, "live").topLevelItem(1)->text(0), "root");
  QTest::keyClicks(&find<QComboBox>(window, "memoryMode"), "Stored");
  EXPECT_EQ(find<QComboBox>(window, "memoryMode").currentText(), "Stored plan");
  auto& chart = in<MemoryChart>("memory");
  click(chart, {chart.width() - 30, chart.height() - 30});
  EXPECT_THAT(textIn("inspector"), HasSubstr("name large"));

  showPanel("problems");
  auto& problems = in<QListWidget>("problems");
  ASSERT_EQ(problems.count(), 1);
  EXPECT_THAT(problems.item(0)->text().toStdString(), HasSubstr("overwrites 'root'"));
  clickRow(problems, problems.model()->index(0, 0));
  EXPECT_EQ(selected().node, 1);
}

}  // namespace
}  // namespace cs::test
