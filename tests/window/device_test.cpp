#include <QClipboard>
#include <QGuiApplication>
#include <QTableView>

#include "core/ir/convert.h"
#include "tests/support/model_builder.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"

namespace cs::test {
namespace {

using testing::HasSubstr;

class Device : public WindowFixture {};

constexpr auto kTicks = "0,SQRT,30\n1,DIV,50\n2,MUL,15\n3,NEG,5\n";

TEST_F(Device, AWeightThatMicroCannotDecodeMarksTheCardThatShowsIt) {
  ModelBuilder b;
  const TensorId halves = b.constant(cast(floats({2}, {1, 2}), DType::Float16));
  const TensorId weight = b.op(Op::Dequantize, {halves});
  b.output(b.op(Op::Neg, {b.op(Op::Add, {b.input(f32({2})), weight})}));
  open(b.build());
  perform(document, [](Session& session) { session.setTarget(Target::Micro); });
  showPanel("problems");
  EXPECT_THAT(view().marks().rings, testing::ElementsAre(testing::Key(1)));
  EXPECT_THAT(colourByTarget(*document.facts(), Target::Micro).values[0],
              testing::ElementsAre(1, 1, 0));
}

TEST_F(Device, AWeightInFloat16HasValuesBeforeARunAndCostsNoStep) {
  ModelBuilder b;
  const TensorId halves = b.constant(cast(floats({2}, {1, 2}), DType::Float16));
  const TensorId weight = b.op(Op::Dequantize, {halves});
  b.output(b.op(Op::Neg, {b.op(Op::Add, {b.input(f32({2})), weight})}));
  const ModelPtr model = b.build();
  open(model);
  EXPECT_THAT(valueOf(model->graphs[0].tensors[weight].name), testing::ElementsAre(1, 2));
  press(Qt::Key_F10);
  EXPECT_EQ(view().marks().current, 2);
}

TEST_F(Device, AProfileLeadsTheTableAndColoursTheGraphUntilAnotherReplacesIt) {
  open(makeFloatChain());
  answerWithFile(folder.write("ticks.log", kTicks));
  choose("Open Device Profile");
  auto& table = find<QTableView>(find<QWidget>(window, "profile"));
  clickRow(table, table.model()->index(0, 1));
  EXPECT_EQ(selected(), (NodeRef{0, 1}));
  EXPECT_EQ(textOf("profile source"), "ticks.log: 4 operators took 100 ticks on the device");
  EXPECT_EQ(view().marks().colouring->name, "Device ticks");
  const int columns = table.model()->columnCount();

  QGuiApplication::clipboard()->setText(
      "SQRT took 1000 ticks (100 ms).\nDIV took 2000 ticks (200 ms).\n"
      "MUL took 9000 ticks (900 ms).\nNEG took 10 ticks (1 ms).\n");
  choose("Paste Device Profile");
  clickRow(table, table.model()->index(0, 1));
  EXPECT_EQ(selected(), (NodeRef{0, 2}));
  EXPECT_EQ(view().marks().colouring->name, "Device time");
  EXPECT_EQ(table.model()->columnCount(), columns);
}

TEST_F(Device, AProfileOfAnotherModelIsRefused) {
  open(makeLoop(10));
  QString failure;
  QObject::connect(&document, &Document::failed, [&](const QString& why) { failure = why; });
  QGuiApplication::clipboard()->setText(kTicks);
  choose("Paste Device Profile");
  EXPECT_THAT(failure.toStdString(), HasSubstr("another model"));
  EXPECT_TRUE(state().metrics.empty());
}

TEST_F(Device, TheExportTestsTheCurrentInput) {
  open(makeFloatChain());
  drop(folder.write("x.txt", "1 4"));
  answerWithFile(folder / "chain.cc");
  choose("Export for Firmware");
  EXPECT_THAT(contentOf(folder / "chain.cc"), HasSubstr("resolver.AddSqrt()"));
  EXPECT_THAT(contentOf(folder / "chain_check.cc"),
              HasSubstr("0x00, 0x00, 0x80, 0x3f, 0x00, 0x00, 0x80, 0x40,"));
}

}  // namespace
}  // namespace cs::test
