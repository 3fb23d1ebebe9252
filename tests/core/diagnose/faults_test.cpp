// Faults of each kind, planted in generated networks.

#include <gmock/gmock.h>

#include <cmath>

#include "core/data/npy.h"
#include "core/diagnose/check/model_check.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/report/formats.h"
#include "core/inputs/input_words.h"
#include "core/ir/convert.h"
#include "core/run/open_records.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/model_builder.h"
#include "tests/support/planted_faults.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// `input` is a word of the command line.
TrialSetup on(const ModelPtr& model, const std::string& input) {
  return {.records = openRecords(model, entryPoint(*model), {{parseInputSource(input)}})};
}

Comparison againstOn(const ModelPtr& model, const ModelPtr& reference,
                     const std::filesystem::path& input) {
  return compare(model, referenceTo(reference, "reference"), on(model, input));
}

TEST(Compare, BlamesThePlantedOperatorWhateverTheReference) {
  const ModelPtr sound = chain(false, "a");
  const std::pair<bool, Plant> faults[] = {{false, Plant::Weights},    {false, Plant::Activation},
                                           {true, Plant::Weights},     {true, Plant::Clipping},
                                           {true, Plant::CoarseScale}, {true, Plant::BiasScale}};
  for (const auto& [isInt8, plant] : faults) {
    for (int at = 0; at < kLayers; ++at) {
      SCOPED_TRACE(testing::Message() << isInt8 << " " << static_cast<int>(plant) << " " << at);
      const NodeId planted = at + isInt8;
      EXPECT_EQ(against(chain(isInt8, "a", plant, at), sound).culprit, planted);
      const ModelPtr renamed = chain(isInt8, "b", plant, at);
      EXPECT_EQ(against(renamed, sound).culprit, planted);
      EXPECT_EQ(compare(renamed, dumpOf(sound, false), on(renamed, "random")).culprit, planted);
    }
  }
}

TEST(Compare, RoundingIsNoFault) {
  const ModelPtr real = chain(false, "a");
  const ModelPtr int8 = chain(true, "b");
  for (const Comparison& result :
       {against(int8, real), against(real, int8), compare(int8, dumpOf(real, false), {})}) {
    EXPECT_EQ(result.culprit, std::nullopt) << result.verdict();
    EXPECT_GE(result.tensors.size(), kLayers);
  }
}

TEST(Compare, ASoftmaxIsNotBlamedForOneClippedLogit) {
  const auto classifier = [](bool isInt8, float beta) {
    const Shape classes{1, 1000};
    ModelBuilder b;
    TensorId x = b.input(f32(classes));
    if (isInt8)
      x = b.op(Op::Quantize, {x}, {}, quantized(DType::Int8, classes, 3.0F / 127), "logits");
    b.output(b.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{.beta = beta}),
                  isInt8 ? quantized(DType::Int8, classes, 1.0F / 256, -128) : f32(classes),
                  "scores"));
    return b.build();
  };
  Value logits = noise(f32({1, 1000}), 1).clone();
  logits.writable<float>()[7] = 3.6F;
  const TempFolder folder;
  writeNpy(folder / "logits.npy", logits);
  const std::filesystem::path input = folder / "logits.npy";
  const Comparison sound = againstOn(classifier(true, 1), classifier(false, 1), input);
  EXPECT_GT(sound.tensors.back().local.measure(Measure::MaxSteps), 2.5);
  EXPECT_EQ(sound.culprit, std::nullopt) << sound.verdict();
  EXPECT_EQ(againstOn(classifier(true, 2), classifier(false, 1), input).culprit, 1);
}

TEST(Compare, LocalErrorStaysWhereItArises) {
  const Comparison result = against(chain(false, "a", Plant::Weights, 1), chain(false, "a"));
  EXPECT_EQ(result.tensors[2].local.whole().largest, 0);
  EXPECT_GT(result.tensors[2].accumulated.whole().largest, 0.1);
}

TEST(Compare, KeepsTheRecordThatShowsTheEarliestFault) {
  const auto network = [](Op first, Op second) {
    ModelBuilder b;
    const TensorId x = b.op(first, {b.input(f32({4}))}, {}, f32({4}), "first");
    b.output(b.op(second, {x}, {}, f32({4}), "second"));
    return b.build();
  };
  // RELU6 is slightly wrong on the one, and NEG very wrong on both.
  const TempFolder folder;
  writeNpy(folder / "a.npy", floats({4}, {1, 2, 3, 4}));
  writeNpy(folder / "b.npy", floats({4}, {1, 2, 3, 7}));
  const Comparison result = againstOn(network(Op::Relu6, Op::Neg), network(Op::Relu, Op::Abs),
                                      std::filesystem::path(folder.path()));
  EXPECT_EQ(result.culprit, 0);
  EXPECT_EQ(result.worstRecord.name, "b.npy");
}

