#include <gmock/gmock.h>

#include <filesystem>

#include "core/data/hdf5_records.h"
#include "core/diagnose/compare/comparison.h"
#include "core/inputs/input_words.h"
#include "core/run/open_records.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RecordsTest : public testing::Test {
 protected:
  RecordsTest() {
    ModelBuilder b;
    b.output(b.op(Op::Neg, {b.input(f32({1, 2}), "x")}, {}, "y"));
    model = b.build();
  }

  RecordsPtr open(const std::string& path) const {
    return openRecords(model, entryPoint(*model), {{InputSource::file(path)}});
  }

  Numbers comparedOutput(const RecordsPtr& records) const {
    const Comparison result = compare(model, referenceTo(model, "itself"), {.records = records});
    return numbersOf(result.worstRecord.tensors.at(0).plain);
  }

  /// The file system's clock may not tick between two writes.
  static void age(const std::string& path) {
    std::filesystem::last_write_time(
        path, std::filesystem::last_write_time(path) - std::chrono::seconds(1));
  }

  ModelPtr model;
  TempFolder folder;
};

TEST_F(RecordsTest, CompareHasWhatTheRunHadAlthoughTheFileWasRewritten) {
  writeNpy(folder / "x.npy", floats({1, 2}, {1, 2}));
  const RecordsPtr records = open(folder / "x.npy");
  EXPECT_THAT(numbersOf(records->read(0).values[0]), ElementsAre(1, 2));
  writeNpy(folder / "x.npy", floats({1, 2}, {3, 4}));
  EXPECT_THAT(comparedOutput(records), ElementsAre(-1, -2));
}

TEST_F(RecordsTest, ADataSetSaysThatItsFileHasChanged) {
  const auto write = [&](float first) {
    writeNpy(folder / "set/x.npy", floats({1, 2}, {first, 2}));
    writeHdf5Records(folder / "x.h5", {{{"x", floats({1, 2}, {first, 2})}}});
  };
  std::filesystem::create_directory(folder / "set");
  write(1);
  age(folder / "set/x.npy");
  age(folder / "x.h5");
  const RecordsPtr sets[] = {open(folder / "set"), open(folder / "x.h5")};
  for (const RecordsPtr& set : sets) EXPECT_THAT(comparedOutput(set), ElementsAre(-1, -2));
  write(3);
  for (const RecordsPtr& set : sets)
    EXPECT_THAT(errorOf([&] { comparedOutput(set); }), HasSubstr("the file has changed"));
}

TEST_F(RecordsTest, ArraysInMemoryAreFittedAndAreNotRandom) {
  const InputRecord fitted = fitRecord(*model, entryPoint(*model), {floats({2}, {5, 6})});
  EXPECT_THAT(fitted.notices, ElementsAre("input 'x': added a batch axis"));
  const RecordsPtr records = recordsInMemory({fitted, fitted});
  EXPECT_FALSE(records->isRandom());
  EXPECT_EQ(records->read(1).name, "record 1");
  EXPECT_THAT(errorOf([&] { records->read(2); }), HasSubstr("there is no record 2"));
  EXPECT_THAT(comparedOutput(records), ElementsAre(-5, -6));
}

TEST_F(RecordsTest, APathIsNeverTakenForAWord) {
  EXPECT_THAT(errorOf([&] { open("const:1"); }), HasSubstr("const:1: cannot be opened"));
}

TEST(InputWords, KeepEveryDigitOfAMean) {
  const ImageOptions options = parseImageOptions({"pad", "bgr", "123.6751,2", ""});
  EXPECT_EQ(options, (ImageOptions{ResizeMode::Pad, ChannelOrder::Bgr, {123.6751F, 2}, {}}));
  EXPECT_EQ(parseImageOptions(spell(options)), options);
  EXPECT_THAT(errorOf([] { parseImageOptions({.mean = "grey"}); }), HasSubstr("not a number"));
}

}  // namespace
}  // namespace cs::test
