#include "core/data/serial_log.h"

#include <gtest/gtest.h>

namespace cs::test {
namespace {

/// Each tensor as "label=1,2; ".
std::string tensorsIn(std::string_view log) {
  std::string text;
  for (const LoggedTensor& tensor : parseSerialLog(log)) {
    text += tensor.label;
    for (size_t i = 0; i < tensor.numbers.size(); ++i)
      text += (i == 0 ? "=" : ",") + std::to_string(static_cast<int64_t>(tensor.numbers[i]));
    text += "; ";
  }
  return text;
}

TEST(SerialLog, ANameThatSpellsHexIsStillAName) {
  EXPECT_EQ(tensorsIn("conv: 1 2\nadd1: 3 4\nfc10: 5 6\n"), "conv=1,2; add1=3,4; fc10=5,6; ");
  EXPECT_EQ(tensorsIn("conv\n11 12\nadd1\n13 14\n"), "conv=11,12; add1=13,14; ");
  EXPECT_EQ(tensorsIn("conv\n0a 0b\n0c\n"), "conv=10,11,12; ");
}

TEST(SerialLog, OffsetsOfAHexDumpAreNoData) {
  EXPECT_EQ(tensorsIn("conv\n99f0: 0a 0b\naa00: 0c 0d\n"), "conv=10,11,12,13; ");
  EXPECT_EQ(tensorsIn("conv\n00000000  0a 0b 0c\n00000003\n"), "conv=10,11,12; ");
  EXPECT_EQ(tensorsIn("0000: 0a 0b\n0002: 0c 0d\n0000: 0e 0f\n"), "=10,11,12,13; =14,15; ");
}

}  // namespace
}  // namespace cs::test