TEST(Compare, ADeviceMayBeOneStepOffButNotTen) {
  const ModelPtr model = chain(true, "a");
  for (const int steps : {1, 10}) {
    Reference dump = dumpOf(model, true);
    Value& value = dump.tensors[5].value = dump.tensors[5].value.clone();
    value.writable<int8_t>()[7] = static_cast<int8_t>(value.as<int8_t>()[7] + steps);
    EXPECT_EQ(compare(model, dump, {}).culprit, steps == 1 ? std::nullopt : std::optional(5));
  }
}

TEST(Compare, SaysWhenADumpFitsTheOtherRounding) {
  const ModelPtr model = chain(true, "a");
  const Reference dump = dumpOf(model, true, Rounding::Single);
  EXPECT_THAT(compare(model, dump, {}).roundingHint, HasSubstr("With single rounding, every"));
  EXPECT_EQ(compare(model, dump, {.options = {.rounding = Rounding::Single}}).roundingHint, "");
}

TEST(Compare, SaysWhatIsDifferentAboutTheCulprit) {
  const ModelPtr sound = chain(false, "a");
  EXPECT_THAT(against(chain(true, "b", Plant::Weights, 2), sound).verdict(),
              HasSubstr("the values of its filter are not"));
  EXPECT_THAT(against(chain(false, "b", Plant::Activation, 2), sound).verdict(),
              HasSubstr("is NONE, and the reference's RELU"));
}

TEST(Compare, NamesACustomOptionThatDiffers) {
  const auto product = [](const std::string& options) {
    ModelBuilder b;
    Node node = Setting("MatMul", options).node;
    node.inputs = {b.input(f32({4, 4})), b.constant(noise(f32({4, 4}), 1))};
    node.outputs = {b.tensor(f32({4, 4}))};
    b.output(node.output());
    b.add(node);
    return b.build();
  };
  EXPECT_THAT(
      against(product(R"({"transpose_b": true})"), product(R"({"transpose_b": false})")).verdict(),
      HasSubstr("its transpose_b is true, and the reference's false"));
}

TEST(Compare, TheOutputRecoversOnlyFromTheFaultOn) {
  const ModelPtr sound = chain(false, "a");
  for (const Plant plant : {Plant::Weights, Plant::Clipping, Plant::CoarseScale}) {
    SCOPED_TRACE(static_cast<int>(plant));
    const ModelPtr model = chain(true, "b", plant, 3);
    const WhatIf at = *against(model, sound, {.whatIf = 4}).whatIf;
    EXPECT_TRUE(at.recovers) << at.verdict;
    EXPECT_GT(at.ends.at(0).error.whole().sqnr(), 30);
    const WhatIf before = *against(model, sound, {.whatIf = 2}).whatIf;
    EXPECT_FALSE(before.recovers) << before.verdict;
  }
}

TEST(Compare, TheUserSetsAndRemovesMatches) {
  const ModelPtr model = chain(false, "a");
  const auto result = [&](int node) { return model->graphs[0].nodes[node].output(); };
  const Comparison removed =
      compare(model, dumpOf(model, true), {}, {.corrections = {{result(1)}}});
  EXPECT_THAT(removed.unmatched, ElementsAre(result(1)));
  EXPECT_THAT(removed.unmatchedReference, ElementsAre("a1"));
  const Comparison set = compare(model, dumpOf(model, true), {}, {.corrections = {{result(1), 3}}});
  EXPECT_EQ(set.culprit, 1);
  EXPECT_EQ(set.tensors[1].match.how, PairedBy::User);
  EXPECT_THAT(set.unmatched, ElementsAre(result(3)));
}

TEST(Compare, ASignatureIsComparedWithItsNamesake) {
  const auto withSecond = [](const ModelPtr& first, const ModelPtr& second) {
    const auto model = std::make_shared<Model>(*first);
    model->graphs.push_back(second->graphs[0]);
    model->signatures = {{.key = "first", .graph = 0}, {.key = "second", .graph = 1}};
    return model;
  };
  const ModelPtr sound = withSecond(chain(false, "a"), chain(false, "b"));
  const ModelPtr model = withSecond(chain(false, "a"), chain(false, "b", Plant::Weights, 3));
  EXPECT_EQ(against(model, sound).culprit, std::nullopt);
  EXPECT_THAT(compare(model, referenceTo(sound, "", "second"), {.signature = "second"}).verdict(),
              HasSubstr("The culprit is operator 3 (CONV_2D) of subgraph 1"));
}

