// Matches, reasons, differences, verification, edits by hand and cuts.

#include "core/diagnose/compare/verification.h"
#include "core/passes/diff/model_diff.h"
#include "core/passes/diff/size_change.h"
#include "core/passes/extraction.h"
#include "core/passes/hand_edits.h"
#include "core/passes/survey.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ModelPtr shared(const PassResult& result) { return std::make_shared<Model>(result.model); }

/// Three times a CONV_2D and a RELU: operators 0 to 5. The last CONV_2D is an output too.
class Workbench : public testing::Test {
 protected:
  Workbench() {
    TensorId last = x;
    for (TensorId& conv : convs) last = net.op(Op::Relu, {conv = net.conv(last, 2)});
    net.graph().tensors[convs[2]].name = "last";
    net.output(convs[2]);
    model = net.finish(last);
  }

  Net net;
  TensorId x = net.input(f32({1, 4, 4, 2}), "x");
  std::array<TensorId, 3> convs{};
  ModelPtr model;
  const PassDef& fuse = findPass("fuse_activation_function");
};

TEST_F(Workbench, FindsMatchesAndAppliesToTheChosenOne) {
  const std::vector<MatchSite> matches = findMatches(*model, Passes{&fuse})[0];
  ASSERT_EQ(matches.size(), 2);
  EXPECT_THAT(matches[1].nodes, ElementsAre(2, 3));
  const PassResult result = applyPasses(*model, Passes{&fuse}, {}, {.only = {{matches[1].root}}});
  EXPECT_EQ(operatorsOf(result.model), "CONV_2D RELU CONV_2D CONV_2D RELU");

  const ModelFacts before(model);
  const ModelFacts after(shared(result));
  const ModelDiff diff = diffModels(before, after, counterpartsIn(result.logs));
  ASSERT_EQ(diff.summary(), "1 operator removed, 0 added, 1 changed");
  EXPECT_EQ(diff.changes[0].after, (NodeRef{0, 2}));
  EXPECT_EQ(diff.changes[0].details[0].text(), "fused_activation_function: NONE → RELU");
  EXPECT_EQ(diff.changes[1].before, (NodeRef{0, 3}));
  EXPECT_THAT(describeSizeChange(before, after), HasSubstr("6 → 5 operators"));
  EXPECT_THAT(result.fired, ElementsAre(std::pair("fuse_activation_function", 1)));
}

TEST_F(Workbench, SaysWhyAPassDeclines) {
  EXPECT_EQ(whyDeclined(*model, fuse, {0, 0}), "");
  EXPECT_EQ(whyDeclined(*model, fuse, {0, 5}),
            "the result of CONV_2D 'last' is used elsewhere too");
  EXPECT_THAT(whyDeclined(*model, fuse, {0, 4}), HasSubstr("at operator 5 (RELU) after it"));
  EXPECT_EQ(whyDeclined(*model, findPass("transform_min_relu_to_relu6"), {0, 5}),
            "it needs MINIMUM where there is CONV_2D 'last'");
  EXPECT_EQ(whyDeclined(*model, findPass("fold_cast"), {0, 5}), "the pass looks at CAST, not RELU");
}

TEST_F(Workbench, VerificationTellsKeptFromChangedValues) {
  const auto verdictOn = [&](const PassResult& result) {
    return verify(model, shared(result), result.logs, {});
  };
  EXPECT_EQ(verdictOn(simplify(*model)).text(), "the outputs are identical on random inputs");
  EXPECT_EQ(verdictOn(markAsOutput(*model, {0, convs[0]})).kind, Verdict::Kind::Kept);
  const PassSettings ports{
      .arguments = {{"nchw_to_nhwc_input_shape", ""}, {"nchw_to_nhwc_output_shape", ""}}};
  EXPECT_EQ(verdictOn(applyNamed(*model, "convert_nchw_to_nhwc", ports)).kind, Verdict::Kind::Kept);
  EXPECT_EQ(verdictOn(bypass(*model, {0, 1})).kind, Verdict::Kind::Differs);
  EXPECT_EQ(verdictOn(setOptions(*model, {0, 0}, {{"padding", "VALID"}})).kind,
            Verdict::Kind::Broken);
}

