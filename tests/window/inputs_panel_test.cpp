#include "widgets/inputs/inputs_panel.h"

#include <QAbstractItemView>

#include "core/data/npy.h"
#include "tests/support/model_builder.h"
#include "tests/window/panel_fixture.h"

namespace cs::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class InputsPanelTest : public PanelFixture<InputsPanel> {
 protected:
  InputsPanelTest() : PanelFixture({260, 500}) {}

  /// Each input is also an output. They have one name, so only their positions tell them apart.
  void openWithInputs(const std::vector<Shape>& shapes) {
    ModelBuilder b;
    for (const Shape& shape : shapes) b.output(b.input(f32(shape), "x"));
    open(b.build());
  }
  QWidget& field(int input, const QString& name) const {
    return find<QWidget>(part(QString("input%1").arg(input)), name);
  }
  void chooseKind(int input, int kind) {
    auto& box = static_cast<QComboBox&>(field(input, "kind"));
    box.showPopup();
    press(*box.view(), Qt::Key_Home);
    for (int step = 0; step < kind; ++step) press(*box.view(), Qt::Key_Down);
    press(*box.view(), Qt::Key_Return);
  }
  void chooseFile(int input, const std::string& path) {
    chooseKind(input, QFileInfo(path.c_str()).isDir() ? 3 : 2);
    answerFileDialog(path);
  }
  Numbers fed(int input) const { return numbersOf(document.state().inputs.values[input]); }
};

TEST_F(InputsPanelTest, EachInputIsRandomOrAConstant) {
  openWithInputs({{2}, {2}});
  const Numbers unseeded = fed(0);
  chooseKind(1, 1);
  enter(field(1, "argument"), "2.5");
  EXPECT_EQ(fed(0), unseeded);
  EXPECT_THAT(fed(1), Each(2.5));
  enter(field(0, "argument"), "7");
  EXPECT_NE(fed(0), unseeded);
  EXPECT_THAT(document.state().inputs.request.sources,
              ElementsAre(InputSource{"x", InputSource::Kind::Random, "7"},
                          InputSource{"arr_1", InputSource::Kind::Constant, "2.5"}));
  click(field(1, "preview"));
  EXPECT_EQ(document.selectedTensor().tensor, 1);
}

TEST_F(InputsPanelTest, AnArchiveFeedsEveryInputUntilOneIsChanged) {
  openWithInputs({{2}, {1, 3}});
  writeNpz(folder / "both.npz", {{"", ramp({2})}, {"", ramp({3})}});
  chooseFile(0, folder / "both.npz");
  EXPECT_THAT(fed(1), ElementsAre(0, 1, 2));
  EXPECT_EQ(textOf("notices"), "Input 'x': added a batch axis.");
  chooseKind(0, 1);
  EXPECT_THAT(fed(0), Each(0));
  EXPECT_THAT(fed(1), ElementsAre(0, 1, 2));
}

TEST_F(InputsPanelTest, AMisfitShowsBothShapesAndCanBeCorrected) {
  openWithInputs({{1, 2}});
  const Numbers before = fed(0);
  chooseFile(0, folder.write("three.bin", ramp({3, 2}).bytes().text()));
  EXPECT_THAT(textOf("problem"), HasSubstr("takes float32[1,2], but the data is 24 raw bytes"));
  EXPECT_EQ(fed(0), before);
  press(part("sequence"), Qt::Key_Space);
  EXPECT_FALSE(part("problem").isVisible());
  enter(part("record"), "2");
  EXPECT_THAT(fed(0), ElementsAre(4, 5));
}

TEST_F(InputsPanelTest, AFolderHasRecords) {
  openWithInputs({{1}});
  folder.write("a.txt", "1");
  folder.write("b.txt", "2");
  chooseFile(0, folder.path());
  press(part("record"), Qt::Key_Up);
  EXPECT_EQ(textOf("recordName"), "One of 2: b.txt");
  EXPECT_THAT(fed(0), ElementsAre(2));
}

TEST_F(InputsPanelTest, AnImageHasOptionsAndAPreview) {
  openWithInputs({{1, 2, 2, 3}});
  EXPECT_FALSE(part("image").isVisible());
  QImage red(32, 16, QImage::Format_RGB32);
  red.fill(Qt::red);
  ASSERT_TRUE(red.save((folder / "red.jpg").c_str(), nullptr, 100));
  chooseFile(0, folder / "red.jpg");
  const auto previewed = [&] { return field(0, "preview").grab().toImage().pixelColor(20, 20); };
  EXPECT_GT(previewed().red(), 250);
  EXPECT_EQ(find<QLineEdit>(panel, "std").placeholderText(), "255");
  EXPECT_THAT(textOf("notices"), HasSubstr("Stretched the image to 2×2."));

  choose(part("channels"), "B");
  choose(part("resize"), "C");
  enter(part("mean"), "55");
  enter(part("std"), "100");
  EXPECT_GT(previewed().blue(), 250);
  EXPECT_THAT(fed(0)[2], DoubleNear(2, 0.02));
  EXPECT_EQ(document.state().inputs.request.image,
            (ImageOptions{ResizeMode::Crop, ChannelOrder::Bgr, {55}, {100}}));

  const std::string whole = contentOf(folder / "red.jpg");
  chooseFile(0, folder.write("cut.jpg", whole.substr(0, whole.size() - 5)));
  EXPECT_THAT(textOf("problem"), HasSubstr("cut.jpg: the image is truncated"));
}

TEST_F(InputsPanelTest, ASignatureBringsItsOwnInputs) {
  ModelBuilder b;
  b.output(b.input(f32({1})));
  b.addGraph();
  b.output(b.input(f32({5})));
  b.model().signatures = {{"prefill", 0}, {"decode", 1}};
  open(b.build());
  perform(document, [](Session& session) { session.setSignature("decode"); });
  chooseKind(0, 1);
  EXPECT_THAT(fed(0), ElementsAre(0, 0, 0, 0, 0));
}

}  // namespace
}  // namespace cs::test
