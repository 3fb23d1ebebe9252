#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QTableView>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTreeView>
#include <QWheelEvent>

#include "tests/support/find_tensor.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/colour_box.h"
#include "widgets/text.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Browsing : public WindowFixture {
 protected:
  void turnWheel(QPoint at, int notches, Qt::KeyboardModifiers modifiers = {}) {
    QWheelEvent event(at, at, {}, {0, 120 * notches}, {}, modifiers, Qt::NoScrollPhase, false);
    QApplication::sendEvent(view().viewport(), &event);
  }
  void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(view().viewport(), Qt::LeftButton, modifiers, from);
    QMouseEvent move(QEvent::MouseMove, to, to, Qt::NoButton, Qt::LeftButton, modifiers);
    QApplication::sendEvent(view().viewport(), &move);
    QTest::mouseRelease(view().viewport(), Qt::LeftButton, modifiers, to);
  }
  void clickLink(const QString& text) {
    auto& browser = find<QTextBrowser>(find<QWidget>(window, "inspector"));
    QTextCursor cursor = browser.document()->find(text);
    ASSERT_FALSE(cursor.isNull()) << text.toStdString();
    cursor.setPosition(cursor.selectionStart() + 2);
    browser.setTextCursor(cursor);
    click(*browser.viewport(), browser.cursorRect(cursor).center());
  }
  bool isInView(NodeId node) { return view().viewport()->rect().contains(positionOf(node)); }
  QColor colourOfTitle(NodeId node) {
    const Rect& rect = diagram().itemOf(node).rect;
    return view().viewport()->grab().toImage().pixelColor(
        view().camera().toScreen(Point{rect.x + 4, rect.y + 12}).toPoint());
  }
};

TEST_F(Browsing, PansZoomsAndFits) {
  open(makeTransformer(2));
  const QPoint start = positionOf(1);
  drag({20, 300}, {50, 260});
  EXPECT_EQ(positionOf(1), start + QPoint(30, -40));
  turnWheel({20, 20}, -1);
  const QPoint scrolled = positionOf(1);
  EXPECT_LT(scrolled.y(), start.y() - 40);
  const double zoom = view().camera().zoom;
  const Point underCursor = view().camera().toWorld(scrolled);
  turnWheel(scrolled, 2, Qt::ControlModifier);
  EXPECT_GT(view().camera().zoom, 1.3 * zoom);
  EXPECT_LT((view().camera().toScreen(underCursor) - scrolled).manhattanLength(), 1e-6);

  const QRectF minimap = Minimap(diagram(), view().camera()).rect();
  click(*view().viewport(), QPoint(qRound(minimap.center().x()), qRound(minimap.bottom() - 10)));
  EXPECT_GT(view().camera().centre.y, diagram().bounds.height / 2);
  press(Qt::Key_Space);
  EXPECT_TRUE(isInView(0) && isInView(63));
}

TEST_F(Browsing, KeysAndLinksFollowEdgesAndCanBeRetraced) {
  open(makeTransformer(2));
  clickOperator(4);
  press(Qt::Key_Down);
  EXPECT_EQ(selected().node, 5);
  press(Qt::Key_Right);
  EXPECT_EQ(selected().node, 8);
  press(Qt::Key_Up);
  EXPECT_EQ(selected().node, 4);
  press(Qt::Key_Left, Qt::AltModifier);
  press(Qt::Key_Left, Qt::AltModifier);
  press(Qt::Key_Right, Qt::AltModifier);
  EXPECT_EQ(selected().node, 8);
  clickLink("block0/attn/k/weight");
  EXPECT_THAT(textIn("inspector"),
              HasSubstr("type float32[8,8] source constant read by FULLY_CONNECTED #8"));
  clickLink("FULLY_CONNECTED #8");
  EXPECT_EQ(selected().node, 8);

  choose("Left to Right");
  EXPECT_GT(diagram().bounds.width, diagram().bounds.height);
  clickOperator(8);
  press(Qt::Key_Right);
  EXPECT_EQ(selected().node, 9);
}

TEST_F(Browsing, SelectsEdgesAndSeveralOperatorsAndLightsWhatTheyReach) {
  open(makeFloatChain());
  click(*view().viewport(), positionOf(1) - QPoint(0, 28));
  EXPECT_EQ(document.selectedTensor(), findTensor(document.facts()->model(), "root"));
  EXPECT_TRUE(document.selection().nodes.empty());
  clickOperator(0);
  clickOperator(2, Qt::ControlModifier);
  EXPECT_THAT(document.selection().nodes, ElementsAre(0, 2));
  drag(positionOf(1) - QPoint(150, 0), positionOf(2), Qt::ShiftModifier);
  EXPECT_THAT(document.selection().nodes, ElementsAre(1, 2));
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              StartsWith("#1 tflite.DIV (complete)"));

  const QColor plain = colourOfTitle(3);
  press(Qt::Key_U, Qt::ControlModifier);
  EXPECT_THAT(view().marks().isLit, ElementsAre(true, true, true, false));
  EXPECT_NE(colourOfTitle(3), plain);
  press(Qt::Key_D, Qt::ControlModifier);
  EXPECT_THAT(view().marks().isLit, ElementsAre(false, true, true, true));
  press(Qt::Key_Escape);
  EXPECT_TRUE(view().marks().isLit.empty());
}

