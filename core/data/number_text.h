#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cs {

/// Decimal, "0x1F", "nan", "inf", "true" or "false", and nothing else.
std::optional<double> parseNumber(std::string_view text);

struct NumberTable {
  /// Row by row.
  std::vector<double> numbers;
  int64_t rows = 0;
  /// 0 if the rows differ in length.
  int64_t columns = 0;
  /// Lines of words above the numbers.
  int64_t headerLines = 0;
  /// Whether any number is written with a point or an exponent.
  bool hasFractions = false;
};

/// Numbers as CSV, a spreadsheet, NumPy, JSON or a C initializer has them. Errors name the line.
NumberTable parseNumberTable(std::string_view text);

}  // namespace cs
