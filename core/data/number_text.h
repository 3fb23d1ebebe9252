#pragma once

#include <cstdint>
#include <optional>
#include <string>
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
  /// The cells of the last header line, if it has one for each column.
  std::vector<std::string> titles{};
  /// Whether the first row is 0, 1, 2 and so on, as pandas names columns that have no names.
  bool startsWithCounting = false;
  /// The column that holds words, if one does, and these. Its numbers are 0.
  std::optional<int64_t> wordColumn{};
  std::vector<std::string> words{};

  void dropFirstRow();
  /// Returns its numbers.
  std::vector<double> takeColumn(int64_t column);
};

enum class Words : uint8_t { Nowhere, InOneColumn };

/// Numbers as CSV, a spreadsheet, NumPy, JSON or a C initializer has them. Errors name the line.
NumberTable parseNumberTable(std::string_view text, Words words = Words::Nowhere);

}  // namespace cs
