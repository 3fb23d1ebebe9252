#include "core/python/source_text.h"

#include <gtest/gtest.h>

namespace cs {
namespace {

/// One letter for each character: the initial of its token's kind, or a dot.
std::string kindsOf(std::u16string_view line, char16_t openQuote = 0) {
  std::string kinds(line.size(), '.');
  for (const SourceToken& token : scanLine(line, openQuote).tokens)
    kinds.replace(token.start, token.length, token.length, "KSCND"[static_cast<int>(token.kind)]);
  return kinds;
}

TEST(SourceText, FindsTheTokensOfALine) {
  EXPECT_EQ(kindsOf(u"if x1 is 2.5: # 'a'"), "KK....KK.NNN..CCCCC");
  EXPECT_EQ(kindsOf(uR"(f('#\'', "if") @ y)"), "..SSSSS..SSSS.....");
  EXPECT_EQ(kindsOf(u"  @cs.after(1)"), "..DDDDDDDDD.N.");
  EXPECT_EQ(kindsOf(u"if' ''' or", '\''), "SSSSSSS.KK");
  EXPECT_EQ(kindsOf(u"'\\"), "SS");
}

TEST(SourceText, InputIsCompleteOnceNothingIsOpenAndABlockHasEnded) {
  for (const char16_t* source : {u"", u"x = 1", u"f(1,\n  2)", u"':' # (", u"if x:\n  y\n  ",
                                 u"if x:\n  y\nz", u"'''a\nb'''", u"{1:\n  2}", u"x)"}) {
    EXPECT_TRUE(isCompleteInput(source)) << testing::PrintToString(source);
  }
  for (const char16_t* source :
       {u"f(", u"if x: # why", u"if x:\n  y", u"@cs.after", u"'''a\n", u"x = \\", u"[1,\n"}) {
    EXPECT_FALSE(isCompleteInput(source)) << testing::PrintToString(source);
  }
}

}  // namespace
}  // namespace cs
