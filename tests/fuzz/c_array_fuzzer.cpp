#include "core/format/c_array.h"
#include "core/format/foreign_files.h"
#include "tests/fuzz/harness.h"

namespace cs::test {

void fuzz(const Bytes& input) {
  describeForeignFile(input.text());
  int64_t size = 0;
  for (const Bytes& array : modelsInCSource(input.text())) size += array.size();
  expect(2 * size <= input.size(), "there are more bytes than the text can spell");
}

}  // namespace cs::test
