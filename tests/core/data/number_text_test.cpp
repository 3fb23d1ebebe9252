#include "core/data/number_text.h"

#include <gmock/gmock.h>

#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusalOf(std::string_view text) {
  return errorOf([&] { parseNumberTable(text); });
}

TEST(NumberText, TellsCommentsFromCellsWithAHash) {
  EXPECT_THAT(parseNumberTable("1 2  # x/255\n# why?\n3. 4. # end\n").numbers,
              ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(refusalOf("0.5\n1.#INF00\n"), "line 2: '1.#INF00' is not a number");
  EXPECT_EQ(refusalOf("1\n#DIV/0!\n"), "line 2: '#DIV/0!' is not a number");
}

TEST(NumberText, ASemicolonInACommentDoesNotMakeCommasDecimal) {
  EXPECT_THAT(refusalOf("# counts; raw\n\"1,234\",5\n"), HasSubstr("may be decimal"));
  EXPECT_THAT(parseNumberTable("1,125;5\n").numbers, ElementsAre(1.125, 5));
}

TEST(NumberText, TruthHasNoSignOrBase) {
  EXPECT_EQ(parseNumber(" True "), 1);
  EXPECT_EQ(parseNumber("FALSE"), 0);
  EXPECT_FALSE(parseNumber("-true").has_value());
  EXPECT_FALSE(parseNumber("0xtrue").has_value());
}

}  // namespace
}  // namespace cs::test
