#include "widgets/tensor/tensor_panel.h"

#include <QAbstractItemModelTester>
#include <QListWidget>
#include <QTabBar>
#include <QTableView>
#include <QToolButton>
#include <QTreeWidget>

#include "core/data/npy.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"
#include "tests/window/panel_fixture.h"
#include "widgets/tensor/picture_view.h"
#include "widgets/tensor/tensor_header.h"
#include "widgets/tensor/value_grid.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class TensorPanelTest : public PanelFixture<TensorPanel> {
 protected:
  TensorPanelTest() : PanelFixture({340, 330}) {}

  /// x, int8 [1,2,3,4] with the stored values 0 to 23, goes through a pool that changes nothing.
  void openFeatures() {
    ModelBuilder b;
    const TensorType type = quantized(DType::Int8, {1, 2, 3, 4}, 0.5, 2);
    b.output(b.op(Op::MaxPool2D, {b.input(type, "x")},
                  Options::of(Pool2DOptions{Padding::Same, 1, 1, 1, 1}), type));
    start(b, cast(ramp(type.shape), DType::Int8));
  }
  /// negated = -x, then y = the operator `second` of that.
  void openChain(Node second, const Value& x) {
    ModelBuilder b;
    second.inputs = {b.op(Op::Neg, {b.input(x.type(), "x")}, {}, "negated")};
    second.outputs = {b.tensor(x.type(), "y")};
    b.output(second.outputs[0]);
    b.add(second);
    start(b, x);
  }
  void start(const ModelBuilder& builder, const Value& input) {
    open(builder.build());
    perform(document, [&](Session& session) { session.setInputValues({input}); });
    select(0);
  }
  void select(TensorId tensor) {
    document.select(Selection::of(TensorRef{0, tensor}));
    settle(document);
  }
  void resume(Goal::Kind kind) {
    perform(document, [&](Session& session) { session.resume({kind}); });
  }
  Numbers valueOf(TensorId tensor) {
    Value value;
    perform(document, [&](Session& session) { value = session.value({0, tensor}); });
    return value ? numbersOf(value) : Numbers();
  }
  void showPage(const QString& title) {
    auto& tabs = find<QTabBar>(panel, "pages");
    for (int tab = 0; tab < tabs.count(); ++tab) {
      if (tabs.tabText(tab) == title) click(tabs, tabs.tabRect(tab).center());
    }
  }
  QPoint pointOf(int64_t position) const { return picture.rectOf(position).center().toPoint(); }
  /// Near the cell's corner, clear of the number.
  Pixel colourOf(int64_t position) const {
    return picture.grab().toImage().pixel(
        (picture.rectOf(position).bottomRight() - QPointF(3, 3)).toPoint());
  }
  void moveMouse(QWidget& widget, QPoint point) {
    QMouseEvent move(QEvent::MouseMove, point, widget.mapToGlobal(point), {}, {}, {});
    QCoreApplication::sendEvent(&widget, &move);
  }
  void drag(QWidget& widget, QPoint from, QPoint to) {
    QTest::mousePress(&widget, Qt::LeftButton, {}, from);
    QTest::mouseMove(&widget, to);
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
    settle(document);
  }
  std::vector<std::string> column(const QString& list, int index) const {
    const auto& tree = find<QTreeWidget>(panel, list);
    std::vector<std::string> texts;
    for (int row = 0; row < tree.topLevelItemCount(); ++row)
      texts.push_back(tree.topLevelItem(row)->text(index).toStdString());
    return texts;
  }

  const ShownTensor& shown = panel.shown();
  PictureView& picture = find<PictureView>(panel);
  ValueGrid& grid = find<ValueGrid>(panel);
  TensorHeader& header = find<TensorHeader>(panel);
};

TEST_F(TensorPanelTest, SaysWhatToDoNext) {
  settle(document);
  EXPECT_THAT(textOf("hint"), HasSubstr("Open a model"));
  openFeatures();
  select(1);
  EXPECT_THAT(textOf("message"), HasSubstr("Not computed yet"));
  EXPECT_EQ(panel.size(), QSize(340, 330));
}

