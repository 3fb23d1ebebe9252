// The questions of a comparison, each with a case where it must say yes and one where it must not.

#include <gmock/gmock.h>

#include <cmath>

#include "core/diagnose/compare/encoding_ranking.h"
#include "core/diagnose/compare/input_difference.h"
#include "core/diagnose/report/comparison_colours.h"
#include "core/diagnose/report/tables.h"
#include "core/inputs/input_fitting.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "tests/support/model_builder.h"
#include "tests/support/planted_faults.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"

namespace cs::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TrialSetup on(const ModelPtr& model, const Value& array) {
  return {.records = recordsInMemory({fitRecord(*model, entryPoint(*model), {array})})};
}

Value mapped(const Value& reals, const std::function<float(float)>& change) {
  Value result = reals.clone();
  for (float& x : result.writable<float>()) x = change(x);
  return result;
}

// How far apart are the outputs?

TEST(OutputGap, TellsTheWorstRecordAndTheChangedAnswers) {
  OutputGap gap("scores");
  gap.add(floats({1, 2}, {3, 4.5F}), floats({1, 2}, {3, 4}), "near");
  gap.add(floats({1, 2}, {4, 3}), floats({1, 2}, {3, 4}), "flipped");
  EXPECT_NEAR(gap.sqnr(), 10 * std::log10(50 / 2.25), 1e-6);
  EXPECT_NEAR(gap.worstSqnr(), 10 * std::log10(25 / 2.0), 1e-6);
  EXPECT_THAT(gap.text(), HasSubstr("at worst, in flipped), and 1 of 2 top answers changed"));
  EXPECT_FALSE(gap.isBelow(10));
  EXPECT_TRUE(gap.isBelow(12));
}

TEST(OutputGap, AnUndecidedRecordAmongSureOnesIsHeldToItsOwnSize) {
  OutputGap gap("scores");
  for (const char* name : {"a", "b", "c"}) gap.add(floats({2}, {1, 0}), floats({2}, {1, 0}), name);
  // 0.5 over 0.0648 is 8.9 dB; the mean record's 0.875 would make it 11.3.
  gap.add(floats({2}, {0.68F, 0.32F}), floats({2}, {0.5F, 0.5F}), "undecided");
  EXPECT_TRUE(gap.isBelow(OutputGap::kLeastDb));
}

TEST(OutputGap, ASilentRecordNeedsNoPrecisionOfItsOwn) {
  OutputGap gap("score");
  gap.add(floats({1}, {0.9F}), floats({1}, {0.9F}), "word");
  gap.add(floats({1}, {0}), floats({1}, {0.001F}), "silence");
  EXPECT_EQ(gap.worstSqnr(), 0);
  EXPECT_FALSE(gap.isBelow(OutputGap::kLeastDb));
}

TEST(Outcomes, ATolerancePastWhatRoundingLeavesFails) {
  const ModelPtr model = chain(true, "a");
  const ModelPtr sound = chain(false, "a");
  const Comparison result = against(model, sound, {.toleranceDb = 20});
  EXPECT_EQ(result.outcome, Diagnosis::Rounding);
  EXPECT_THAT(result.verdict(),
              testing::StartsWith("On random inputs, the output 'a4' has an SQNR"));
  EXPECT_NE(against(model, sound, {.toleranceDb = 80}).outcome, Diagnosis::Rounding);
  EXPECT_THAT(errorOf([&] { against(model, sound, {.toleranceDb = 3}); }), HasSubstr("never pass"));
}

TEST(Outcomes, NanOnBothSidesAndAnUncoveredOutputProveNothing) {
  ModelBuilder b;
  b.output(b.op(Op::Sqrt, {b.input(f32({4}))}));
  const ModelPtr root = b.build();
  EXPECT_EQ(compare(root, referenceTo(root, ""), on(root, floats({4}, {-1, -2, -3, -4}))).outcome,
            Diagnosis::Unknown);
  const ModelPtr model = chain(false, "a");
  Reference dump = dumpOf(model, true);
  dump.tensors.resize(2);
  const Comparison partial = compare(model, dump, {});
  EXPECT_EQ(partial.outcome, Diagnosis::Unknown);
  EXPECT_THAT(partial.explanation, HasSubstr("does not cover operators 2, 3, 4"));
}

// Did both sides get the same input?