TEST_F(Browsing, GroupsFoldInTheGraphAndInTheOutline) {
  open(makeTransformer(10));
  auto& tree = find<QTreeView>(find<QWidget>(window, "outline"));
  const QAbstractItemModelTester tester(tree.model());
  const QModelIndex second = tree.model()->index(3, 0);
  ASSERT_EQ(diagram().items.size(), 3 + 10);
  const QPoint title = positionOf(32);
  doubleClickOperator(32);
  EXPECT_EQ(diagram().items.size(), 3 + 9 + 32);
  EXPECT_TRUE(tree.isExpanded(second));
  EXPECT_NEAR(view().camera().toScreen(diagram().frames[0].rect).y(), title.y() - 12, 1);

  clickRow(tree, second);
  EXPECT_EQ(document.selection().nodes.size(), 32);
  press(Qt::Key_Minus);
  EXPECT_EQ(diagram().items.size(), 3 + 10);
  choose("Unfold All");
  EXPECT_EQ(diagram().items.size(), 3 + 320);
}

TEST_F(Browsing, FindGoesToEachMatchEvenInsideAFoldedGroup) {
  open(makeTransformer(10));
  press(Qt::Key_F, Qt::ControlModifier);
  type("transpose > reshape");
  EXPECT_EQ(textOf("matches"), "1 of 10");
  press(Qt::Key_Return, Qt::ShiftModifier);
  EXPECT_EQ(selected().node, 9 * 32 + 20);
  EXPECT_EQ(diagram().itemOf(selected().node).group, 0);
  EXPECT_TRUE(isInView(selected().node));
  type("z");
  EXPECT_EQ(textOf("matches"), "no match");
  press(Qt::Key_Escape);
  EXPECT_TRUE(view().hasFocus());
}

TEST_F(Browsing, EntersSubgraphsAndSignatures) {
  Model model = *makeLoop(5);
  model.signatures = {{"whole", 0}, {"once", 2}};
  open(std::make_shared<Model>(model));
  doubleClickOperator(1);
  EXPECT_EQ(diagram().outline->graph(), 2);
  EXPECT_EQ(textOf("breadcrumbs"), "main › WHILE #1 body: double");
  press(Qt::Key_Backspace);
  EXPECT_EQ(selected(), (NodeRef{0, 1}));
  press(Qt::Key_Return);
  click(find<QWidget>(window, "breadcrumbs"),
        {10, find<QWidget>(window, "breadcrumbs").height() / 2});
  EXPECT_EQ(diagram().outline->graph(), 0);

  QTest::keyClicks(&find<QComboBox>(window.graph(), "signatures"), "o");
  press(Qt::Key_F5);
  EXPECT_EQ(diagram().outline->graph(), 2);
  EXPECT_EQ(state().run.position, 3);
  press(Qt::Key_Escape);
  EXPECT_THAT(textIn("inspector"), testing::HasSubstr("output 0 restored"));
}

TEST_F(Browsing, TheModelPageSortsTotalsAndCopies) {
  Model model = *makeTransformer(1);
  model.graphs[0].tensors[model.graphs[0].nodes[28].output()].name = "=SUM(A1)";
  open(std::make_shared<Model>(model));
  showPanel("model");
  auto& table = find<QTableView>(find<QWidget>(window, "model"));
  const QAbstractItemModelTester tester(table.model());
  EXPECT_THAT(textIn("model"), HasSubstr("mask float32[1,1,4,4]"));
  // Four 8x8 and two 8x16 matrices on 4 tokens, and two products of 2 heads of 4x4x4.
  EXPECT_THAT(find<QWidget>(find<QWidget>(window, "model"), "totals")
                  .property("text")
                  .toString()
                  .toStdString(),
              HasSubstr("MACs " + formatCount(4 * (4 * 64 + 2 * 128) + 2 * 128)));
  QHeaderView& header = *table.horizontalHeader();
  for (int clicks = 0; clicks < 2; ++clicks)
    click(*header.viewport(), {header.sectionViewportPosition(4) + 30, 8});
  clickRow(table, table.model()->index(0, 1));
  EXPECT_EQ(selected().node, 28);
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              HasSubstr("\n28\tFULLY_CONNECTED\t'=SUM(A1)\tfloat32[1,4,16]\t144\t512\t"));
}

TEST_F(Browsing, ColoursThemesAndExports) {
  open(makeTransformer(1));
  clickOperator(28);
  EXPECT_EQ(colourOfTitle(28), Theme::light().category(Category::Matrix));
  QTest::keyClicks(&find<ColourBox>(window), "MAC");
  choose("Dark");
  EXPECT_EQ(colourOfTitle(28), Theme::dark().heat(1));
  EXPECT_EQ(colourOfTitle(29), Theme::dark().heat(0));

  perform(document, [](Session& session) { session.publish({"mine", {0, 3}, 7}); });
  EXPECT_GE(find<ColourBox>(window).findText("mine"), 0);
  answerWithFile(folder / "graph.png");
  choose("Export Picture");
  EXPECT_EQ(QImage(toQt(folder / "graph.png")).pixelColor(1, 1), Theme::dark().canvas);
}

}  // namespace
}  // namespace cs::test
