#include "core/run/breakpoint.h"

#include <gtest/gtest.h>

#include "core/run/interpreter.h"
#include "tests/support/model_builder.h"

namespace cs::test {
namespace {

bool stopsAt(const std::string& name, const std::string& pattern) {
  ModelBuilder b;
  b.op(Op::Neg, {b.input(f32({}))}, {}, name);
  Program program(b.build());
  Interpreter interpreter(program);
  interpreter.start(0, {floats({}, {1})});
  return ArmedBreakpoint({.namePattern = pattern}, {}).stopsBefore(b.model(), interpreter, 0);
}

TEST(Breakpoint, OnlyStarsAndQuestionMarksAreWildcards) {
  EXPECT_TRUE(stopsAt("net/layers[3]/neg", "layers[3]"));
  EXPECT_TRUE(stopsAt("net/layers[3]/neg", "net*[?]"));
  EXPECT_TRUE(stopsAt("a\\b", "a\\b"));
  EXPECT_FALSE(stopsAt("net/layers3/neg", "layers[3]"));
}

}  // namespace
}  // namespace cs::test
