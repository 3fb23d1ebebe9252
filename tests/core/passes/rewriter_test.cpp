#include "core/passes/rewriter.h"

#include <gmock/gmock.h>

#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::vector<std::string> tensorNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const Tensor& tensor : graph.tensors) names.push_back(tensor.name);
  return names;
}

/// y = -|x + one|
class RewriterTest : public testing::Test {
 protected:
  RewriterTest() { builder.output(y); }

  /// Makes the operator that computes |x + one| compute |x|.
  EditLog bypassAdd(Model& model) const {
    Rewriter rewriter(model, 0);
    rewriter.setRoot(1);
    rewriter.replaceRoot({.code = Op::Abs, .inputs = {x}});
    return std::move(rewriter).commit();
  }

  ModelBuilder builder;
  TensorId x = builder.input(f32({2}), "x");
  TensorId one = builder.constant(floats({2}, {1, 1}), "one");
  TensorId sum = builder.op(Op::Add, {x, one}, {}, "sum");
  TensorId size = builder.op(Op::Abs, {sum}, {}, "size");
  TensorId y = builder.op(Op::Neg, {size}, {}, "y");
};

TEST_F(RewriterTest, WithoutEditsEverythingKeepsItsIndex) {
  builder.tensor(f32({1}), "unused");
  Model model = *builder.build();
  const EditLog log = Rewriter(model, 0).commit();
  EXPECT_THAT(log.nodeMap, ElementsAre(0, 1, 2));
  EXPECT_THAT(log.tensorMap, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(log.added, IsEmpty());
}

TEST_F(RewriterTest, DropsWhatOnlyTheRootUsed) {
  Model model = *builder.build();
  const EditLog log = bypassAdd(model);
  EXPECT_THAT(log.nodeMap, ElementsAre(kNoNode, kNoNode, 1));
  EXPECT_THAT(log.tensorMap, ElementsAre(0, kNoTensor, kNoTensor, 1, 2));
  EXPECT_THAT(log.added, ElementsAre(0));
  EXPECT_THAT(tensorNames(model.graphs[0]), ElementsAre("x", "size", "y"));
  EXPECT_THAT(numbersOf(runModel(std::make_shared<Model>(model), {floats({2}, {3, -5})})[0]),
              ElementsAre(-3, -5));
}

TEST_F(RewriterTest, KeepsAProducerOfAGraphOutput) {
  builder.output(sum);
  Model model = *builder.build();
  EXPECT_THAT(bypassAdd(model).nodeMap, ElementsAre(0, kNoNode, 2));
}

TEST_F(RewriterTest, KeepsAProducerWithAnotherReader) {
  builder.op(Op::Neg, {sum});
  Model model = *builder.build();
  EXPECT_THAT(bypassAdd(model).nodeMap, ElementsAre(0, kNoNode, 2, 3));
}

TEST_F(RewriterTest, KeepsAProducerThatCallsSubgraphs) {
  builder.graph().nodes[0].code = Op::While;
  Model model = *builder.build();
  EXPECT_THAT(bypassAdd(model).nodeMap, ElementsAre(0, kNoNode, 2));
}

TEST_F(RewriterTest, RenumbersOnlyTheSignaturesOfItsGraph) {
  Model model = *builder.build();
  model.graphs.push_back(model.graphs[0]);
  model.signatures = {{.graph = 0, .inputs = {{"in", x}}, .outputs = {{"out", y}}},
                      {.graph = 1, .outputs = {{"out", y}}}};
  bypassAdd(model);
  EXPECT_EQ(model.graphs[0].tensors.at(model.signatures[0].inputs[0].tensor).name, "x");
  EXPECT_EQ(model.graphs[0].tensors.at(model.signatures[0].outputs[0].tensor).name, "y");
  EXPECT_EQ(model.signatures[1].outputs[0].tensor, y);
}

TEST_F(RewriterTest, NewNodesTakeTheRootsPlaceNameAndOrigins) {
  Model model = *builder.build();
  const std::vector<uint32_t> origins = model.graphs[0].nodes[1].origins;
  ASSERT_THAT(origins, testing::SizeIs(1));
  Rewriter rewriter(model, 0);
  rewriter.setRoot(1);
  const TensorId negated = rewriter.addNode("negated", {.code = Op::Neg, .inputs = {sum}});
  rewriter.replaceRoot({.code = Op::Maximum, .inputs = {sum, negated}});
  EXPECT_EQ(rewriter.node(1), nullptr);
  EXPECT_THAT(rewriter.takeAffected(), UnorderedElementsAre(2, 3, 4));
  EXPECT_THAT(std::move(rewriter).commit().added, ElementsAre(1, 2));

  const Graph& graph = model.graphs[0];
  EXPECT_EQ(nodeName(graph, graph.nodes[1]), "size/negated");
  EXPECT_EQ(formatType(graph.tensors[graph.nodes[1].output()].type), "float32[2]");
  EXPECT_EQ(nodeName(graph, graph.nodes[2]), "size");
  EXPECT_EQ(graph.nodes[1].origins, origins);
  EXPECT_EQ(graph.nodes[2].origins, origins);
}

}  // namespace
}  // namespace cs::test
