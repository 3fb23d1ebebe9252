#include <flatbuffers/flexbuffers.h>
#include <gmock/gmock.h>

#include "core/format/custom_options.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string flexOptions(const std::string& nodeDef) {
  flexbuffers::Builder builder;
  builder.Vector([&] {
    builder.String("Op");
    builder.String(nodeDef);
  });
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

/// As TensorFlow 2.19 serializes it.
constexpr char kNodeDef[] =
    "\022\002Op\052\007\012\001T\022\002\060\001\052\016\012\005alpha\022\005\045\000\000\000"
    "\077\052\015\012\001f\022\010R\006\012\004body\052\012\012\004keep\022\002\050\001\052"
    "\020\012\001n\022\013\030\377\377\377\377\377\377\377\377\377\001\052\021\012\007padd"
    "ing\022\006\022\004SAME\052\034\012\005shape\022\023\072\021\022\013\010\377\377\377\377"
    "\377\377\377\377\377\001\022\002\010\003\052\022\012\007strides\022\007\012\005\032\003"
    "\001\254\002\052\017\012\005types\022\006\012\004\062\002\003\007\052\023\012\005valu"
    "e\022\012B\010\010\011\022\004\022\002\010\002";
constexpr std::string_view kWhole(kNodeDef, sizeof(kNodeDef) - 1);

TEST(FlexAttributes, AreTheOperatorsOptions) {
  const std::string bytes = flexOptions(std::string(kWhole));
  const CustomOptions options(bytes);
  EXPECT_THAT(options.entries(),
              ElementsAre(Pair("T", "float32"), Pair("alpha", "0.5"), Pair("f", "body"),
                          Pair("keep", "true"), Pair("n", "-1"), Pair("padding", "SAME"),
                          Pair("shape", "[-1, 3]"), Pair("strides", "[1, 300]"),
                          Pair("types", "[int32, string]"), Pair("value", "int64[2]")));
  EXPECT_EQ(options.integer("n"), -1);
}

TEST(FlexAttributes, OfADamagedNodeDefAreNone) {
  const std::string bytes = flexOptions(std::string(kWhole.substr(0, kWhole.size() - 1)));
  EXPECT_THAT(CustomOptions(bytes).entries(), testing::IsEmpty());
}

}  // namespace
}  // namespace cs::test
