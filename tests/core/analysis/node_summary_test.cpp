#include "core/analysis/node_summary.h"

#include <gmock/gmock.h>

#include "core/inputs/input_fitting.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

auto isOnly(const std::string& text) {
  return ElementsAre(Field(&Finding::reason, HasSubstr(text)));
}

TEST(NodeSummary, ShowsOperandsOptionsAndCost) {
  ModelBuilder b(Format::Circle);
  const TensorId x = b.input(quantized(DType::Int8, {5, 3}, 0.5, 3), "x\n");
  const TensorId weights = b.constant(noise(quantized(DType::Uint8, {2, 3}, 1), 1), "w");
  b.op(Op::FullyConnected, {x, weights, kNoTensor},
       Options::of(FullyConnectedOptions{Activation::Relu6}), "y");
  const NodeSummary summary = summarizeNode(ModelFacts(b.build()), {0, 0});
  EXPECT_EQ(formatSummary(summary), R"(circle.FULLY_CONNECTED (complete)
  input: x\x0a int8[5,3] <- graph input; scale 0.5, zero point 3, range [-65.5, 62]
  weights: w uint8[2,3] <- constant; scale 1, zero point 0, range [0, 255]
  bias: absent
  fused_activation_function = RELU6
  weights_format = DEFAULT
  keep_num_dims = false
  asymmetric_quantize_inputs = false
  quantized_bias_type = FLOAT32
  output: y int8[5,2]; scale 0.5, zero point 3, range [-65.5, 62]
)");
  EXPECT_EQ(summary.cost.macs, 30);
  EXPECT_EQ(summary.cost.parameters, 6);
  EXPECT_EQ(summary.cost.bytes, 6 + 10);
  EXPECT_THAT(summary.origins, ElementsAre("y"));
}

TEST(NodeSummary, DecodesCustomOptions) {
  const ModelFacts facts(
      OperatorCase{{"Mine", R"({"a": [1, 2.5], "b": {"c": "d"}})"}, {}, {}}.model());
  EXPECT_EQ(formatSummary(summarizeNode(facts, {0, 0})), R"(tflite.CUSTOM:Mine (complete)
  a = [1, 2.5]
  b = {c: d}
  warning: there is no kernel for this operator
)");
  EXPECT_THAT(facts.problems(), IsEmpty());
}

TEST(ModelFacts, AForeignPointerIsInvalid) {
  const ModelFacts facts(OperatorCase{"CircleReferencingConst", {}, {real(0)}}.model());
  EXPECT_THAT(facts.problems(), isOnly("pointer into the memory of another process"));
}

TEST(ModelFacts, OnlyVelasScratchOperandsMayLackData) {
  const Value bytes = stored(DType::Uint8, {1, 2});
  Model model = *OperatorCase{"ethos-u", {bytes, bytes, bytes, bytes, bytes}, {bytes}}.model();
  std::vector<Tensor>& tensors = model.graphs[0].tensors;
  tensors[2].data = tensors[3].data = nullptr;
  EXPECT_THAT(ModelFacts(std::make_shared<Model>(model)).problems(), IsEmpty());
  tensors[0].data = nullptr;
  EXPECT_THAT(ModelFacts(std::make_shared<Model>(model)).problems(),
              isOnly("command_stream (t0): it has no data"));
}

TEST(ModelFacts, AnUnknownRankIsNotAScalar) {
  ModelBuilder b;
  b.output(b.op(Op::Gather, {b.input(f32({})), b.constant(whole(1))}, {}, f32({})));
  EXPECT_THAT(ModelFacts(b.build()).problems(), ElementsAre(Field(&Finding::node, NodeRef{0, 0})));
  Tensor& input = b.graph().tensors[0];
  input.hasRank = false;
  EXPECT_THAT(ModelFacts(b.build()).problems(), IsEmpty());
  std::vector<std::string> notices;
  EXPECT_THAT(numbersOf(runModel(b.build(), {fitInput(ramp({3, 2}), input, notices)})[0]),
              ElementsAre(2, 3));
}

TEST(ModelFacts, WeightsThatSubgraphsShareCountOnce) {
  ModelBuilder b;
  b.output(b.op(Op::Add, {b.input(f32({5})), b.constant(ramp({5}))}));
  const Graph first = b.graph();
  b.model().graphs.push_back(first);
  const Cost cost = ModelFacts(b.build()).totalCost();
  EXPECT_EQ(cost.parameters, 5);
  EXPECT_EQ(cost.bytes, 20 + 2 * 20);
}

TEST(ModelFacts, TellProblemsFromWarnings) {
  const auto factsAfter = [](void (*damage)(Model&, Graph&)) {
    ModelBuilder b;
    b.output(b.op(Op::Add, {b.input(f32({2})), b.constant(ramp({2}))}));
    damage(b.model(), b.graph());
    return ModelFacts(b.build());
  };
  const std::pair<void (*)(Model&, Graph&), std::string> problems[] = {
      {[](Model&, Graph& g) { g.nodes[0].inputs[1] = 9; }, "y is tensor 9, but the subgraph has 3"},
      {[](Model&, Graph& g) { g.nodes[0].inputs[1] = 2; }, "in a cycle"},
      {[](Model&, Graph& g) { g.tensors[1].type.shape = {3}; },
       "8 bytes where float32[3] needs 12"},
      {[](Model&, Graph& g) { g.tensors[1].data = nullptr; }, "no operator computes it"},
      {[](Model&, Graph& g) { g.tensors[0].type.shape = {3}; }, "do not broadcast"},
      {[](Model&, Graph& g) { g.nodes.push_back(g.nodes[0]); }, "operator 0 also writes t2"},
      {[](Model&, Graph& g) { g.outputs = {7}; }, "it does not exist"},
      {[](Model& m, Graph&) { m.signatures = {{"s", 4}}; }, "signature 's'"},
  };
  for (const auto& [damage, message] : problems)
    EXPECT_THAT(factsAfter(damage).problems(), isOnly(message));

  const ModelFacts odd = factsAfter([](Model&, Graph& g) { g.tensors[2].type.shape = {5}; });
  EXPECT_THAT(odd.problems(), IsEmpty());
  EXPECT_THAT(odd.warnings(), isOnly("declared float32[5], but comes out as float32[2]"));
  const ModelFacts dynamic =
      factsAfter([](Model&, Graph& g) { g.tensors[0] = {.type = f32({3}), .signature = {-1}}; });
  EXPECT_THAT(dynamic.problems(), IsEmpty());
}

}  // namespace
}  // namespace cs::test