TEST(Compare, FindsScoresErasedInATensorThatLooksHealthy) {
  const ModelPtr model = detector(true);
  const Comparison result = against(model, detector(false));
  EXPECT_EQ(result.culprit, 5);
  EXPECT_GT(result.tensors.back().local.whole().sqnr(), 30);
  EXPECT_GE(result.tensors.back().local.worstChannel(), 4);
  EXPECT_TRUE(against(model, detector(false), {.whatIf = 5}).whatIf->recovers);
  EXPECT_FALSE(against(model, detector(false), {.whatIf = 0}).whatIf->recovers);
  EXPECT_THAT(comparisonAsCsv(result, Detail::ByTensor), HasSubstr(",\"'=result\","));
}

TEST(Compare, AForeignReferenceIsNeverHealthy) {
  const ModelPtr model = chain(true, "a");
  const Reference foreign{"dump", nullptr, {{"other", noise(f32(image()), 77)}}};
  EXPECT_EQ(compare(model, foreign, on(model, "random")).outcome, Diagnosis::Unknown);
  const Reference unfit{"dump", nullptr, {{"other", noise(f32({7}), 77)}}};
  EXPECT_THAT(errorOf([&] { compare(model, unfit, {}); }), HasSubstr("shares nothing"));
  EXPECT_NE(errorOf([&] { against(model, detector(false)); }).find("none of the model's fits"),
            std::string::npos);
}

TEST(Compare, MetricsFollowTheirDefinitions) {
  TensorError error;
  const TensorType type = quantized(DType::Int8, {2, 2}, 0.5F);
  error.add(fromIntegers(type, Ints{6, 8, 6, 127}), floats({2, 2}, {3, 3, 3, 66.5F}));
  EXPECT_NEAR(error.whole().sqnr(), 10 * std::log10((27 + 66.5 * 66.5) / 10), 1e-9);
  EXPECT_NEAR(error.whole().cosine(),
              (30 + 63.5 * 66.5) / std::sqrt((34 + 63.5 * 63.5) * (27 + 66.5 * 66.5)), 1e-9);
  EXPECT_EQ(error.whole().largest, 3);
  EXPECT_EQ(error.whole().mean(), 1);
  EXPECT_EQ(error.measure(Measure::Clipped), 0.25);
  EXPECT_EQ(error.measure(Measure::Levels), 3);
  EXPECT_EQ(error.measure(Measure::MaxSteps), 6);
  EXPECT_EQ(error.measure(Measure::Clipped, 1), 0.5);
  EXPECT_EQ(error.measure(Measure::Levels, 0), 1);
  EXPECT_EQ(error.measure(Measure::Levels, 1), 2);
  EXPECT_EQ(error.worstChannel(), 1);
}

TEST(Compare, LongTensorsKeepTheirChannelsApartAndMasksOut) {
  std::vector<float> own(3003, 2);
  std::vector<float> reference = own;
  for (size_t i = 1; i < own.size(); i += 3) own[i] = 2.5F;
  own[30] = reference[30] = -1e9F;
  own[32] = NAN;
  TensorError error;
  error.add(floats({1001, 3}, own), floats({1001, 3}, reference));
  EXPECT_EQ(error.channels().at(0).signal, 4000);
  EXPECT_EQ(error.channels().at(1).noise, 1001 * 0.25);
  EXPECT_EQ(error.channels().at(2).nonFinite, 1);
  EXPECT_EQ(error.whole().count, 3001);
}

TEST(Compare, VectorSumsEqualPlainOnes) {
  const std::pair<Shape, int64_t> cases[] = {
      {{3, 5}, 1}, {{700, 67}, 1}, {{2, 9000, 3}, 2}, {{2, 3, 700}, 1}, {{1, 20000}, 1}};
  for (const auto& [shape, axis] : cases) {
    for (const DType dtype : {DType::Int8, DType::Uint8, DType::Int16}) {
      const Value own = noise(quantized(dtype, shape, 0.005F, 3), 1);
      const Value reference = noise(f32(shape), 2);
      const AxisSplit split = splitAt(shape, axis);
      std::vector<ErrorSums> plain(split.size);
      for (int64_t i = 0; i < own.count(); ++i)
        plain[i / split.inner % split.size].add(realAt(own, i), realAt(reference, i));
      const std::vector<ErrorSums> sums =
          errorsByChannel(own, reference, {split.size, split.inner});
      for (int64_t i = 0; i < split.size; ++i) {
        ASSERT_EQ(sums[i].count, plain[i].count);
        for (const auto sum :
             {&ErrorSums::signal, &ErrorSums::noise, &ErrorSums::absolute, &ErrorSums::largest})
          ASSERT_NEAR(sums[i].*sum, plain[i].*sum, 1e-5 * plain[i].*sum + 1e-6);
      }
    }
  }
}

