#include <QComboBox>
#include <QLabel>
#include <QListView>
#include <QPushButton>

#include "core/data/npy.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/evaluate/evaluation.h"
#include "core/ir/convert.h"
#include "tests/support/answering_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/panel.h"
#include "widgets/results/score_chart.h"
#include "widgets/theme.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Results : public WindowFixture {
 protected:
  void show(const ModelPtr& model, const Value& input = Value::zeros(f32({1, 16, 16, 1}))) {
    open(model);
    writeNpy(folder / "input.npy", input);
    drop(folder / "input.npy");
    choose("Results");
  }

  QImage painted() const { return find<QWidget>(window, "answerView").grab().toImage(); }

  /// At shares of the square picture that fills the view.
  QColor colourAt(double x, double y) const {
    const QImage image = painted();
    const int side = std::min(image.width(), image.height()) - 16;
    return image.pixelColor((image.width() - side) / 2 + qRound(x * side), 8 + qRound(y * side));
  }

  int pixelsIn(const QColor& colour) const {
    const QImage image = painted().convertToFormat(QImage::Format_RGB32);
    const std::span pixels(reinterpret_cast<const QRgb*>(image.constBits()),
                           image.sizeInBytes() / sizeof(QRgb));
    return static_cast<int>(std::ranges::count(pixels, colour.rgb()));
  }

  /// The example digits, as a set with `change` applied to each pixel.
  std::string writeDigits(const std::function<float(float)>& change = std::identity()) {
    std::vector<Value> digits;
    Ints labels;
    for (int i = 0; i < 30; ++i) {
      const std::string name = resource("examples/samples/digit_" +
                                        std::to_string(labels.emplace_back(i % 10)) + ".npy");
      digits.push_back(parseNpy(ByteSource::open(name).readAll()).clone());
      for (float& x : digits.back().writable<float>()) x = change(x);
    }
    writeNpz(folder / "set.npz", {{"x", stack(digits)}, {"y", list(labels)}});
    return folder / "set.npz";
  }
};

TEST_F(Results, ClassesAreBarsWithTheReferencesBesideThem) {
  drop(resource("examples/digits_int8_broken.tflite"));
  choose("Results");
  EXPECT_THAT(find<QLabel>(find<QWidget>(window, "results"), "hint").text().toStdString(),
              HasSubstr("Choose an input"));
  drop(resource("examples/samples/digit_3.png"));
  EXPECT_GT(pixelsIn(Theme::light().accent), 200);
  EXPECT_EQ(pixelsIn(Theme::light().warning), 0);
  perform(document,
          [](Session& session) { session.setReference({resource("examples/digits_f32.tflite")}); });
  EXPECT_GT(pixelsIn(Theme::light().warning), 200);
  EXPECT_THAT(textOf("answer"), testing::EndsWith("lass 3"));
}

TEST_F(Results, ABoxLiesWhereTheDetectorSays) {
  show(makePointer(floats({1, 2, 5}, {4, 8, 12, 14, 0.9F, 0, 0, 2, 2, 0.1F}), true));
  EXPECT_EQ(find<QComboBox>(window, "resultForm").currentText(), "Boxes");
  EXPECT_GT(colourAt(0.25, 0.7).lightness(), 60);
  EXPECT_GT(colourAt(0.75, 0.7).lightness(), 60);
  EXPECT_EQ(colourAt(0.5, 0.7), QColor(Qt::black));
  EXPECT_EQ(colourAt(0.125, 0.06), QColor(Qt::black));
}

TEST_F(Results, KeypointsAreDotsOnThePicture) {
  std::vector<float> points;
  for (int i = 0; i < 17; ++i) points.insert(points.end(), {0.2F, 0.7F, 0.9F});
  show(makePointer(floats({1, 1, 17, 3}, points), false));
  EXPECT_EQ(textOf("answer"), "17 keypoints");
  EXPECT_GT(colourAt(0.7, 0.2).lightness(), 60);
  EXPECT_EQ(colourAt(0.2, 0.7), QColor(Qt::black));
}

TEST_F(Results, AMaskLiesOverThePictureUntilTheUserSaysOtherwise) {
  show(makeSegmenter(127.5F), ramp({1, 16, 16, 1}));
  EXPECT_EQ(textOf("answer"), "50.0% marked");
  EXPECT_EQ(colourAt(0.5, 0.25).saturation(), 0);
  EXPECT_GT(colourAt(0.5, 0.75).saturation(), 20);
  auto& form = find<QComboBox>(window, "resultForm");
  QTest::keyClicks(&form, "P");
  settle(document);
  EXPECT_EQ(state().resultForm, ResultForm::Picture);
  EXPECT_GT(pixelsIn(Qt::black), 1000);
  QTest::keyClick(&form, Qt::Key_Home);
  settle(document);
  EXPECT_THAT(textOf("banner"), HasSubstr("No output has the shape of classes"));
  EXPECT_EQ(form.currentText(), "Picture");
}

TEST_F(Results, AClickOnAStreamsScoresBringsThatRecordsState) {
  open(makeAccumulator());
  perform(document, [](Session& session) {
    session.setInputs(
        {.sources = {InputSource::arrays({StoredArray::held("", floats({4, 1}, {1, 2, 4, 8}))})},
         .isSequence = true});
  });
  choose("Results");
  auto& chart = find<ScoreChart>(window);
  click(chart, chart.positionOf(2));
  EXPECT_EQ(state().inputs.record, 2);
  EXPECT_EQ(textOf("answer"), "7");
  press(Qt::Key_F5);
  EXPECT_THAT(valueOf("sum"), ElementsAre(107));
}

TEST_F(Results, ARecordThatFlippedLeadsToTheOperator) {
  drop(resource("examples/digits_int8_broken.tflite"));
  answerWithFile(writeDigits());
  choose("Data Set");
  answerWithFile(resource("examples/digits_f32.tflite"));
  choose("Reference Model");
  EXPECT_THAT(textOf("score"), HasSubstr("The reference has an accuracy of 100.0%"));
  const EvaluationPtr evaluation = state().evaluation.result;
  auto& gallery = find<QListView>(window, "gallery");
  ASSERT_EQ(gallery.model()->rowCount(), evaluation->changed.size());
  const QModelIndex second = gallery.model()->index(1, 0);
  EXPECT_FALSE(second.data(Qt::DecorationRole).value<QImage>().isNull());

  clickRow(gallery, second);
  EXPECT_EQ(state().inputs.record, evaluation->changed[1]);
  const ComparisonPtr comparison = state().comparison.result;
  ASSERT_TRUE(comparison && comparison->culprit);
  EXPECT_EQ(comparison->records, 1);
  EXPECT_EQ(selected().node, comparison->culprit);
  EXPECT_THAT(textOf("lead"), HasSubstr("The culprit is"));
  EXPECT_TRUE(gallery.isVisible());
  EXPECT_THAT(textOf("answer"), HasSubstr("the reference has"));
}

TEST_F(Results, OneClickMendsThePreprocessing) {
  drop(resource("examples/digits_f32.tflite"));
  answerWithFile(writeDigits([](float x) { return 2 * x - 1; }));
  choose("Data Set");
  EXPECT_THAT(textOf("advice"), HasSubstr("0..1"));
  click(find<QPushButton>(window, "followsAdvice"));
  EXPECT_THAT(textOf("score"), HasSubstr("an accuracy of 100.0%"));
  EXPECT_EQ(textOf("advice"), "");
}

}  // namespace
}  // namespace cs::test
