#include "tests/core/property.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace cs::test {

void forAll(int cases, FunctionRef<void()> property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const auto result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

int64_t pick(int64_t lowest, int64_t highest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(lowest, highest + 1));
}

Ints pickEach(int64_t count, int64_t lowest, int64_t highest) {
  Ints numbers(count);
  for (int64_t& number : numbers) number = pick(lowest, highest);
  return numbers;
}

}  // namespace cs::test