TEST(Outcomes, AnInputThatClipsTheDataIsToBlame) {
  const auto negation = [](const TensorType& type) {
    ModelBuilder b;
    const TensorId x = b.input(type, "x");
    b.output(b.op(Op::Neg, {type.isQuantized() ? b.op(Op::Dequantize, {x}, {}, f32({64})) : x}));
    return b.build();
  };
  const ModelPtr model = negation(quantized(DType::Int8, {64}, 1.0F / 255, -128));
  const Reference reference = referenceTo(negation(f32({64})), "");
  const Value data = noise(f32({64}), 1);
  const Comparison result = compare(model, reference, on(model, data));
  EXPECT_EQ(result.outcome, Diagnosis::Input);
  EXPECT_THAT(result.explanation, HasSubstr("from 0 to 1, clips"));
  const Value inRange = mapped(data, [](float x) { return std::abs(x); });
  EXPECT_EQ(compare(model, reference, on(model, inRange)).outcome, Diagnosis::Rounding);
}

TEST(Outcomes, ADumpGivesItsInputUnderAnyName) {
  const ModelPtr model = chain(false, "a");
  const Value input = noise(f32(image()), 5);
  Reference dump = dumpOf(chain(false, "a", Plant::Weights, 2), input);
  const Comparison without = compare(model, dump, {});
  EXPECT_EQ(without.outcome, Diagnosis::Unknown);
  EXPECT_THAT(without.explanation, HasSubstr("--input"));
  dump.tensors.insert(dump.tensors.begin(), {"pixel_values", input});
  EXPECT_EQ(compare(model, dump, {}).culprit, 2);
  const Value halved = mapped(input, [](float x) { return 2 * x - 1; });
  const Comparison other = compare(model, dump, on(model, halved));
  EXPECT_EQ(other.outcome, Diagnosis::Input);
  EXPECT_THAT(other.explanation, HasSubstr("0.5 x + 0.5"));
}

TEST(Outcomes, ADumpMayHoldThePixelsBeforeTheyWereScaled) {
  const ModelPtr model = chain(false, "a");
  const Value pixels =
      cast(mapped(noise(f32(image()), 5), [](float x) { return std::round(127 * x + 128); }),
           DType::Uint8);
  const Value input = mapped(cast(pixels, DType::Float32), [](float x) { return x / 127.5F - 1; });
  Reference dump = dumpOf(model, input);
  dump.tensors.insert(dump.tensors.begin(), {"input", pixels});
  EXPECT_EQ(compare(model, dump, {}).outcome, Diagnosis::Rounding);
  EXPECT_EQ(compare(model, dump, on(model, input)).outcome, Diagnosis::Rounding);
  EXPECT_EQ(compare(chain(false, "a", Plant::Weights, 2), dump, {}).culprit, 2);
}

TEST(Outcomes, InputsThatAreOnlyUsedTogetherAreFoundWithoutNames) {
  ModelBuilder b;
  const TensorId x = b.input(f32({64}), "x");
  b.output(b.op(Op::Mul, {x, b.input(f32({64}), "y")}));
  const Value factors = noise(f32({64}), 7);
  const Value others = mapped(factors, [](float each) { return std::sin(9 * each); });
  const Value products = mapped(factors, [](float each) { return each * std::sin(9 * each); });
  const Reference dump{
      "dump", nullptr, {{"arr_0", factors}, {"arr_1", others}, {"arr_2", products}}};
  EXPECT_EQ(compare(b.build(), dump, {}).outcome, Diagnosis::Rounding);
}

TEST(Outcomes, OneDumpedInputDoesNotVouchForAnother) {
  ModelBuilder b;
  const TensorId negated = b.op(Op::Neg, {b.input(f32({64}), "x")}, {}, "negated");
  b.output(b.op(Op::Mul, {negated, b.input(f32({64}), "y")}, {}, "product"));
  const Value x = noise(f32({64}), 7);
  const Reference dump{"dump",
                       nullptr,
                       {{"x", x},
                        {"negated", mapped(x, [](float each) { return -each; })},
                        {"product", mapped(x, [](float each) { return each / 2; })}}};
  EXPECT_EQ(compare(b.build(), dump, {}).outcome, Diagnosis::Unknown);
}

TEST(Outcomes, AnInputThatTheDumpLacksIsInferred) {
  const ModelPtr model = chain(false, "a");
  const Value input = noise(f32(image()), 5);
  const Reference dump = dumpOf(model, mapped(input, [](float x) { return (x + 1) / 2; }));
  const Comparison result = compare(model, dump, on(model, input));
  EXPECT_EQ(result.outcome, Diagnosis::Input);
  EXPECT_THAT(result.explanation, HasSubstr("from 0 to 1, and not from -1 to 1"));
}