TEST_F(TensorPanelTest, ShowsTheItemsOfAList) {
  ModelBuilder b;
  const TensorId rows = b.tensor({DType::Variant});
  b.add({.code = Op::Custom,
         .customCode = "FlexTensorListFromTensor",
         .inputs = {b.input(f32({3, 2})), b.constant(list({2}))},
         .outputs = {rows}});
  b.output(rows);
  start(b, ramp({3, 2}));
  resume(Goal::Kind::End);
  select(rows);
  EXPECT_TRUE(identical(shown.subject().value, ramp({3, 2})));
}

TEST_F(TensorPanelTest, HoveringReadsIndexStoredAndRealValue) {
  openFeatures();
  moveMouse(picture, pointOf(21));
  EXPECT_EQ(textOf("readout"), "[0,1,2,1]  21 → 9.5");
}

TEST_F(TensorPanelTest, ShowsAMosaicOneChannelOrRgb) {
  openFeatures();
  chooseFrom(*panel.menu(), "Grey");
  EXPECT_EQ(std::pair(colourOf(0), colourOf(23)), std::pair(0xFF000000, 0xFFFFFFFF));
  press(part("mode"), Qt::Key_Up);
  press(part("axis3"), Qt::Key_Up);
  EXPECT_TRUE(picture.rectOf(0).isNull());
  EXPECT_EQ(std::pair(colourOf(1), colourOf(21)), std::pair(0xFF000000, 0xFFFFFFFF));
  choose(part("mode"), "R");
  EXPECT_EQ(colourOf(0), qRgb(0, 256 / 23, 2 * 256 / 23));
}

TEST_F(TensorPanelTest, ZoomsAtThePointerDownToPrintedValuesAndPans) {
  openChain({.code = Op::Abs}, ramp({40, 40}));
  const QRectF fitted = picture.rectOf(820);
  QWheelEvent wheel(fitted.center(), {}, {}, {0, 8 * 120}, {}, {}, Qt::NoScrollPhase, false);
  QCoreApplication::sendEvent(&picture, &wheel);
  settle(document);
  EXPECT_LT((picture.rectOf(820).center() - fitted.center()).manhattanLength(), 1);
  const QImage inside = picture.grab(picture.rectOf(820).toRect().adjusted(2, 2, -2, -2)).toImage();
  EXPECT_GT(inside.convertToFormat(QImage::Format_Indexed8).colorCount(), 2);

  const QPoint before = pointOf(820);
  drag(picture, {50, 50}, {80, 40});
  EXPECT_EQ(pointOf(820) - before, QPoint(30, -10));
  press(picture, Qt::Key_Space);
  EXPECT_EQ(picture.rectOf(820), fitted);
}

TEST_F(TensorPanelTest, HandlesSetTheRangeAndWhatFallsOutsideIsMarked) {
  openChain({.code = Op::Abs}, floats({2, 3}, {0, 1, 10, 2, NAN, -INFINITY}));
  EXPECT_EQ(std::pair(colourOf(4), colourOf(5)), std::pair(marks::kNan, marks::kInfinity));
  QWidget& histogram = part("histogram");
  drag(histogram, {histogram.width() - 8, 20}, {histogram.width() / 2, 20});
  EXPECT_NEAR(shown.shading().high, 5, 0.1);
  chooseFrom(*panel.menu(), "Mark Clipped");
  EXPECT_EQ(colourOf(2), marks::kClippedHigh);
  QTest::mouseDClick(&histogram, Qt::LeftButton);
  EXPECT_EQ(shown.shading().high, 10);
}

TEST_F(TensorPanelTest, TheGridIsSlicedAndWalked) {
  openFeatures();
  showPage("Values");
  enter(part("axis1"), "1");
  EXPECT_TRUE(grid.rectOf(0).isNull());
  click(*grid.viewport(), grid.rectOf(12).center());
  press(grid, Qt::Key_Down);
  press(grid, Qt::Key_Right);
  EXPECT_EQ(textOf("readout"), "[0,1,1,1]  17 → 7.5");
}

