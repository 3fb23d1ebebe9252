// Profiles of models with subgraphs. tests/cli/test_device_profile.py has the forms of the logs.

#include "core/firmware/device_profile.h"

#include <gmock/gmock.h>

#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::string microLog(const std::vector<std::pair<std::string, int>>& events) {
  std::string log;
  for (const auto& [tag, ticks] : events)
    log += tag + " took " + std::to_string(ticks) + " ticks (0 ms).\r\n";
  return log;
}

/// An IF between ABS and another operator.
ModelPtr makeChoice(Op otherwise) {
  ModelBuilder b;
  const int32_t first = b.addGraph();
  b.output(b.op(Op::Abs, {b.input(f32({2}))}));
  const int32_t second = b.addGraph();
  b.output(b.op(otherwise, {b.input(f32({2}))}));
  b.selectGraph(0);
  b.output(b.op(Op::If, {b.input({DType::Bool, {1}}), b.input(f32({2}))},
                Options::of(IfOptions{first, second}), f32({2})));
  return b.build();
}

TEST(DeviceProfile, SumsTheRoundsOfALoopAndLeavesThemOutOfItsOwnTime) {
  const std::string round = microLog({{"LESS", 1}, {"MUL", 10}, {"NEG", 20}, {"NEG", 30}});
  const std::string log =
      microLog({{"ADD", 5}, {"WHILE", 130}}) + round + round + microLog({{"LESS", 1}, {"NEG", 4}});
  const DeviceProfile profile = readDeviceProfile(ModelFacts(makeLoop(10)), log);
  EXPECT_THAT(profile.times,
              ElementsAre(Pair(NodeRef{0, 0}, 5), Pair(NodeRef{0, 1}, 7), Pair(NodeRef{0, 2}, 4),
                          Pair(NodeRef{1, 0}, 3), Pair(NodeRef{2, 0}, 20), Pair(NodeRef{2, 1}, 40),
                          Pair(NodeRef{2, 2}, 60)));
  EXPECT_THAT(profile.notices, IsEmpty());
}

TEST(DeviceProfile, RefusesALoopThatEndsWithoutItsCondition) {
  const std::string log = microLog(
      {{"ADD", 1}, {"WHILE", 9}, {"LESS", 1}, {"MUL", 1}, {"NEG", 1}, {"NEG", 1}, {"NEG", 1}});
  EXPECT_THAT(errorOf([&] { readDeviceProfile(ModelFacts(makeLoop(10)), log); }),
              HasSubstr("another model: line 7 has NEG"));
}

TEST(DeviceProfile, FindsTheBranchThatWasTakenOrSaysThatItCannot) {
  const DeviceProfile told =
      readDeviceProfile(ModelFacts(makeChoice(Op::Neg)), microLog({{"IF", 10}, {"NEG", 8}}));
  EXPECT_THAT(told.times, ElementsAre(Pair(NodeRef{0, 0}, 2), Pair(NodeRef{2, 0}, 8)));
  EXPECT_THAT(told.notices, IsEmpty());
  const DeviceProfile twins =
      readDeviceProfile(ModelFacts(makeChoice(Op::Abs)), microLog({{"IF", 10}, {"ABS", 8}}));
  EXPECT_THAT(twins.notices, ElementsAre(HasSubstr("does not tell apart")));
}

TEST(DeviceProfile, MultipliesABenchmarksMeanByItsCalls) {
  const DeviceProfile profile = readDeviceProfile(ModelFacts(makeLoop(10)), R"(
Primary graph (name: main) profile:
============================== Run Order ==============================
    ADD    9.000   1000.000   1.000%   1.000%   0.000   1   [start]:0
  WHILE    9.000   9000.000   1.000%   1.000%   0.000   1   [looped]:1
    NEG    9.000   1000.000   1.000%   1.000%   0.000   1   [y]:2
Subgraph (index: 2, name: double) profile:
============================== Run Order ==============================
    MUL    9.000   2000.000   1.000%   1.000%   0.000   2   [doubled]:0
    NEG    9.000    500.000   1.000%   1.000%   0.000   2   [negated]:1
    NEG    9.000    500.000   1.000%   1.000%   0.000   2   [restored]:2
)");
  EXPECT_THAT(profile.times.at({2, 0}), DoubleEq(4));
  EXPECT_THAT(profile.times.at({0, 1}), DoubleEq(3));
}

}  // namespace
}  // namespace cs::test