TEST(InputDifference, NamesTheMistake) {
  const Shape picture{1, 1, 2, 3};
  const Value rgb = floats(picture, {1.5F, 20, 300, 4, 50.25F, 7});
  const auto named = [&](const std::vector<float>& theirs) {
    return describeInputDifference(rgb, floats(picture, theirs));
  };
  EXPECT_THAT(named({300, 20, 1.5F, 7, 50.25F, 4}), HasSubstr("BGR"));
  EXPECT_THAT(named({1.5F, 4, 20, 50.25F, 300, 7}), HasSubstr("NCHW"));
  EXPECT_THAT(named({1, 20, 300, 4, 50, 7}), HasSubstr("whole numbers"));
  const TensorType int8 = quantized(DType::Int8, {3}, 1);
  EXPECT_THAT(describeInputDifference(fromIntegers(int8, Ints{-128, 0, 72}),
                                      fromIntegers(int8, Ints{0, -128, -56})),
              HasSubstr("uint8 and int8"));
  const TensorType int16 = quantized(DType::Int16, {2}, 1);
  EXPECT_THAT(describeInputDifference(fromIntegers(int16, Ints{0x0102, 0x0300}),
                                      fromIntegers(int16, Ints{0x0201, 0x0003})),
              HasSubstr("byte order"));
}

TEST(Outcomes, StateThatWasKeptIsNoFault) {
  const ModelPtr model = makeAccumulator();
  const Graph& graph = model->graphs[0];
  const Value input = noise(graph.tensors[graph.inputs[0]].type, 1);
  const Reference thirdCall{
      "dump",
      nullptr,
      {{graph.tensors[graph.outputs[0]].name, mapped(input, [](float x) { return 3 * x; })}}};
  const Comparison result = compare(model, thirdCall, on(model, input));
  EXPECT_EQ(result.outcome, Diagnosis::Input);
  EXPECT_THAT(result.explanation, HasSubstr("after 2 earlier calls"));
}

TEST(Outcomes, AVariableThatStartsWithAnotherValueIsNoFault) {
  const ModelPtr model = makeAccumulator();
  const Graph& graph = model->graphs[0];
  // The first read gives 100 after a reset.
  const TensorId read = std::ranges::find(graph.nodes, Op::ReadVariable, &Node::code)->output();
  const Reference later{
      "dump",
      nullptr,
      {{graph.tensors[read].name, floats({1, 1}, {-7})}, {"sum", floats({1, 1}, {-6})}}};
  const Comparison result = compare(model, later, on(model, floats({1, 1}, {1})));
  EXPECT_EQ(result.outcome, Diagnosis::Input);
  EXPECT_EQ(result.headline, "The state differs");
}

// Is it the same operator?

TEST(Outcomes, ADifferenceWithoutEffectIsListedButNotBlamed) {
  // The range of the int8 result starts at 0, and so does what a RELU does.
  const ModelPtr model = chain(true, "a", Plant::Activation, 2);
  const Comparison idle = against(model, chain(false, "a"));
  EXPECT_EQ(idle.outcome, Diagnosis::Rounding);
  ASSERT_EQ(idle.differences.size(), 1);
  EXPECT_FALSE(idle.differences[0].matters);
  const Comparison both = against(model, chain(false, "a", Plant::Weights, 2));
  EXPECT_EQ(both.differences.size(), 2);
  EXPECT_THAT(both.explanation, testing::AllOf(HasSubstr("filter"), Not(HasSubstr("activation"))));
}

/// One layer with 4-bit weights, whose scale is `gain` times the right one.
ModelPtr projection(std::optional<float> gain) {
  const Value weights = noise(f32({64, 64}), 3);
  const Value rounded = quantize(weights, quantized(DType::Int4, {}, 1.0F / 7));
  ModelBuilder b(Format::Circle);
  const Value stored =
      gain ? Value(quantized(DType::Int4, {64, 64}, *gain / 7), rounded.bytes()) : weights;
  b.output(b.op(Op::FullyConnected, {b.input(f32({16, 64})), b.constant(stored), kNoTensor}, {},
                f32({16, 64})));
  return b.build();
}

