#include "core/data/tensor_export.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/data/data_set.h"
#include "core/ir/convert.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"
#include "tests/support/values.h"

namespace cs::test {
namespace {

TEST(ExportValues, RefusesTwoArraysWhereOneFits) {
  const TempFolder folder;
  for (const char* name : {"a.npy", "a.csv", "a.bin"}) {
    EXPECT_THAT(errorOf([&] { exportValues(folder / name, {{"x", ramp({2})}, {"y", ramp({2})}}); }),
                testing::HasSubstr("holds one array, and there are 2"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(ExportValues, WritesHdf5ThatReadsBack) {
  using enum DType;
  std::vector<NamedValue> values;
  for (const DType dtype : {Bool, Int8, Uint8, Int16, Int32, Uint32, Int64, Float32, Float64})
    values.push_back({"", cast(floats({1, 3}, {1, 0, 1}), dtype)});
  const TempFolder folder;
  exportValues(folder / "a.h5", values);
  const std::vector<Datum> read = openDataSet(folder / "a.h5")->read(0);
  ASSERT_EQ(read.size(), values.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(formatType(read[i].value.type()), formatType(values[i].value.type()));
    EXPECT_EQ(numbersOf(read[i].value), (Numbers{1, 0, 1}));
  }
}

}  // namespace
}  // namespace cs::test
