#include "core/workspace/workspace_file.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/diagnose/compare/comparison.h"
#include "core/format/model_file.h"
#include "core/python/scripting.h"
#include "core/targets/target.h"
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

/// Every key that the first release writes.
constexpr std::string_view kReleased = R"({
  "format": "circlescope-workspace", "version": 1, "model": "./m.tflite", "signature": "",
  "inputs": {"sources": ["x=./records"], "resize": "crop", "channels": "bgr", "mean": "127.5",
             "deviation": "2", "sequence": true, "record": 1},
  "breakpoints": [
    {"condition": "python", "operator_type": "", "name_pattern": "", "share": 0.1,
     "expression": "output.max() > 1", "first_hit": 2, "enabled": true,
     "operator": {"subgraph": 0, "index": 2, "name": "large"}}],
  "pinned": [{"subgraph": 0, "index": 1, "name": "root"}],
  "hooks": "./Spy.py"})";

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

TEST_F(WorkspaceFiles, OpenWithImageOptionsThatTheFirstReleaseNeverRead) {
  const std::string path = folder.write("w.circlescope", R"({
    "format": "circlescope-workspace", "version": 1, "model": "m.tflite",
    "inputs": {"sources": ["x=x.txt"], "mean": "grey"}})");
  EXPECT_THAT(openWorkspace(session, readWorkspaceFile(path), false),
              ElementsAre(testing::StartsWith("the image options could not be restored")));
  EXPECT_THAT(numbersOf(session.state().inputs.values[0]), ElementsAre(4, 9));
}

TEST_F(WorkspaceFiles, OfTheFirstReleaseOpenWhole) {
  folder.write("Spy.py", "import circlescope\n@circlescope.after\ndef spy(op): pass\n");
  std::filesystem::create_directory(folder / "records");
  folder.write("records/0.txt", "1 1");
  folder.write("records/1.txt", "4 9");
  Session scripted(makePython, {});
  EXPECT_THAT(
      openWorkspace(scripted, readWorkspaceFile(folder.write("w.circlescope", kReleased)), true),
      IsEmpty());
  const SessionState& state = scripted.state();
  EXPECT_THAT(state.path, testing::EndsWith("/m.tflite"));
  EXPECT_THAT(numbersOf(state.inputs.values[0]), ElementsAre(4, 9));
  EXPECT_TRUE(state.inputs.request.isSequence);
  EXPECT_TRUE(state.inputs.request.image ==
              (ImageOptions{ResizeMode::Crop, ChannelOrder::Bgr, {127.5}, {2}}));
  EXPECT_TRUE(state.breakpoints ==
              (std::vector<Breakpoint>{{.node = NodeRef{0, 2},
                                        .condition = Breakpoint::Condition::Python,
                                        .expression = "output.max() > 1",
                                        .firstHit = 2}}));
  EXPECT_THAT(state.pinned, ElementsAre(TensorRef{0, 1}));
  EXPECT_THAT(state.hooksPath, testing::EndsWith("/Spy.py"));
  EXPECT_TRUE(state.referenceSource.isEmpty());
  EXPECT_FALSE(state.target);
}

TEST_F(WorkspaceFiles, KeepTheReferenceAndItsMatchesByName) {
  session.open(folder / "m.tflite");
  session.setInputs({.sources = {InputSource::file(folder / "x.txt")}});
  session.setReference({folder.write("device.log", "root: 2.000 3.000\nother: 0.500 0.750\n")});
  const Graph& graph = session.facts().graph(0);
  const TensorId inverse = graph.nodes[1].output();
  const TensorId large = graph.nodes[2].output();
  session.setCorrections({{inverse, 1}, {large}});
  session.setWhatIf(1);
  session.setTarget(Target::Tflite);
  writeWorkspaceFile(session.state(), folder / "w.circlescope");
  const TempFolder other;
  std::filesystem::rename(folder.path(), other / "moved");
  other.write("moved/device.log", "other: 0.500 0.750\nroot: 2.000 3.000\n");

  Session next;
  const WorkspaceFile file = readWorkspaceFile(other / "moved/w.circlescope");
  EXPECT_THAT(openWorkspace(next, file, false), IsEmpty());
  EXPECT_THAT(next.state().corrections, ElementsAre(Correction{inverse, 0}, Correction{large}));
  EXPECT_EQ(next.state().whatIf, 1);
  EXPECT_EQ(next.state().target, Target::Tflite);
  EXPECT_EQ(next.compare()->culprit, 1);

  std::filesystem::remove(other / "moved/device.log");
  EXPECT_THAT(openWorkspace(next, file, false), ElementsAre(HasSubstr("device.log")));
  EXPECT_EQ(next.state().target, Target::Tflite);
}

TEST_F(WorkspaceFiles, KeepAPastedLog) {
  session.open(folder / "m.tflite");
  session.setReference({.path = "pasted", .log = std::make_shared<std::string>("root: 2 3")});
  writeWorkspaceFile(session.state(), folder / "w.circlescope");
  Session next;
  EXPECT_THAT(openWorkspace(next, readWorkspaceFile(folder / "w.circlescope"), false), IsEmpty());
  EXPECT_EQ(next.state().reference->label, "pasted");
  EXPECT_THAT(numbersOf(next.state().reference->tensors.at(0).value), ElementsAre(2, 3));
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