TEST(Outcomes, AWrongScaleShowsThroughCoarseWeights) {
  const ModelPtr exact = projection(std::nullopt);
  const Comparison sound = against(projection(1), exact);
  EXPECT_EQ(sound.outcome, Diagnosis::Rounding);
  // Uniform weights of 15 levels: 10 log10((1/3) / (1/49/12)).
  EXPECT_NEAR(sound.tensors[0].predictedDb(), 22.9, 1);
  EXPECT_THAT(against(projection(0.93F), exact).explanation, HasSubstr("are 0.93"));
}

// Does rounding explain the error?

TEST(Outcomes, ThePredictionHoldsAcrossUnmatchedOperators) {
  const ModelPtr model = chain(true, "b");
  Reference dump = dumpOf(chain(false, "b"), true);
  for (const bool isSparse : {false, true}) {
    if (isSparse) dump.tensors.erase(dump.tensors.begin() + 1, dump.tensors.end() - 1);
    for (const ComparedTensor& each : compare(model, dump, {}).tensors)
      EXPECT_NEAR(each.predictedDb(), each.localDb(), 3.5);
  }
  EXPECT_EQ(compare(chain(true, "b", Plant::Weights, 2), dump, {}).outcome, Diagnosis::Fault);
}

TEST(Outcomes, RoundingMayFlipAnIndexButNotTurnItRound) {
  const auto chooser = [](Op code, bool isInt8) {
    const Shape scores{200, 16};
    ModelBuilder b;
    TensorId x = b.input(f32(scores));
    if (isInt8) x = b.op(Op::Quantize, {x}, {}, quantized(DType::Int8, scores, 1.0F / 127));
    b.output(b.op(code, {x, b.constant(list({1}))}, {}, {DType::Int32, {200}}));
    return b.build();
  };
  const ModelPtr sound = chooser(Op::ArgMax, false);
  const Comparison flipped = against(chooser(Op::ArgMax, true), sound);
  EXPECT_GT(flipped.gaps[0].changedAnswers(), 0);
  EXPECT_EQ(flipped.outcome, Diagnosis::Rounding);
  EXPECT_EQ(against(chooser(Op::ArgMin, true), sound).culprit, 1);
}

TEST(Outcomes, AHealthyGraphLooksCalm) {
  const ModelPtr sound = chain(false, "a");
  for (const Plant plant : {Plant::Nothing, Plant::Weights}) {
    const ModelPtr model = chain(true, "a", plant, 2);
    const Colouring colours =
        colourByComparison(ModelFacts(model), against(model, sound), ComparisonScale::Margin);
    for (NodeId node = 0; node <= kLayers; ++node)
      EXPECT_EQ(colours.shareOf(colours.valueOf({0, node})), plant == Plant::Weights && node == 3);
  }
}

TEST(Outcomes, WhatWasNotJudgedGetsNoMargin) {
  const ModelPtr model = chain(false, "a");
  const Comparison result = compare(model, dumpOf(model, noise(f32(image()), 5)), {});
  ASSERT_EQ(result.outcome, Diagnosis::Unknown);
  EXPECT_TRUE(std::isnan(
      colourByComparison(ModelFacts(model), result, ComparisonScale::Margin).valueOf({0, 0})));
}

// What does an encoding lose?

TEST(Outcomes, TheCausesStartWithTheOneToBlame) {
  const Comparison result = against(chain(true, "a", Plant::Clipping, 2), chain(false, "a"));
  const ComparisonTable table = causeTable(result);
  EXPECT_EQ(table.rows.at(0).node, 3);
  EXPECT_NE(table.rows[0].fault, nullptr);
}

TEST(Outcomes, ClippingAndCoarsenessAreKeptApart) {
  const ModelPtr sound = chain(false, "a");
  const Comparison clipped = against(chain(true, "a", Plant::Clipping, 2), sound);
  EXPECT_EQ(clipped.outcome, Diagnosis::Encoding);
  EXPECT_EQ(clipped.losses.at(0).cause, EncodingLoss::Cause::Clipping);
  EXPECT_LT(clipped.losses[0].clippingDb + 30, clipped.losses[0].coarsenessDb);
  const Comparison coarse = against(chain(true, "a", Plant::CoarseScale, 2), sound);
  EXPECT_EQ(coarse.losses.at(0).cause, EncodingLoss::Cause::WideRange);
  EXPECT_EQ(coarse.losses[0].clippingDb, kExactDb);
  EXPECT_EQ(coarse.losses[0].channelCoarsenessDb.size(), 6);
  EXPECT_THAT(against(detector(true), detector(false)).explanation, HasSubstr("share one scale"));
}

