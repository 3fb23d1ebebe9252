#include "widgets/passes/passes_panel.h"

#include <QApplication>
#include <QClipboard>
#include <QListWidget>
#include <QTabBar>
#include <QTreeWidget>

#include "core/data/npy.h"
#include "core/format/model_file.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/window/panel_fixture.h"
#include "widgets/graph/graph_view.h"
#include "widgets/passes/edit_actions.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Twelve times an ADD of one and a RELU: operators 0 to 23. The first ADD is an output too.
class PassesPanelTest : public PanelFixture<PassesPanel> {
 protected:
  PassesPanelTest() : PanelFixture({280, 700}) {
    ModelBuilder b;
    TensorId x = b.input(f32({1, 4}), "x");
    for (int i = 0; i < 12; ++i) {
      const TensorId sum = b.op(Op::Add, {x, b.constant(floats({1}, {i == 11 ? -99.0F : 1.0F}))},
                                Options::of(AddOptions()), "sum" + std::to_string(i));
      if (i == 0) b.output(sum);
      x = b.op(Op::Relu, {sum}, {}, "relu" + std::to_string(i));
    }
    b.output(x);
    open(b.build());
    menu.addActions(edits.all());
  }

  const Graph& graph() const { return document.facts()->graph(0); }
  void select(Selection selection) {
    document.select(std::move(selection));
    settle(document);
  }
  void choosePass(const std::string& words) { enter(part("search"), words); }
  void showHistory() {
    auto& tabs = find<QTabBar>(panel);
    click(tabs, tabs.tabRect(1).center());
  }
  /// In the dialog of an edit by hand.
  void answer(const QString& field, const std::string& text) {
    enter(part(field), text);
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  EditActions& edits = *new EditActions(document, &panel);
  QMenu menu;
};

TEST_F(PassesPanelTest, SaysWhyAPassIsHeldBackUntilShapesAreFixed) {
  ModelBuilder b;
  b.output(b.op(Op::Squeeze, {b.input(f32({1, 1, 6}), "x")}, Options::of(SqueezeOptions{{1}})));
  open(b.build());
  choosePass("substitute_squeeze");
  select(Selection::of(NodeRef{0, 0}));
  EXPECT_THAT(textOf("reason"), HasSubstr("once 'x' is resized to [2,1,6]"));
  EXPECT_FALSE(part("applyAll").isEnabled());
  press(part("resizable"), Qt::Key_Space);
  click(part("applyAll"));
  EXPECT_EQ(graph().nodes[0].code, Op::Reshape);
}

TEST_F(PassesPanelTest, FitsToMicroAndSaysWhatIsLeft) {
  ModelBuilder b;
  const TensorId square = b.op(Op::Pow, {b.input(f32({4}), "x"), b.constant(floats({}, {2}))});
  b.output(b.op(Op::Pow, {square, b.constant(floats({}, {1.7F}))}));
  open(b.build());
  click(part("fit"));
  EXPECT_EQ(graph().nodes[0].code, Op::Mul);
  EXPECT_THAT(textOf("difference"), HasSubstr("Weights: 8 → 4 bytes"));
  EXPECT_THAT(textOf("unmended"), HasSubstr("Not mended: 1 obstacle (before: 2)"));
  EXPECT_THAT(document.state().versions[1].flags, testing::Contains("micro"));
}

TEST_F(PassesPanelTest, CountsLightsAndExplainsMatches) {
  choosePass("activation_func");
  EXPECT_EQ(find<QTreeWidget>(panel).currentItem()->text(1), "11");
  EXPECT_THAT(textOf("summary"), HasSubstr("into the operator before it"));
  EXPECT_EQ(document.highlight().size(), 22);
  select({0, {1}});
  EXPECT_EQ(textOf("reason"),
            "Leaves operator 1 alone: the result of ADD 'sum0' is used elsewhere too.");
  EXPECT_FALSE(part("applySelected").isEnabled());

  choosePass("remove_fakequant");
  EXPECT_EQ(textOf("values"), "Changes values on purpose.");
  EXPECT_THAT(document.highlight(), IsEmpty());
  EXPECT_FALSE(part("applyAll").isEnabled());
}

TEST_F(PassesPanelTest, AppliesToOneMatchTheSelectionAndAll) {
  choosePass("activation_func");
  click(part("next"));
  click(part("next"));
  EXPECT_EQ(textOf("position"), "Match 2 of 11");
  click(part("applyOne"));
  EXPECT_EQ(nodeName(graph(), graph().nodes[4]), "relu2");
  EXPECT_THAT(textOf("difference"), HasSubstr("24 → 23 operators"));
  EXPECT_EQ(textOf("verdict"), "Values kept on random inputs.\nLargest difference: 0");

  select({0, {0, 2, 6}});
  click(part("applySelected"));
  EXPECT_EQ(graph().nodes.size(), 21);
  click(part("applyAll"));
  EXPECT_EQ(graph().nodes.size(), 13);
  EXPECT_EQ(textOf("position"), "No match in this model");
}

TEST_F(PassesPanelTest, APassTakesParametersAndOneThatFailsChangesNothing) {
  choosePass("change_outputs");
  enter(part("change_outputs"), "absent");
  click(part("applyAll"));
  EXPECT_THAT(failure.toStdString(), HasSubstr("there is no tensor 'absent'"));
  EXPECT_EQ(document.state().versions.size(), 1);
  enter(part("change_outputs"), "relu1");
  click(part("applyAll"));
  EXPECT_EQ(graph().nodes.size(), 4);
}

TEST_F(PassesPanelTest, TheHistoryJumpsAndBecomesACommandLine) {
  select({0, {23}});
  chooseFrom(menu, "Bypass");
  EXPECT_THAT(textOf("verdict"), HasSubstr("in 'relu11'"));
  click(part("simplify"));
  showHistory();
  click(part("copy"));
  EXPECT_EQ(QApplication::clipboard()->text(),
            "# Left out, since no option does it: Bypass operator 23 (RELU)\n"
            "circlescope optimize --simplify MODEL model.optimized.tflite");

  auto& history = find<QListWidget>(panel, "history");
  EXPECT_THAT(history.item(1)->text().toStdString(), HasSubstr("values differ"));
  click(*history.viewport(), history.visualItemRect(history.item(0)).center());
  EXPECT_EQ(graph().nodes.size(), 24);
  press(history, Qt::Key_End);
  EXPECT_EQ(graph().nodes.size(), 13);
}

TEST_F(PassesPanelTest, BeforeAndAfterAreMarkedAndScrollTogether) {
  click(part("simplify"));
  click(part("compare"));
  auto& before = find<GraphView>(panel, "before");
  auto& after = find<GraphView>(panel, "after");
  EXPECT_EQ(before.marks().rings.size(), 22);
  EXPECT_EQ(after.marks().rings.size(), 11);
  EXPECT_THAT(textOf("legend"), HasSubstr("11 removed"));

  before.moveCamera(before.source().diagram()->itemOf(12).rect.centre(), 1.5);
  EXPECT_NEAR(after.camera().centre.y, after.source().diagram()->itemOf(7).rect.centre().y, 0.5);
  EXPECT_EQ(after.camera().zoom, 1.5);
  const double start = before.camera().centre.y;
  const QPointF middle = after.viewport()->rect().center();
  QWheelEvent wheel(middle, middle, {}, {0, -120}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(after.viewport(), &wheel);
  EXPECT_GT(before.camera().centre.y, start);
}

TEST_F(PassesPanelTest, ARefusedEditByHandKeepsItsDialog) {
  select({0, {2}});
  chooseFrom(menu, "Rename");
  answer("Name", "relu0");
  EXPECT_EQ(textOf("problem"), "A tensor is called 'relu0' already.");
  answer("Name", "second");
  EXPECT_EQ(nodeName(graph(), graph().nodes[2]), "second");
  EXPECT_EQ(panel.findChild<QDialog*>(), nullptr);

  select(Selection::of(TensorRef{0, graph().inputs[0]}));
  chooseFrom(menu, "Fix Input Shape");
  answer("Shape", "3, 4");
  EXPECT_THAT(graph().tensors[graph().outputs[1]].type.shape, ElementsAre(3, 4));

  select({0, {2}});
  chooseFrom(menu, "Mark as Output");
  EXPECT_EQ(graph().outputs.size(), 3);
  chooseFrom(menu, "Change Options");
  choose(part("fused_activation_function"), "RELU6");
  press(find<QDialog>(panel), Qt::Key_Return);
  EXPECT_EQ(graph().nodes[2].options.as<AddOptions>().fusedActivationFunction, Activation::Relu6);
  EXPECT_EQ(document.state().version, 4);
}

TEST_F(PassesPanelTest, ACutComesWithItsInputValues) {
  perform(document,
          [](Session& session) { session.setInputValues({floats({1, 4}, {-5, 0, 1, 2})}); });
  select({0, {2, 3}});
  chooseFrom(menu, "Cut Out");
  answerFileDialog(folder / "cut.tflite");
  const Value input = readNpz(ByteSource::open(folder / "cut.inputs.npz")).at(0).value;
  EXPECT_THAT(numbersOf(input), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(
      numbersOf(runModel(std::make_shared<Model>(loadModel(folder / "cut.tflite")), {input})[0]),
      ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace cs::test
