#include <gmock/gmock.h>

#include "core/analysis/memory_plan.h"
#include "core/analysis/navigation.h"
#include "core/analysis/search.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Search, UnderstandsEveryKindOfTerm) {
  const ModelFacts facts(makeTransformer(1));
  const auto names = [&](std::string_view query) {
    std::string found;
    for (const auto [graph, node, tensor] : search(facts, query)) {
      const std::string& name =
          facts.graph(0).tensors[node == kNoNode ? tensor : facts.node({0, node}).output()].name;
      found += (found.empty() ? "" : " ") + name.substr(name.find('/') + 1);
    }
    return found;
  };
  for (const auto& [query, expected] : std::vector<std::pair<std::string, std::string>>{
           {"RESID", "attn/residual mlp/residual"},
           {"batch_mat", "attn/scores attn/context"},
           {"op:add attn", "attn/masked attn/residual"},
           {"/attn/[qk]$/", "attn/q attn/k"},
           {"name:/^m/", "mask"},
           {"1x?x16", "mlp/fc1 mlp/gelu"},
           {"[1, 1, 4, 4]", "mask"},
           {"shape:16", "mlp/fc1/bias"},
           {"int32 shape:3", "t3"},
           {"type:int8", ""},
           {"#17", "attn/softmax"},
           {"TRANSPOSE > RESHAPE", "attn/merge"},
           {"mul>mean>add norm2", "norm2/eps"},
           {"a.b(", ""},
           {" > ", ""}}) {
    EXPECT_EQ(names(query), expected) << query;
  }
  EXPECT_THAT(errorOf([&] { search(facts, "/(/"); }), HasSubstr("regular expression is malformed"));
}

TEST(Navigation, FindsWhatAnOperatorReachesAndWhoCallsAGraph) {
  const ModelFacts facts(makeTransformer(1));
  // Operator 9 splits the keys into heads.
  EXPECT_EQ(reachableFrom(facts, 0, {9}, Reach::Upstream).size(), 5 + 2);
  EXPECT_EQ(reachableFrom(facts, 0, {9}, Reach::Downstream).size(), 2 + 18);
  EXPECT_EQ(siblingOf(facts, {0, 5}, 1), 8);
  EXPECT_EQ(siblingOf(facts, {0, 5}, -1), 11);
  EXPECT_THAT(callersOf(*makeLoop(1), 2), ElementsAre(NodeRef{0, 1}));
}

TEST(MemoryPlans, CountLiveBytesPackThemAndFindOverlaps) {
  // 64 bytes each: x -> a -> b -> c, and c + a. ONE's keys are 1 to 4.
  ModelBuilder b;
  const TensorId a = b.op(Op::Neg, {b.input(f32({16}))}, {}, "a");
  b.output(b.op(Op::Add, {b.op(Op::Neg, {b.op(Op::Neg, {a})}), a}));
  const auto planFor = [&](uint32_t thirdOffset) {
    Model model = *b.build();
    addExecutionPlan(model, {{1, 1, 64}, {2, 2, 0}, {3, 3, thirdOffset}, {4, 4, 0}});
    return planMemory(ModelFacts(std::make_shared<Model>(model)), 0);
  };
  const MemoryPlan plan = planFor(128);
  EXPECT_THAT(plan.liveBytes, ElementsAre(128, 128, 192, 192));
  EXPECT_EQ(plan.peakStep, 2);
  EXPECT_EQ(plan.liveAt(2).size(), 3);
  EXPECT_EQ(plan.arenaBytes, 192);
  EXPECT_EQ(plan.storedBlocks.size(), 4);
  EXPECT_TRUE(plan.overlaps.empty());
  const std::vector<Finding> overlaps = planFor(100).overlaps;
  ASSERT_EQ(overlaps.size(), 1);
  EXPECT_EQ(overlaps[0].node, (NodeRef{0, 2}));
  EXPECT_THAT(overlaps[0].reason,
              HasSubstr("in the stored plan, its output overwrites 'a' at offset 100"));
}

}  // namespace
}  // namespace cs::test