TEST(Outcomes, ACoarseRangeBetweenTheDumpedIntegersIsFound) {
  Reference dump = dumpOf(chain(true, "a"), true);
  std::erase_if(dump.tensors, [](const ReferenceTensor& each) { return each.name == "a2"; });
  const Comparison result = compare(chain(true, "a", Plant::CoarseScale, 2), dump, {});
  EXPECT_EQ(result.outcome, Diagnosis::Encoding);
  EXPECT_EQ(result.culprit, 3);
  EXPECT_THAT(result.explanation, HasSubstr("without rounding"));
  EXPECT_EQ(compare(chain(true, "a"), dump, {}).outcome, Diagnosis::Rounding);
}

TEST(Outcomes, AGainThatLuckCouldGiveBlamesNobody) {
  Comparison comparison;
  comparison.losses = {{.cause = EncodingLoss::Cause::WideRange,
                        .avoidableDb = 20,
                        .gainDb = 7,
                        .gainErrorDb = 0.5,
                        .outputDb = 25}};
  EXPECT_NE(lossToBlame(comparison, false), nullptr);
  comparison.losses[0].gainErrorDb = 2;
  EXPECT_EQ(lossToBlame(comparison, false), nullptr);
}

/// x times `before`, plus `offsets`, in int8 with this step or in float, and then `last`.
ModelPtr stored(const Value& before, const Value& offsets, std::optional<float> step,
                int64_t zeroPoint, const std::function<TensorId(ModelBuilder&, TensorId)>& last) {
  const Shape shape{64, 8};
  ModelBuilder b;
  TensorId x = b.op(
      Op::Add, {b.op(Op::Mul, {b.input(f32(shape)), b.constant(before)}), b.constant(offsets)});
  if (step) {
    x = b.op(Op::Quantize, {x}, {}, quantized(DType::Int8, shape, *step, zeroPoint));
    x = b.op(Op::Dequantize, {x}, {}, f32(shape));
  }
  b.output(last(b, x));
  return b.build();
}

TEST(Outcomes, UnequalChannelsAndMasksAreNamed) {
  const Value gains = floats({8}, {55, 1, 1, 1, 1, 1, 1, 1});
  const Value none = floats({}, {0});
  const auto undo = [&](ModelBuilder& b, TensorId x) {
    return b.op(Op::Div, {x, b.constant(gains)});
  };
  const auto onData = [](const ModelPtr& model, const ModelPtr& reference) {
    return compare(model, referenceTo(reference, ""), on(model, noise(f32({64, 8}), 1)));
  };
  const Comparison unequal =
      onData(stored(gains, none, 110.0F / 127, 0, undo), stored(gains, none, {}, 0, undo));
  EXPECT_EQ(unequal.culprit, 2);
  EXPECT_THAT(unequal.explanation, testing::ContainsRegex("channel ranges differ 5[4-9]-fold"));

  const Value one = floats({}, {1});
  const Value mask = floats({8}, {0, 0, 0, 0, 0, -1000, -1000, -1000});
  const auto softmax = [](ModelBuilder& b, TensorId x) {
    return b.op(Op::Softmax, {x}, Options::of(SoftmaxOptions{.beta = 1}));
  };
  EXPECT_THAT(
      onData(stored(one, mask, 1002.0F / 255, 127, softmax), stored(one, mask, {}, 0, softmax))
          .explanation,
      HasSubstr("the mask sets the scale"));
}

// Matching

TEST(Outcomes, ALostActivationIsFoundAgainstAReferenceThatSpellsItOut) {
  const auto network = [](bool isFused, Activation activation) {
    ModelBuilder b;
    TensorId x = b.input(f32({32}));
    for (int layer = 0; layer < 2; ++layer) {
      const Activation fused = !isFused     ? Activation::None
                               : layer == 0 ? activation
                                            : Activation::Relu;
      x = b.op(Op::Add, {x, b.constant(noise(f32({32}), layer))},
               Options::of(AddOptions{.fusedActivationFunction = fused}),
               std::string(isFused ? "a" : "b") + std::to_string(layer));
      if (!isFused) x = b.op(Op::Relu, {x});
    }
    b.output(x);
    return b.build();
  };
  const ModelPtr spelt = network(false, Activation::Relu);
  EXPECT_EQ(against(network(true, Activation::Relu), spelt).outcome, Diagnosis::Rounding);
  EXPECT_EQ(against(spelt, network(true, Activation::Relu)).outcome, Diagnosis::Rounding);
  EXPECT_EQ(against(network(true, Activation::None), spelt).culprit, 0);
}

