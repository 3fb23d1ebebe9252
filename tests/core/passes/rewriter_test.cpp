// What every pass gets from the rewriter and the driver.

#include "core/base/cancel.h"
#include "core/format/one_tables.h"
#include "core/passes/operations.h"
#include "core/passes/optimize.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> tensorNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const Tensor& tensor : graph.tensors) names.push_back(tensor.name);
  return names;
}

std::vector<std::string> originsOf(const Model& model, NodeId node) {
  std::vector<std::string> names;
  for (const uint32_t id : model.graphs[0].nodes.at(node).origins)
    names.push_back(model.sources.at(id));
  return names;
}

/// y = -|x + one|
class RewriterTest : public testing::Test {
 protected:
  RewriterTest() { net.output(y); }

  /// Edits `model`, with the ABS as the root.
  EditLog edit(FunctionRef<void(Edit&)> draft, bool applies = true) {
    if (model.graphs.empty()) model = *net.build();
    Rewriter rewriter(model, 0);
    {
      Edit edit(rewriter, *rewriter.node(1));
      draft(edit);
      if (applies) edit.apply(edit.effect());
    }
    return std::move(rewriter).commit();
  }
  EditLog bypassAdd() {
    return edit([&](Edit& e) { e.replace(e.root(), make(Op::Abs, {x})); });
  }

  Net net;
  TensorId x = net.input(f32({2}), "x");
  TensorId one = net.constant(floats({2}, {1, 1}), "one");
  TensorId sum = net.op(Op::Add, {x, one}, {}, "sum");
  TensorId size = net.op(Op::Abs, {sum}, {}, "size");
  TensorId y = net.op(Op::Neg, {size}, {}, "y");
  Model model;
};

TEST_F(RewriterTest, ADraftThatIsNotAppliedLeavesNoTrace) {
  net.tensor(f32({1}), "unused");
  const EditLog log =
      edit([&](Edit& e) { e.forward(size, e.add(make(Op::Mul, {x, floatScalar(e, 2)}))); }, false);
  EXPECT_THAT(log.nodeMap, ElementsAre(0, 1, 2));
  EXPECT_THAT(tensorNames(model.graphs[0]), ElementsAre("x", "one", "sum", "size", "y", "unused"));
}

TEST_F(RewriterTest, DropsWhatOnlyTheRootUsedAndHandsOnItsOrigins) {
  const EditLog log = bypassAdd();
  EXPECT_THAT(log.nodeMap, ElementsAre(kNoNode, kNoNode, 1));
  EXPECT_THAT(log.tensorMap, ElementsAre(0, kNoTensor, kNoTensor, 1, 2));
  EXPECT_THAT(log.added, ElementsAre(0));
  EXPECT_THAT(tensorNames(model.graphs[0]), ElementsAre("x", "size", "y"));
  EXPECT_THAT(originsOf(model, 0), ElementsAre("sum", "size"));
}

TEST_F(RewriterTest, KeepsAProducerThatIsStillNeeded) {
  const Model plain = *net.build();
  const std::function<void(Graph&)> needs[] = {
      [&](Graph& graph) { graph.outputs.push_back(sum); },
      [&](Graph& graph) {
        graph.nodes[2] = {.code = Op::Add, .inputs = {size, sum}, .outputs = {y}};
      },
      [&](Graph& graph) { graph.nodes[0].code = Op::While; }};
  for (const auto& need : needs) {
    model = plain;
    need(model.graphs[0]);
    EXPECT_THAT(bypassAdd().nodeMap, ElementsAre(0, kNoNode, 2));
  }
}

TEST_F(RewriterTest, RenumbersOnlyTheSignaturesOfItsGraph) {
  model = *net.build();
  model.graphs.push_back(model.graphs[0]);
  model.signatures = {{.graph = 0, .outputs = {{"out", y}}}, {.graph = 1, .outputs = {{"out", y}}}};
  bypassAdd();
  EXPECT_EQ(model.graphs[0].tensors.at(model.signatures[0].outputs[0].tensor).name, "y");
  EXPECT_EQ(model.signatures[1].outputs[0].tensor, y);
}

TEST_F(RewriterTest, NewTensorsGetDistinctNamesAfterTheRoot) {
  const EditLog log = edit([&](Edit& e) {
    e.forward(size,
              e.add(make(Op::Maximum, {e.add(make(Op::Neg, {sum})), e.add(make(Op::Neg, {x}))})));
  });
  EXPECT_THAT(log.added, ElementsAre(1, 2, 3));
  EXPECT_THAT(tensorNames(model.graphs[0]),
              ElementsAre("x", "one", "sum", "size", "y", "size/neg", "size/neg_1"));
}

TEST_F(RewriterTest, RefusesAResultOfAnotherShape) {
  EXPECT_THAT(errorOf([&] { edit([&](Edit& e) { e.replace(e.root(), reshape(e, x, {1, 2})); }); }),
              HasSubstr("shape [1,2], not [2]"));
}

