#include <flatbuffers/flexbuffers.h>
#include <gmock/gmock.h>

#include "core/base/cancel.h"
#include "core/format/one_tables.h"
#include "core/passes/driver.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct MatMul {
  TensorType a = f32({2, 3});
  TensorType b = f32({3, 2});
  TensorType product = f32({2, 2});
  bool transposeA = false;
  bool transposeB = false;

  void addTo(ModelBuilder& builder) const {
    flexbuffers::Builder options;
    options.Map([&] {
      options.Bool("transpose_a", transposeA);
      options.Bool("transpose_b", transposeB);
    });
    options.Finish();
    builder.add({.code = Op::Custom,
                 .customCode = "MatMul",
                 .inputs = {builder.input(a, "a"), builder.input(b, "b")},
                 .outputs = {builder.tensor(product, "product")},
                 .customOptions = {options.GetBuffer().begin(), options.GetBuffer().end()}});
    builder.output(builder.graph().nodes.back().output());
  }

  Model model() const {
    ModelBuilder builder(Format::Circle);
    addTo(builder);
    return *builder.build();
  }
};

PassResult resolve(const Model& model, const std::stop_token& stop = {}) {
  return applyPasses(model, std::array{&findPass("resolve_customop_matmul")}, stop);
}

std::vector<Op> codesOf(const Graph& graph) {
  std::vector<Op> codes;
  for (const Node& node : graph.nodes) codes.push_back(node.code);
  return codes;
}

Value productOf(const Model& model, const Value& a, const Value& b) {
  return runModel(std::make_shared<Model>(model), {a, b})[0];
}

class ResolveMatMulTransposes : public testing::TestWithParam<std::tuple<bool, bool>> {};

TEST_P(ResolveMatMulTransposes, KeepsTheProductAndRecordsOrigins) {
  const auto [transposeA, transposeB] = GetParam();
  const Value a =
      transposeA ? floats({3, 2}, {1, 4, 2, 5, 3, 6}) : floats({2, 3}, {1, 2, 3, 4, 5, 6});
  const Value b =
      transposeB ? floats({2, 3}, {7, 9, 11, 8, 10, 12}) : floats({3, 2}, {7, 8, 9, 10, 11, 12});
  const Model before = MatMul{a.type(), b.type(), f32({2, 2}), transposeA, transposeB}.model();
  const PassResult result = resolve(before);

  std::vector<Op> codes((transposeA ? 1 : 0) + (transposeB ? 0 : 1), Op::Transpose);
  codes.push_back(Op::FullyConnected);
  EXPECT_EQ(codesOf(result.model.graphs[0]), codes);
  EXPECT_EQ(result.rewrites, 1);
  EXPECT_THAT(result.notices, IsEmpty());
  EXPECT_THAT(codesOf(before.graphs[0]), ElementsAre(Op::Custom));
  for (const Node& node : result.model.graphs[0].nodes) {
    ASSERT_EQ(node.origins.size(), 1);
    EXPECT_EQ(result.model.sources.at(node.origins[0]), "product");
  }
  EXPECT_THAT(numbersOf(productOf(before, a, b)), ElementsAre(58, 64, 139, 154));
  EXPECT_THAT(numbersOf(productOf(result.model, a, b)), ElementsAre(58, 64, 139, 154));
}

INSTANTIATE_TEST_SUITE_P(, ResolveMatMulTransposes,
                         testing::Combine(testing::Bool(), testing::Bool()));

TEST(ResolveMatMul, KeepsBatchAxes) {
  const Model model = resolve(MatMul{f32({2, 1, 2}), f32({2, 1}), f32({2, 1, 1})}.model()).model;
  const Value product = productOf(model, ramp({2, 1, 2}), floats({2, 1}, {10, 1}));
  EXPECT_THAT(product.shape(), ElementsAre(2, 1, 1));
  EXPECT_THAT(numbersOf(product), ElementsAre(1, 23));
}

TEST(ResolveMatMul, KeepsUnknownDimensionsUnknown) {
  Model before = MatMul{f32({2, 1}), f32({2, 1}), f32({1, 1}), true}.model();
  before.graphs[0].tensors[0].signature = {2, -1};
  before.graphs[0].tensors[2].signature = {-1, 1};
  const Model after = resolve(before).model;
  const Graph& graph = after.graphs[0];
  EXPECT_THAT(graph.tensors[graph.nodes[0].output()].shapeWithUnknowns(), ElementsAre(-1, 2));
  EXPECT_THAT(graph.tensors[graph.nodes[1].output()].shapeWithUnknowns(), ElementsAre(1, 2));
  EXPECT_THAT(numbersOf(productOf(after, ramp({2, 3}), floats({2, 1}, {10, 1}))),
              ElementsAre(3, 14, 25));
}

TEST(ResolveMatMul, RewritesEveryMatchInEverySubgraph) {
  ModelBuilder builder;
  MatMul().addTo(builder);
  builder.addGraph();
  MatMul().addTo(builder);
  MatMul().addTo(builder);
  const PassResult result = resolve(*builder.build());
  EXPECT_EQ(result.rewrites, 3);
  EXPECT_THAT(result.logs.at(1).added, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(resolve(result.model).rewrites, 0);
}

TEST(ResolveMatMul, SaysWhyItDeclines) {
  const TensorType perChannel{
      DType::Int8, {3, 2}, std::make_shared<Quantization>(Quantization{{1, 2}, {0, 0}, 1})};
  const std::pair<MatMul, const char*> cases[] = {
      {{.b = f32({1, 3, 2}), .product = f32({1, 2, 2})}, "b is not a matrix"},
      {{.b = f32({4, 2})}, "it is invalid"},
      {{.b = perChannel}, "quantized per channel"},
  };
  for (const auto& [matMul, reason] : cases) {
    const PassResult result = resolve(matMul.model());
    EXPECT_EQ(result.rewrites, 0);
    EXPECT_THAT(result.notices, ElementsAre(HasSubstr(reason)));
    EXPECT_THAT(codesOf(result.model.graphs[0]), ElementsAre(Op::Custom));
    EXPECT_EQ(result.model.graphs[0].tensors.size(), 3);
  }
}

TEST(ResolveMatMul, LeavesOtherCustomOperators) {
  Model model = MatMul().model();
  model.graphs[0].nodes[0].customCode = "BatchMatMulV2";
  const PassResult result = resolve(model);
  EXPECT_EQ(result.rewrites, 0);
  EXPECT_THAT(result.notices, IsEmpty());
}

TEST(ResolveMatMul, DropsAStaleExecutionPlan) {
  Model model = MatMul().model();
  model.metadata.push_back({std::string(kExecutionPlanTable), nullptr});
  const PassResult result = resolve(model);
  EXPECT_EQ(result.model.findMetadata(kExecutionPlanTable), nullptr);
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("ONE_execution_plan_table")));
}

TEST(ResolveMatMul, CanBeCancelled) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(resolve(MatMul().model(), stop.get_token()), Cancelled);
}

}  // namespace
}  // namespace cs::test
