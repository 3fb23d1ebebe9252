// Sounds, front ends, streams, and what a picture's normalization is guessed to be.

#include <gmock/gmock.h>
#include <sndfile.h>

#include <cmath>
#include <numbers>

#include "core/format/model_file.h"
#include "core/ir/convert.h"
#include "core/passes/save_plan.h"
#include "core/run/batch_run.h"
#include "core/run/open_records.h"
#include "core/workspace/session.h"
#include "tests/support/answering_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Sounds : public testing::Test {
 protected:
  RecordsPtr open(const ModelPtr& model, const std::string& content,
                  InputRequest request = {}) const {
    request.sources = {InputSource::file(folder.write("clip.wav", content))};
    return openRecords(model, entryPoint(*model), request);
  }

  TempFolder folder;
};

TEST_F(Sounds, AreMixedDownAndCutIntoWindows) {
  const RecordsPtr records =
      open(makeIdentity({DType::Int16, {1, 3}}), waveFile({0, 2, 2, 4, 4, 6, 6, 8, 8, 10}, 100, 2));
  ASSERT_EQ(records->size(), 2);
  EXPECT_TRUE(records->isSequence());
  const InputRecord last = records->read(1);
  EXPECT_THAT(numbersOf(last.values[0]), ElementsAre(7, 9, 0));
  EXPECT_EQ(last.name, "0.03 s");
  for (const char* step : {"mixed 2 channels", "100 Hz", "2 windows", "0.01 s of silence"})
    EXPECT_THAT(last.notices, Contains(HasSubstr(step)));
}

TEST_F(Sounds, AreResampledWithoutWhatTheLowerRateCannotHold) {
  const auto tone = [](double hertz, double second) {
    return std::sin(2 * std::numbers::pi * hertz * second) / 4;
  };
  std::vector<int16_t> samples(4410);
  for (int at = 0; int16_t& sample : samples) {
    const double second = at++ / 44100.0;
    sample = static_cast<int16_t>(std::lround(32768 * (tone(440, second) + tone(15000, second))));
  }
  const RecordsPtr records =
      open(makeIdentity(f32({1600})), waveFile(samples, 44100), {.sound = {.rate = 16000}});
  const Numbers resampled = numbersOf(records->read(0).values[0]);
  for (int at = 200; at < 1400; ++at) ASSERT_NEAR(resampled[at], tone(440, at / 16000.0), 1e-3);
}

TEST_F(Sounds, FlacIsReadUnderAnyNameButNotWhenCutShort) {
  SF_INFO info{.frames = 0,
               .samplerate = 8000,
               .channels = 1,
               .format = SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
               .sections = 0,
               .seekable = 0};
  const Value samples = noise({DType::Int16, {9000}}, 1);
  SNDFILE* file = sf_open((folder / "clip.flac").c_str(), SFM_WRITE, &info);
  sf_write_short(file, samples.as<int16_t>().data(), samples.count());
  sf_close(file);
  const std::string content = contentOf(folder / "clip.flac");
  const ModelPtr model = makeIdentity(samples.type());
  EXPECT_TRUE(identical(open(model, content)->read(0).values[0], samples));
  EXPECT_THAT(errorOf([&] { open(model, content.substr(0, content.size() / 2)); }),
              HasSubstr("truncated"));
}

TEST_F(Sounds, AFrontEndFillsAnInputWithOverlappingFrames) {
  ModelBuilder b;
  b.output(b.op(Op::Sum, {b.op(Op::Cast, {b.input({DType::Int16, {1, 2}})}, {}, f32({1, 2})),
                          b.constant(list({1}))}));
  carryOut(planSave(*b.build(), folder / "front.tflite"));
  const ModelPtr model = makeIdentity(f32({1, 3, 1}));
  const RecordsPtr records = open(model, waveFile({1, 2, 4, 8, 16, 32, 64}, 100),
                                  {.sound = {.hop = 1}, .frontEnd = folder / "front.tflite"});
  ASSERT_EQ(records->size(), 2);
  EXPECT_THAT(numbersOf(records->read(0).values[0]), ElementsAre(3, 6, 12));
  EXPECT_THAT(numbersOf(records->read(1).values[0]), ElementsAre(24, 48, 96));
  EXPECT_THAT(errorOf([&] { open(makeIdentity(f32({1, 4, 4})), waveFile({1, 2}, 100)); }),
              HasSubstr("--preprocess"));
}

TEST(Streams, ARecordComesWithTheStateThatThoseBeforeItLeave) {
  const InputRequest request{
      .sources = {InputSource::arrays({StoredArray::held("", floats({4, 1}, {1, 2, 4, 8}))})},
      .isSequence = true};
  const ModelPtr model = makeAccumulator();
  Session session;
  session.open(model);
  session.setInputs(request);
  for (const auto& [record, sum] : {std::pair(2, 107), {3, 115}, {1, 103}, {0, 101}}) {
    session.selectRecord(record);
    session.resume({});
    session.advance();
    EXPECT_THAT(numbersOf(session.value({0, model->graphs[0].outputs[1]})), ElementsAre(sum));
    Value alone;
    runBatch(model, {.records = openRecords(model, entryPoint(*model), request), .record = record},
             {.take = [&](const RecordResult& result) { alone = result.outputs[1].value; }});
    EXPECT_THAT(numbersOf(alone), ElementsAre(sum));
  }
}

TEST(Normalization, AnInt8RangeThatCalibrationDidNotFillIsNotStretched) {
  const auto recipeFor = [](float least, float most) {
    const float step = (most - least) / 255;
    return imageRecipe(
        *makeIdentity(quantized(DType::Int8, {1, 8, 8, 3}, step, std::lround(-128 - least / step))),
        {0, 0}, {});
  };
  EXPECT_THAT(recipeFor(-0.66F, 0.95F).deviation, ElementsAre(127.5));
  EXPECT_THAT(recipeFor(0, 0.7F).deviation, ElementsAre(255));
  EXPECT_THAT(recipeFor(0, 200).deviation, ElementsAre(1));
  EXPECT_EQ(recipeFor(-2, 2.3F).deviation.size(), 3);
  EXPECT_THAT(recipeFor(0, 6).deviation, ElementsAre(testing::FloatEq(42.5)));
  EXPECT_THAT(recipeFor(0, 1).origin, HasSubstr("guess"));
}

}  // namespace
}  // namespace cs::test