TEST(Driver, AFusedOperatorStaysItselfAndGainsOrigins) {
  Net n;
  const TensorId conv = n.conv(n.input(f32({1, 3, 3, 2})), 2);
  n.graph().tensors[conv].name = "conv";
  const PassResult result = simplify(
      *n.finish(n.op(Op::Relu, {n.op(Op::Mul, {conv, n.number(2)}, {}, "scaled")}, {}, "y")));
  EXPECT_THAT(result.logs[0].nodeMap, ElementsAre(0, kNoNode, kNoNode));
  EXPECT_THAT(originsOf(result.model, 0), ElementsAre("conv", "scaled", "y"));
  Model reread = result.model;
  reread.graphs[0].nodes[0].origins.clear();
  readOrigins(reread);
  EXPECT_THAT(originsOf(reread, 0), ElementsAre("conv", "scaled", "y"));
}

TEST(Driver, AnOutputLosesItsNameOnlyToAPassThatWasAskedForByName) {
  Net n;
  const ModelPtr model = n.finish(n.op(Op::Reshape, {n.input(f32({2})), n.integers({2})}, {}, "y"));
  EXPECT_EQ(simplify(*model).rewrites, 0);
  EXPECT_EQ(optimize(*model, {.isO1 = true}).rewrites, 0);
  EXPECT_THAT(applyNamed(*model, "remove_unnecessary_reshape").notices,
              ElementsAre(HasSubstr("the output 'y'")));
}

TEST(Driver, SaysWhenAPassBringsWhatTfliteCannotHold) {
  Net n(Format::Tflite);
  const ModelPtr model = n.finish(n.dense(n.input(f32({1, 2})), 16));
  const PassResult refused =
      applyNamed(*model, "shuffle_weight_to_16x1float32", {.target = Format::Tflite});
  EXPECT_EQ(refused.rewrites, 0);
  EXPECT_THAT(refused.notices, ElementsAre(HasSubstr("a .tflite file cannot hold")));
  EXPECT_THAT(applyNamed(*model, "shuffle_weight_to_16x1float32").notices,
              ElementsAre(HasSubstr("only as .circle")));
}

TEST(Driver, SimplifyLeavesWhatWouldGrow) {
  Net n;
  const TensorId small = n.constant(noise(quantized(DType::Int8, {1000}, 0.5F), 1));
  const ModelPtr model = n.finish(n.plus(n.input(f32({1000})), n.dequantize(small)));
  EXPECT_EQ(simplify(*model).rewrites, 0);
  EXPECT_EQ(optimize(*model, {.isO1 = true}).rewrites, 1);
}

TEST(Driver, OperatorsWithSideEffectsStayInTheirOrder) {
  Net n;
  const TensorId x = n.input(f32({2, 3}));
  const TensorId handle = n.op(Op::VarHandle, {}, {}, {DType::Resource, {}});
  n.add({.code = Op::AssignVariable, .inputs = {handle, n.reshape(n.reshape(x, {6}), {3, 2})}});
  const TensorId first = n.op(Op::ReadVariable, {handle}, {}, f32({3, 2}));
  const TensorId flipped = n.transpose(x, {1, 0});
  n.add({.code = Op::AssignVariable, .inputs = {handle, n.op(Op::Neg, {first})}});
  const TensorId second = n.op(Op::ReadVariable, {handle}, {}, f32({3, 2}));
  const ModelPtr model = n.finish(n.transpose(n.plus(flipped, second), {1, 0}));
  const Model after = simplify(*model).model;
  EXPECT_EQ(operatorsOf(after),
            "VAR_HANDLE RESHAPE ASSIGN_VARIABLE READ_VARIABLE NEG ASSIGN_VARIABLE READ_VARIABLE "
            "TRANSPOSE ADD");
  EXPECT_TRUE(computeTheSame(*model, after));
}

TEST(Driver, DropsMetadataThatWentStale) {
  Net n;
  const TensorId early = n.op(Op::Exp, {n.input(f32({2}))}, {}, "early");
  Model model = *n.finish(n.op(Op::Softmax, {early}));
  model.metadata = {{std::string(kExecutionPlanTable), nullptr}, {"TFLITE_METADATA", nullptr}};
  EXPECT_THAT(applyNamed(model, "fuse_gelu").notices, IsEmpty());
  EXPECT_THAT(applyNamed(model, "decompose_softmax").notices,
              ElementsAre(HasSubstr(kExecutionPlanTable)));
  const PassResult cut =
      applyNamed(model, "change_outputs", {.arguments = {{"change_outputs", "early"}}});
  EXPECT_EQ(cut.model.findMetadata("TFLITE_METADATA"), nullptr);
}

TEST(Driver, RefusesAGraphWithDanglingIdsAndCanBeCancelled) {
  Net n;
  Model model = *n.finish(n.op(Op::Exp, {n.input(f32({2}))}));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(simplify(model, stop.get_token()), Cancelled);
  model.graphs[0].nodes[0].inputs = {2};
  EXPECT_THAT(errorOf([&] { simplify(model); }),
              HasSubstr("operator 0 (EXP) lists a tensor that does not exist"));
}

TEST(Driver, RefusesATensorThatIsWrittenTwice) {
  Net n;
  Model model = *n.finish(n.op(Op::Exp, {n.input(f32({2}))}));
  model.graphs[0].nodes.push_back(model.graphs[0].nodes[0]);
  EXPECT_THAT(errorOf([&] { simplify(model); }),
              HasSubstr("operator 1 (EXP) writes t1 a second time"));
}

}  // namespace
}  // namespace cs::test