/// Each finding as "kind@operator", with "!" after a fault.
std::string findings(const ModelPtr& model, const std::string& input = "const:0.5") {
  std::string text;
  for (const Finding& each : checkModel(ModelFacts(model), on(model, input)).findings) {
    text += std::string(nameOf(each.kind)) + "@" +
            std::to_string(each.node.value_or(NodeRef{}).node) + (each.isFault() ? "! " : " ");
  }
  return text;
}

/// x + offsets, and then each of `codes`.
ModelPtr after(const std::vector<float>& offsets, const std::vector<Op>& codes) {
  ModelBuilder b;
  TensorId x = b.op(Op::Add, {b.input(f32({2})), b.constant(floats({2}, offsets))});
  for (const Op code : codes) x = b.op(code, {x});
  b.output(x);
  return b.build();
}

TEST(Check, FindsWhereABadValueStarts) {
  EXPECT_EQ(findings(after({1, 2}, {Op::Log})), "");
  EXPECT_EQ(findings(after({1, -2}, {Op::Log, Op::Neg})), "nan@1! ");
  EXPECT_EQ(findings(after({1, -2}, {Op::Log}), "random"), "nan@1 ");
  EXPECT_EQ(findings(after({1, NAN}, {Op::Neg})), "nan@0! ");
  EXPECT_EQ(findings(after({1, 100}, {Op::Exp, Op::Neg})), "inf@1! ");
  EXPECT_EQ(findings(after({1, 300}, {Op::Square, Op::Neg})), "fp16@1! ");
  EXPECT_EQ(findings(after({1, 1}, {})), "constant_output@0 ");
  for (const float mask : {-INFINITY, -1e9F}) EXPECT_EQ(findings(after({0, mask}, {Op::Exp})), "");
  EXPECT_EQ(findings(after({100, -INFINITY}, {Op::Exp})), "inf@1! ");
  const ModelPtr model = after({1, -2}, {Op::Log});
  const CheckResult result = checkModel(ModelFacts(model), on(model, "const:0.5"));
  EXPECT_NE(result.findings.at(0).reason.find("= -1.5"), std::string::npos);
}

TEST(Check, FindsFaultsInTheFile) {
  const auto edited = [](const ModelPtr& model, FunctionRef<void(Graph&)> edit) {
    const auto copy = std::make_shared<Model>(*model);
    edit(copy->graphs[0]);
    return findings(copy);
  };
  const ModelPtr sound = after({1, 2}, {Op::Neg});
  EXPECT_EQ(findings(chain(true, "a"), "random"), "");
  EXPECT_EQ(findings(chain(true, "a", Plant::BiasScale, 2)), "bias_scale@3! ");
  EXPECT_EQ(findings(chain(true, "a", Plant::Clipping, 4), "random"), "saturation@5 ");
  EXPECT_EQ(findings(detector(true)), "concat_range@5! ");
  EXPECT_EQ(edited(sound, [](Graph& g) { g.nodes[1].inputs = {99}; }), "invalid@1! ");
  EXPECT_EQ(edited(sound, [](Graph& g) { g.outputs = g.nodes[0].outputs; }), "dead@1 ");
  EXPECT_EQ(edited(sound, [](Graph& g) { g.tensors.back().type.shape = {3}; }), "shape@1 ");
  EXPECT_EQ(edited(sound, [](Graph& g) { g.nodes[1].code = Op::Custom; }),
            "no_kernel@1 target@1 run_failed@1 ");
  EXPECT_TRUE(edited(chain(true, "a"), [](Graph& g) {
                g.tensors.back().type.quantization = perTensorQuantization(0, 0);
              }).starts_with("scale@5! "));
  const auto planned = std::make_shared<Model>(*after({1, 2}, {Op::Neg}));
  addExecutionPlan(*planned, {{2, 1, 64}, {3, 2, 64}});
  EXPECT_EQ(findings(planned), "plan_overlap@1! ");
}

}  // namespace
}  // namespace cs::test
