#include <QDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>
#include <QToolButton>

#include "core/analysis/quantization_scheme.h"
#include "core/data/npy.h"
#include "core/diagnose/compare/comparison.h"
#include "core/ir/convert.h"
#include "core/quantize/quantizer.h"
#include "core/workspace/colourings.h"
#include "tests/support/sample_models.h"
#include "tests/window/window_fixture.h"

namespace cs::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

class Quantizing : public WindowFixture {
 protected:
  std::string writeDigits() {
    std::vector<Value> digits;
    for (int i = 0; i < 10; ++i) {
      const std::string name = resource("examples/samples/digit_" + std::to_string(i) + ".npy");
      digits.push_back(parseNpy(ByteSource::open(name).readAll()));
    }
    writeNpz(folder / "set.npz", {{"x", stack(digits)}});
    return folder / "set.npz";
  }

  void compareTheBrokenExample() {
    drop(resource("examples/digits_int8_broken.tflite"));
    drop(writeDigits());
    answerWithFile(resource("examples/digits_f32.tflite"));
    choose("Compare with");
    ASSERT_EQ(state().comparison.result->outcome, Diagnosis::Encoding);
  }

  std::string_view scheme() const { return quantizationScheme(*document.facts()).name; }
};

TEST_F(Quantizing, APreviewChangesNothingAndEachStepCanBeUndone) {
  drop(resource("examples/digits_f32.tflite"));
  answerWithFile(writeDigits());
  choose("Calibration Set");
  const QuantizedPtr preview = state().quantization.result;
  ASSERT_TRUE(preview);
  EXPECT_EQ(scheme(), "float");
  EXPECT_EQ(find<QTableView>(window, "steps").model()->rowCount(), preview->steps.size());

  click(find<QToolButton>(window, "applyQuantization"));
  EXPECT_EQ(scheme(), "int8");
  EXPECT_THAT(textOf("quantized"), HasSubstr("Applied. On 10 records"));
  const int64_t kept = std::ranges::count(preview->steps, true, &QuantizeStep::isKept);
  ASSERT_EQ(state().version, kept);
  EXPECT_THAT(state().versions.back().score, HasSubstr(" dB → "));
  EXPECT_THAT(colouringChoices(state()), Contains(Field(&ColouringChoice::name, "Sensitivity")));
  for (int64_t i = 0; i < kept; ++i) choose("Undo");
  EXPECT_EQ(scheme(), "float");
}

TEST_F(Quantizing, CancellingLeavesTheModel) {
  drop(resource("examples/digits_f32.tflite"));
  drop(writeDigits());
  perform(document, [](Session& session) {
    session.askForQuantization({});
    session.state().quantization.progress->stop.request_stop();
  });
  EXPECT_THAT(state().quantization.failure, HasSubstr("cancelled"));
  EXPECT_FALSE(state().quantization.result);
  EXPECT_EQ(scheme(), "float");
}

TEST_F(Quantizing, SaysWhatItLacks) {
  open(makeFloatChain());
  choose("Preview");
  EXPECT_THAT(textOf("quantized"), HasSubstr("needs calibration data"));
  EXPECT_FALSE(find<QToolButton>(window, "applyQuantization").isEnabled());
}

TEST_F(Quantizing, RepairMendsWhatCompareFound) {
  compareTheBrokenExample();
  click(find<QToolButton>(window, "repair"));
  EXPECT_EQ(state().versions.back().title, "Repair");
  EXPECT_EQ(state().comparison.result->outcome, Diagnosis::Rounding);
  EXPECT_THAT(textOf("culprit"), HasSubstr("No culprit"));
  EXPECT_FALSE(find<QToolButton>(window, "repair").isVisible());
}

TEST_F(Quantizing, ARangeFromTheDataMendsItToo) {
  compareTheBrokenExample();
  answer([this](QDialog& dialog) {
    auto& range = find<QLineEdit>(dialog, "Range");
    const QString old = range.text();
    find<QPushButton>(dialog, "suggest").click();
    settle(document);
    EXPECT_NE(range.text(), old);
    dialog.accept();
  });
  choose("Change Quantization");
  EXPECT_EQ(state().comparison.result->outcome, Diagnosis::Rounding);
}

}  // namespace
}  // namespace cs::test