TEST(Verification, MeasuresTheDifferenceAndNamesThePassAtFault) {
  Net n;
  const TensorId flat = n.reshape(n.reshape(n.input(f32({2})), {2, 1}), {1, 2});
  const TensorId rounded = n.op(Op::Dequantize, {n.quantize(flat, 1)}, {}, "rounded");
  const ModelPtr model = n.finish(n.op(Op::Neg, {rounded}));
  const PassResult unrounded = applyNamed(*model, "remove_quantdequant");
  const Verdict verdict = verify(model, shared(unrounded), unrounded.logs,
                                 {.records = singleRecord({floats({2}, {0.25F, 1.125F})})});
  EXPECT_EQ(verdict.largestDifference, 0.25);
  EXPECT_FALSE(verdict.isRandom);

  const ModelPtr longer = n.finish(n.op(Op::Softmax, {rounded}));
  const OptimizeRequest request{
      .passes = {&findPass("remove_quantdequant"), &findPass("decompose_softmax")}, .isO1 = true};
  EXPECT_THAT(errorOf([&] { requireValuesKept(longer, request, optimize(*longer, request), {}); }),
              HasSubstr("remove_quantdequant changes the values, as it is meant to, at 'rounded'"));
}

TEST(Verification, NanAgainstNanProvesNothing) {
  Net n;
  const TensorId flat = n.reshape(n.reshape(n.input(f32({2})), {2, 1}), {1, 2});
  const ModelPtr model = n.finish(n.op(Op::Log, {flat}));
  const PassResult result = simplify(*model);
  const auto verdictOn = [&](const std::vector<float>& firsts) {
    std::vector<InputRecord> records;
    for (const float first : firsts) records.push_back({.values = {floats({2}, {first, -1})}});
    return verify(model, shared(result), result.logs, {.records = recordsInMemory(records)});
  };
  EXPECT_EQ(verdictOn({-1, -2}).kind, Verdict::Kind::Unknown);
  EXPECT_THAT(verdictOn({-1}).text(), HasSubstr("NaN or infinite throughout on the given inputs"));
  EXPECT_EQ(verdictOn({-1, 2}).kind, Verdict::Kind::Kept);
}

TEST(Verification, AnEditThatEmptiesAnOutputBreaksTheModel) {
  const auto verdictOn = [](int64_t size, const std::string& newShape) {
    Net n;
    const TensorId x = n.input(f32({size}));
    const ModelPtr model =
        n.finish(n.op(Op::Slice, {x, n.constant(list({2})), n.constant(list({-1}))}));
    const PassResult result = setInputShape(*model, {0, x}, newShape);
    return verify(model, shared(result), result.logs, {});
  };
  EXPECT_EQ(verdictOn(4, "[3]").kind, Verdict::Kind::Kept);
  EXPECT_EQ(verdictOn(4, "[2]").kind, Verdict::Kind::Broken);
  EXPECT_THAT(verdictOn(4, "[2]").text(), HasSubstr("is empty, where it was float32[2]"));
}

TEST_F(Workbench, EditsByHandInferTheTypesAgain) {
  const auto outputShape = [](const PassResult& result) {
    return result.model.graphs[0].tensors[result.model.graphs[0].outputs[1]].type.shape;
  };
  EXPECT_THAT(outputShape(setInputShape(*model, {0, x}, "[2, 6, 4, 2]")), ElementsAre(2, 6, 4, 2));
  EXPECT_THAT(outputShape(setOptions(*model, {0, 2}, {{"stride_w", "2"}})),
              ElementsAre(1, 4, 2, 2));
  EXPECT_EQ(renameTensor(*model, {0, x}, "image").model.graphs[0].tensors[x].name, "image");
  EXPECT_EQ(operatorsOf(bypass(*model, {0, 2}).model), "CONV_2D RELU RELU CONV_2D RELU");
  EXPECT_EQ(markAsOutput(*model, {0, convs[0]}).model.graphs[0].outputs.back(), convs[0]);

  Net n;
  const ModelPtr int8 = n.finish(n.dequantize(n.input(quantized(DType::Int8, {1}, 1))));
  const Model edited = setQuantization(*int8, {0, 0}, "0.5", "-1").model;
  const Value three(edited.graphs[0].tensors[0].type, Bytes::copyOf("\3"));
  EXPECT_THAT(numbersOf(runModel(std::make_shared<Model>(edited), {three})[0]), ElementsAre(2));
  EXPECT_THAT(errorOf([&] { setQuantization(*int8, {0, 0}, "0", "0"); }),
              HasSubstr("not a positive number"));
  EXPECT_THAT(errorOf([&] { bypass(*int8, {0, 0}); }), HasSubstr("expect float32"));
}