TEST_F(TensorPanelTest, TheGridReachesTheEndOfMillionsOfRows) {
  Q_EMIT document.valueShown("long", Value::zeros({DType::Uint8, {5'000'000}}));
  showPage("Values");
  press(grid, Qt::Key_End, Qt::ControlModifier);
  EXPECT_EQ(textOf("readout"), "[4999999]  0");
  EXPECT_TRUE(grid.viewport()->rect().contains(grid.rectOf(4'999'999)));
  EXPECT_EQ(header.badge(), "from a script");
}

TEST_F(TensorPanelTest, ShowsEveryType) {
  const std::pair<Value, const char*> cases[] = {
      {strings({2}, {"<b>a\n", "b"}), "[0]  <b>a\\x0a"},
      {bools({2}, {1, 0}), "[0]  true"},
      {cast(floats({}, {0.5}), DType::Float16), "[]  0.5"},
      {Value::of<Complex>({1}, {{1, -2}}), "[0]  1-2i"},
      {fromIntegers(quantized(DType::Int4, {1}, 2), Ints{-8}), "[0]  -8 → -16"},
      {Value::of<int64_t>({1}, {INT64_MAX}), "[0]  9223372036854775807"}};
  for (const auto& [value, text] : cases) {
    Q_EMIT document.valueShown(text, value);
    for (const char* page : {"Picture", "Statistics", "Top", "Values"}) {
      showPage(page);
      panel.grab();
    }
    press(grid, Qt::Key_Home);
    EXPECT_THAT(textOf("readout"), testing::StrCaseEq(text));
  }
  Q_EMIT document.valueShown("empty", ramp({0, 3}));
  EXPECT_THAT(textOf("message"), HasSubstr("no elements"));
}

