#include <QComboBox>
#include <QLineEdit>
#include <QTableView>
#include <QToolButton>

#include "core/diagnose/compare/comparison.h"
#include "tests/support/language_models.h"
#include "tests/window/window_fixture.h"
#include "widgets/generate/token_charts.h"
#include "widgets/generate/token_strip.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Generating : public WindowFixture {
 protected:
  void generateFrom(const QString& prompt) {
    showPanel("generate");
    auto& field = find<QLineEdit>(window, "prompt");
    field.setFocus();
    field.selectAll();
    type(prompt);
    press(Qt::Key_Return);
  }
  int64_t currentToken() const { return state().run.generation->turn().first; }

  TokenStrip& strip = find<TokenStrip>(window);
};

TEST_F(Generating, TheExampleTellsItsStoryAndEachTokenCanBeVisited) {
  choose("stories.litertlm");
  press(Qt::Key_F5);
  EXPECT_THAT(textOf("generated"), StartsWith("The fox found a red kite by the"));
  EXPECT_THAT(textOf("generated"), HasSubstr("the red kite"));

  choose("Restart");
  click(strip, strip.boxOf(6).center());
  EXPECT_THAT(textOf("stack"), HasSubstr("decode token 6"));
  press(Qt::Key_F7);
  EXPECT_THAT(textOf("stack"), HasSubstr("prefill_8 tokens 0 to 5"));
  press(Qt::Key_F10);
  EXPECT_EQ(currentToken(), 6);

  press(Qt::Key_F5);
  document.goToToken(7);
  settle(document);
  EXPECT_EQ(textOf("candidatesTitle"), "After token 7, ' by'");
  EXPECT_EQ(find<CandidateBars>(window).bars().at(0).piece, " the");
  EXPECT_THAT(find<AttentionPictures>(window).map().shape(), ElementsAre(4, 8, 8));
  EXPECT_EQ(find<CachePicture>(window).map().names.size(), 4);

  QTest::mouseClick(&strip, Qt::RightButton, {}, strip.boxOf(9).center());
  press(Qt::Key_F5);
  EXPECT_THAT(textOf("stack"), HasSubstr("Before token 9"));
  EXPECT_EQ(currentToken(), 9);
}

TEST_F(Generating, TokensAreTypedAsNumbersWhereThereIsNoTokenizer) {
  open(std::make_shared<Model>(decoderModel()));
  EXPECT_TRUE(strip.isHidden());
  generateFrom("1, 2, 50");
  EXPECT_THAT(textOf("generated"), HasSubstr("outside the vocabulary of 0 to 49"));
  EXPECT_EQ(state().prompt(), nullptr);
  press(Qt::Key_Backspace);
  press(Qt::Key_Return);
  EXPECT_EQ(state().signature, "decode");
  EXPECT_EQ(state().run.phase, RunStatus::Phase::Finished);
  EXPECT_THAT(textOf("generated"), HasSubstr("holds no more than 16"));
  EXPECT_FALSE(strip.isHidden());

  drop(resource("examples/digits_f32.tflite"));
  EXPECT_TRUE(strip.isHidden());
  showPanel("problems");
  EXPECT_TRUE(find<QWidget>(find<QWidget>(window, "problems"), "generate tab").isHidden());
}

TEST_F(Generating, AComparisonLeadsToTheOperatorAndItsTableToTheTokens) {
  choose("stories_broken.litertlm");
  answerWithFile(resource("examples/stories.litertlm"));
  choose("Compare with");
  EXPECT_THAT(textOf("culprit"), HasSubstr("That is at token 16 (decode)"));
  EXPECT_EQ(document.facts()->node(selected()).code, Op::FloorMod);

  choose("Evaluate");
  auto& table = find<QTableView>(window, "evaluatedPositions");
  clickRow(table, table.model()->index(1, 0));
  EXPECT_TRUE(state().run.generation->turn().takes(1));
}

}  // namespace
}  // namespace cs::test