TEST(Outcomes, AnActivationThatIsIdleOnTheFirstRecordKeepsItsPartner) {
  const auto network = [](bool isFused) {
    ModelBuilder b;
    TensorId x = b.input(f32({32}));
    for (int layer = 0; layer < 2; ++layer) {
      x = b.op(Op::Add, {x, b.constant(noise(f32({32}), layer))},
               Options::of(AddOptions{.fusedActivationFunction =
                                          isFused ? Activation::Relu : Activation::None}),
               std::string(isFused ? "a" : "b") + std::to_string(layer));
      if (!isFused) x = b.op(Op::Relu, {x});
    }
    b.output(x);
    return b.build();
  };
  const ModelPtr spelt = network(false);
  const Value mixed = noise(f32({32}), 7);
  const Value positive = mapped(mixed, [](float x) { return x + 2; });
  const RecordsPtr records = recordsInMemory({fitRecord(*spelt, entryPoint(*spelt), {positive}),
                                              fitRecord(*spelt, entryPoint(*spelt), {mixed})});
  EXPECT_EQ(compare(spelt, referenceTo(network(true), ""), {.records = records}).outcome,
            Diagnosis::Rounding);
}

TEST(Outcomes, ModelsThatMeetAgainHaveNoCulprit) {
  const auto network = [](float first, float second) {
    ModelBuilder b;
    const TensorId x =
        b.op(Op::Mul, {b.input(f32({32})), b.constant(floats({}, {first}))}, {}, "first");
    b.output(b.op(Op::Mul, {x, b.constant(floats({}, {second}))}, {}, "second"));
    return b.build();
  };
  EXPECT_EQ(against(network(2, 6), network(4, 3)).outcome, Diagnosis::Rounding);
  EXPECT_EQ(against(network(2, 5), network(4, 3)).culprit, 0);
}

TEST(Outcomes, AnOverwrittenTensorIsTheDumpsFault) {
  const ModelPtr model = chain(true, "a");
  Reference dump = dumpOf(model, true);
  dump.tensors[2].value = dump.tensors[4].value;
  const Comparison result = compare(model, dump, {});
  EXPECT_EQ(result.outcome, Diagnosis::Rounding);
  EXPECT_THAT(result.verdict(), HasSubstr("'a1' is not what its later tensors were computed from"));
}

TEST(Outcomes, EveryOutputOfAShorterReferenceIsMeasured) {
  const auto network = [](bool goesOn) {
    ModelBuilder b;
    const TensorId x = b.input(f32({32}));
    const TensorId sine = b.op(Op::Sin, {x});
    const TensorId cosine = b.op(Op::Cos, {x});
    if (!goesOn) b.output(sine);
    b.output(goesOn ? b.op(Op::Mul, {sine, cosine}, {}, "product") : cosine);
    return b.build();
  };
  EXPECT_EQ(against(network(true), network(false)).gaps.size(), 2);
}

TEST(Outcomes, TheCulpritInsideALoopIsFoundWithItsIteration) {
  // The body adds 1 to a count, and keeps the least of its value and a limit.
  const auto loop = [](float limit) {
    ModelBuilder b;
    const TensorId x = b.input(f32({1}));
    const TensorId result = b.tensor(f32({1}));
    b.add({.code = Op::While,
           .inputs = {x},
           .outputs = {result},
           .options = Options::of(WhileOptions{.condSubgraphIndex = 1, .bodySubgraphIndex = 2})});
    b.output(result);
    b.addGraph();
    b.output(b.op(Op::Less, {b.input(f32({1})), b.constant(floats({1}, {20}))}));
    b.addGraph();
    const TensorId value = b.input(f32({1}));
    b.output(b.op(Op::Add, {value, b.op(Op::Minimum, {value, b.constant(floats({1}, {limit}))})}));
    return b.build();
  };
  // 1, 2, 4 and 8 are doubled by the one, and 8 is the first that passes the other's limit.
  const ModelPtr model = loop(5);
  const Comparison result = compare(model, referenceTo(loop(100), ""), on(model, floats({1}, {1})));
  EXPECT_EQ(result.culprit, 0);
  const Comparison& inner = result.innermost();
  EXPECT_EQ(inner.graph, 2);
  EXPECT_EQ(inner.culprit, 0);
  EXPECT_EQ(inner.iteration, 3);
}

}  // namespace
}  // namespace cs::test
