#pragma once

// One line of a serial log, taken by itself.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cs::logs {

struct Line {
  std::string label;
  std::vector<std::string> numbers;
  /// Whether a colon, an equals sign or a bracket says where the numbers start.
  bool isDelimited = false;
  /// Brackets that the numbers open, less those that they close.
  int64_t opened = 0;
  bool endsWithBracket = false;
  /// Whether its label has turned out to be the offset of a hex dump.
  bool hasOffset = false;
};

/// The numbers are as many words from the end as are numbers. A lone word such as "7f" is one only
/// if it has `hexWidth` digits, like the numbers on the line before.
Line split(std::string_view text, size_t hexWidth);

bool isHexDigits(std::string_view word);
/// One, two or four bytes in hex, without "0x".
bool isBareHex(std::string_view word);
std::string_view trimmed(std::string_view text, std::string_view blanks);

}  // namespace cs::logs
