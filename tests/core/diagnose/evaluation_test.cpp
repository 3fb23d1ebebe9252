// The forms of result that the bundled classifiers do not have.

#include "core/diagnose/evaluate/evaluation.h"

#include <gmock/gmock.h>

#include "core/diagnose/report/evaluation_report.h"
#include "core/ir/convert.h"
#include "tests/support/answering_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TrialSetup labelled(const Value& input, const std::vector<Value>& labels) {
  std::vector<InputRecord> records;
  for (const Value& label : labels) records.push_back({.values = {input}, .label = label});
  return {.records = recordsInMemory(records)};
}

Value blank() { return Value::zeros(f32({1, 16, 16, 1})); }

TEST(Evaluation, BoxesMatchByClassAndOverlap) {
  // The second box is the first again, and the last scores too low.
  const ModelPtr model =
      makePointer(floats({1, 4, 6}, {0, 0, 8,  8,  0.9F, 0.1F, 0, 0, 8, 7,  0.8F, 0.1F,
                                     8, 8, 16, 16, 0.2F, 0.7F, 0, 8, 8, 16, 0.3F, 0.1F}),
                  true);
  const Value both = floats({2, 5}, {0, 0, 0.5F, 0.375F, 0, 0.5F, 0.5F, 1, 1, 1});
  const Value otherClassAndFiller = floats({2, 5}, {0, 0, 8, 8, 1, 0, 0, 0, 0, -1});
  const Evaluation result =
      evaluate(model, nullptr, labelled(blank(), {both, otherClassAndFiller}));
  ASSERT_EQ(result.meaning.form, ResultForm::Boxes);
  EXPECT_DOUBLE_EQ(result.own.score.precision(), 2.0 / 4);
  EXPECT_DOUBLE_EQ(result.own.score.recall(), 2.0 / 3);
  EXPECT_DOUBLE_EQ(result.own.score.accuracy(), 4.0 / 7);
  EXPECT_DOUBLE_EQ(result.own.score.meanOverlap(), (0.75 + 1) / 2);
  EXPECT_EQ(result.wrong, 1);
}

TEST(Evaluation, DetectorsThatFindNothingDoNotAgree) {
  const ModelPtr model = makePointer(floats({1, 2, 5}, {0, 0, 8, 8, 0.1F, 0, 0, 4, 4, 0.2F}), true);
  const Reference reference = referenceTo(model, "same");
  const Evaluation result = evaluate(model, &reference, labelled(blank(), {Value()}));
  EXPECT_THAT(summaryOf(result).back(), HasSubstr("proves nothing"));
  EXPECT_THAT(errorOf([&] { applyGates(result, {.mostDrop = 0.01}); }), HasSubstr("needs"));
}

TEST(Evaluation, MasksAreScoredByTheirPixels) {
  const Value picture = ramp({1, 16, 16, 1});
  Ints upperQuarter(256);
  std::fill(upperQuarter.begin() + 192, upperQuarter.end(), 1);
  const Reference reference = referenceTo(makeSegmenter(191.5F), "exact");
  const Evaluation result = evaluate(makeSegmenter(127.5F), &reference,
                                     labelled(picture, {ints({16, 16}, upperQuarter)}));
  ASSERT_EQ(result.meaning.form, ResultForm::Mask);
  EXPECT_EQ(result.own.accuracy(), 0.75);
  EXPECT_DOUBLE_EQ(result.own.score.meanOverlap(), (128.0 / 192 + 64.0 / 128) / 2);
  EXPECT_EQ(result.reference->accuracy(), 1);
  EXPECT_THAT(result.changed, ElementsAre(0));
}

TEST(Evaluation, ALabelThatIsNotOneHotMakesScoresARegression) {
  const ModelPtr model = makePointer(floats({1, 2}, {1, 3}), false);
  const Evaluation regression = evaluate(model, nullptr, labelled(blank(), {floats({2}, {2, 6})}));
  EXPECT_EQ(regression.own.score.errors.mean(), 2);
  EXPECT_EQ(evaluate(model, nullptr, labelled(blank(), {floats({2}, {0, 1})})).own.accuracy(), 1);
}

TEST(OutputMeaning, FollowsShapesAndTakesTheUsersWord) {
  const auto formOf = [](const ModelPtr& model) { return interpretOutputs(*model, 0).form; };
  const ModelPtr pose = makePointer(noise(f32({1, 1, 17, 3}), 1), false);
  EXPECT_EQ(formOf(pose), ResultForm::Keypoints);
  EXPECT_EQ(formOf(makeIdentity(f32({1, 16, 16, 3}))), ResultForm::Picture);
  EXPECT_EQ(formOf(makeIdentity(f32({1, 640}))), ResultForm::Values);
  const ModelPtr features = makePointer(noise(f32({1, 20, 6}), 1), false);
  EXPECT_EQ(formOf(features), ResultForm::Values);
  EXPECT_EQ(interpretOutputs(*features, 0, {}, ResultForm::Boxes).form, ResultForm::Boxes);
  EXPECT_THAT(errorOf([&] { interpretOutputs(*pose, 0, {}, ResultForm::Classes); }),
              HasSubstr("no output"));
}

}  // namespace
}  // namespace cs::test
