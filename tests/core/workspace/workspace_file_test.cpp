#include "core/workspace/workspace_file.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/format/model_file.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"
#include "tests/support/values.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Format version 1, as written by hand.
constexpr std::string_view kFirstVersion = R"({
  "format": "circlescope-workspace", "version": 1, "model": "m.tflite",
  "inputs": {"sources": ["x=x.txt"]},
  "breakpoints": [
    {"operator": {"subgraph": 0, "index": 0, "name": "large"}, "condition": "after", "first_hit": 2},
    {"operator": {"subgraph": 0, "index": 1, "name": "gone"}},
    {"condition": "python", "expression": "output.max() > 1"}],
  "pinned": [{"subgraph": 0, "index": 99, "name": "root"}],
  "hooks": "Spy.py"})";

class WorkspaceFiles : public testing::Test {
 protected:
  WorkspaceFiles() {
    saveModel(*makeFloatChain(), folder / "m.tflite");
    folder.write("x.txt", "4 9");
  }

  TempFolder folder;
  Session session;
};

TEST_F(WorkspaceFiles, SurviveMovingTheirFolder) {
  session.open(folder / "m.tflite");
  session.setInputs({.sources = {InputSource::file(folder / "x.txt")}});
  const std::vector<Breakpoint> breakpoints = {{.node = NodeRef{0, 2}, .isEnabled = false},
                                               {.operatorType = "NEG",
                                                .namePattern = "y*",
                                                .condition = Breakpoint::Condition::Saturated,
                                                .share = 0.25,
                                                .firstHit = 3}};
  session.setBreakpoints(breakpoints);
  session.setPinned({{0, 1}});
  writeWorkspaceFile(session.state(), folder / "w.circlescope");
  const TempFolder other;
  std::filesystem::rename(folder.path(), other / "작업 폴더");

  Session next;
  EXPECT_THAT(openWorkspace(next, readWorkspaceFile(other / "작업 폴더/w.circlescope"), false),
              IsEmpty());
  EXPECT_TRUE(next.state().breakpoints == breakpoints);
  EXPECT_THAT(next.state().pinned, ElementsAre(TensorRef{0, 1}));
  EXPECT_THAT(numbersOf(next.state().inputs.values[0]), ElementsAre(4, 9));
}

TEST_F(WorkspaceFiles, GoByNameAndRunNoPythonUnasked) {
  const WorkspaceFile file =
      readWorkspaceFile(folder.write("w.circlescope", "\xEF\xBB\xBF" + std::string(kFirstVersion)));
  EXPECT_THAT(file.python(), ElementsAre(HasSubstr("/Spy.py"), "output.max() > 1"));
  EXPECT_THAT(openWorkspace(session, file, false),
              ElementsAre(HasSubstr("no longer has the operator 'gone'")));
  const SessionState& state = session.state();
  ASSERT_EQ(state.breakpoints.size(), 2);
  EXPECT_EQ(state.breakpoints[0].node, (NodeRef{0, 2}));
  EXPECT_FALSE(state.breakpoints[1].isEnabled);
  EXPECT_THAT(state.pinned, ElementsAre(TensorRef{0, 1}));
  EXPECT_THAT(numbersOf(state.inputs.values[0]), ElementsAre(4, 9));
  EXPECT_EQ(state.hooksPath, "");
}

TEST_F(WorkspaceFiles, SayWhatIsWrongWithThem) {
  const auto errorFor = [&](std::string_view text) {
    return errorOf([&] { readWorkspaceFile(folder.write("w.circlescope", text)); });
  };
  EXPECT_THAT(errorFor(kFirstVersion.substr(0, 80)),
              HasSubstr("w.circlescope: the workspace is damaged"));
  EXPECT_THAT(errorFor("[1]"), HasSubstr("not a Circlescope workspace"));
  EXPECT_THAT(errorFor(R"({"format": "circlescope-workspace", "version": 2})"),
              HasSubstr("format version 2"));
  EXPECT_THAT(errorFor(R"({"format": "circlescope-workspace", "version": 1, "model": 3})"),
              HasSubstr("must be string"));
  EXPECT_THAT(errorFor(std::string(100'000, '[')), HasSubstr("nested too deeply"));
  std::string keys = "{";
  for (int i = 0; i < 100'000; ++i) keys += fmt::format(R"("{}": 0, )", i);
  EXPECT_THAT(errorFor(keys), HasSubstr("too many keys"));
  EXPECT_THAT(errorFor(R"({"format": "circlescope-workspace", "version": 1e99})"),
              HasSubstr("reads up to 1"));
}

}  // namespace
}  // namespace cs::test