TEST_F(Workbench, EditsByHandRefuseWhatMakesNoSense) {
  EXPECT_THAT(errorOf([&] { setInputShape(*model, {0, x}, "1,4,4,3"); }),
              HasSubstr("CONV_2D 't3' would be invalid"));
  EXPECT_EQ(errorOf([&] { setInputShape(*model, {0, x}, "1,four"); }),
            "'four' is not a whole number");
  EXPECT_EQ(errorOf([&] { setOptions(*model, {0, 0}, {{"padding", "FULL"}}); }),
            "padding: it has no value 'FULL'");
  EXPECT_EQ(errorOf([&] { renameTensor(*model, {0, x}, "last"); }),
            "a tensor is called 'last' already");
  EXPECT_EQ(errorOf([&] { markAsOutput(*model, {0, convs[2]}); }), "it is an output already");
}

TEST(Extraction, ACutGivesWhatTheWholeModelComputedThere) {
  Net n;
  const TensorId x = n.input(f32({3}));
  const TensorId side = n.op(Op::Exp, {x});
  const TensorId first = n.op(Op::Tanh, {n.op(Op::Neg, {x})});
  n.op(Op::Abs, {first});
  const TensorId last = n.times(
      n.plus(first, side), n.dequantize(n.constant(noise(quantized(DType::Int8, {3}, 0.5F), 1))));
  n.output(last);
  const ModelFacts facts(n.finish(n.op(Op::Sin, {last})));
  const NodeRef to{0, facts.topology(0).producer(last)};
  const Cut cut = cutOut(facts, 0, operatorsBetween(facts, {0, 2}, to), {last});
  EXPECT_THAT(operatorsOf(cut.model),
              testing::AnyOf("TANH ADD DEQUANTIZE MUL", "TANH DEQUANTIZE ADD MUL"));
  EXPECT_EQ(cut.model.graphs[0].tensors.size(), 7);

  const std::vector<Value> inputs = seededInputs(facts.model());
  const std::vector<Value> values =
      runUntilKnown(facts.sharedModel(), cut.inputs, {.records = singleRecord(inputs)}).values;
  EXPECT_TRUE(identical(runModel(std::make_shared<Model>(cut.model), values).at(0),
                        runModel(facts.sharedModel(), inputs)[0]));
  EXPECT_EQ(cutOut(facts, 0, {1, 2}).model.graphs[0].outputs.size(), 1);
  EXPECT_EQ(cutOut(facts, 0, {1, 2}, {kNoTensor, first}).model.graphs[0].outputs.size(), 1);
  EXPECT_THAT(errorOf([&] { operatorsBetween(facts, {0, 0}, {0, 2}); }),
              HasSubstr("no path leads"));
}

TEST(CommandLine, ReplaysEachStepAndQuotesWhatTheShellWouldRead) {
  const OptimizeRequest request{.passes = {&findPass("change_outputs")},
                                .isBare = true,
                                .settings = {.arguments = {{"change_outputs", "it's;$x"}}}};
  EXPECT_EQ(
      optimizeCommandLine({request.flags(), {"--simplify"}}, "my model.tflite", "out.tflite"),
      "circlescope optimize --bare --change_outputs 'it'\\''s;$x' 'my model.tflite' out.tflite &&\n"
      "circlescope optimize --simplify out.tflite out.tflite");
}

}  // namespace
}  // namespace cs::test