TEST_F(TensorPanelTest, StatisticsLeadToAChannel) {
  openFeatures();
  auto& table = find<QTableView>(panel, "channels");
  const QAbstractItemModelTester tester(table.model(),
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  showPage("Statistics");
  EXPECT_THAT(textOf("whole"), HasSubstr(">4.75<"));
  table.sortByColumn(3, Qt::DescendingOrder);
  EXPECT_EQ(table.model()->index(0, 3).data().toString(), "5.5");
  click(*table.viewport(), table.visualRect(table.model()->index(0, 0)).center());
  press(table, Qt::Key_Return);
  EXPECT_TRUE(picture.isVisible());
  EXPECT_THAT(shown.arrangement().slice, ElementsAre(0, kWholeAxis, kWholeAxis, 3));
}

TEST_F(TensorPanelTest, TopHasTheModelsLabels) {
  ModelBuilder b;
  b.output(b.op(Op::Neg, {b.input(f32({1, 3}))}));
  b.model().packedFiles = {{"labels.txt", Bytes::copyOf("cat\n<i>dog\nemu\n")}};
  start(b, floats({1, 3}, {0.25, 0.5, 0.125}));
  showPage("Top");
  EXPECT_THAT(column("top", 2), ElementsAre("<i>dog", "cat", "emu"));
  click(*find<QTreeWidget>(panel, "top").viewport(), {5, 5});
  EXPECT_EQ(textOf("readout"), "[0,1]  0.5  <i>dog");
}

TEST_F(TensorPanelTest, ViewsAndExportsInAnotherLayout) {
  openFeatures();
  chooseFrom(*find<QToolButton>(panel, "layout").menu(), "View as NCHW");
  EXPECT_EQ(header.details(), "int8 1×4×2×3");
  chooseFrom(*panel.menu(), "Export");
  answerFileDialog(folder / "real.npy");
  const Value exported = parseNpy(Bytes::copyOf(contentOf(folder / "real.npy")));
  EXPECT_EQ(formatType(exported.type()), "float32[1,4,2,3]");
  EXPECT_EQ(numberAt(exported, 7), 1.5);

  chooseFrom(*panel.menu(), "Show Stored");
  chooseFrom(*panel.menu(), "Export");
  answerFileDialog(folder / "stored.csv");
  EXPECT_THAT(contentOf(folder / "stored.csv"), testing::StartsWith("0,4,8\n12,16,20\n1,5,9\n"));
}

TEST_F(TensorPanelTest, ExplainsTheSelectedElement) {
  openExample("digits_int8.tflite");
  resume(Goal::Kind::StepOver);
  click(picture, pointOf(77));
  showPage("Explain");
  EXPECT_THAT(column("explain", 0), testing::IsSupersetOf({"Accumulator", "Bias", "Multiplier",
                                                           "Shift", "Rounding", "Clamp"}));
  EXPECT_EQ(column("explain", 0).back(), "Result");
  EXPECT_EQ(column("explain", 1).back(), formatElement(shown.subject().value, 77));

  resume(Goal::Kind::End);
  select(document.facts()->node({0, 11}).output());
  EXPECT_EQ(column("explain", 2).front(), "sum of 64 products");
}

TEST_F(TensorPanelTest, APinnedTensorIsWatchedWhileTheRunMoves) {
  openChain({.code = Op::Abs}, floats({3}, {1, 2, 3}));
  select(1);
  click(part("pin"));
  auto& strip = find<QListWidget>(panel, "pinned");
  EXPECT_EQ(strip.item(0)->text(), "negated\nno value yet");
  click(*strip.viewport(), {10, 10});
  resume(Goal::Kind::End);
  EXPECT_EQ(strip.item(0)->text(), "negated\n-3 … -1");
  EXPECT_EQ(document.selectedTensor().tensor, 2);
  EXPECT_EQ(shown.subject().name, "negated");
  select(0);
  EXPECT_EQ(shown.subject().name, "x");
}

TEST_F(TensorPanelTest, AnEditIsMarkedRecomputedAndUndone) {
  openChain({.code = Op::Abs}, floats({3}, {1, 2, 3}));
  resume(Goal::Kind::End);
  select(1);
  click(picture, pointOf(1));
  press(picture, Qt::Key_F2);
  enter(part("entry"), "-9");
  EXPECT_EQ(header.badge(), "edited");
  EXPECT_EQ(textOf("readout"), "[1]  -9");
  EXPECT_THAT(valueOf(2), ElementsAre(1, 9, 3));

  chooseFrom(*panel.menu(), "Load");
  answerFileDialog(folder.write("new.csv", "4,-5,6"));
  EXPECT_THAT(valueOf(2), ElementsAre(4, 5, 6));
  click(part("undoEdit"));
  click(part("undoEdit"));
  EXPECT_EQ(header.badge(), "");
  EXPECT_THAT(valueOf(2), ElementsAre(1, 2, 3));
}

TEST_F(TensorPanelTest, AQuantizedElementIsTypedAsRealOrStored) {
  openFeatures();
  click(picture, pointOf(0));
  press(picture, Qt::Key_7);
  press(part("entry"), Qt::Key_Return);
  EXPECT_EQ(valueOf(0)[0], 16);
  chooseFrom(*panel.menu(), "Show Stored");
  for (const char* text : {"7", "300"}) {
    press(picture, Qt::Key_Return);
    enter(part("entry"), text);
  }
  EXPECT_EQ(valueOf(0)[0], 7);
  EXPECT_EQ(failure, "int8 cannot hold 300");
}

TEST_F(TensorPanelTest, AnOperatorWithoutAKernelIsPassedBySupplyingItsResult) {
  openChain({.code = Op::Custom, .customCode = "Absent"}, floats({2}, {1, 2}));
  resume(Goal::Kind::End);
  select(2);
  EXPECT_THAT(textOf("message"), HasSubstr("cannot run"));
  click(part("supplyByFilling"));
  enter(part("entry"), "0.5");
  resume(Goal::Kind::End);
  EXPECT_EQ(document.state().run.phase, RunStatus::Phase::Finished);
  EXPECT_THAT(valueOf(2), ElementsAre(0.5, 0.5));
}

}  // namespace
}  // namespace cs::test
