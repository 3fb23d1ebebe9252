#include "app/commands/table_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace cs {

void printTable(const ComparisonTable& table) {
  std::vector<std::string> lines(table.rows.size() + 1, " ");
  for (size_t row = 0; row < table.rows.size(); ++row) {
    if (table.rows[row].fault) lines[row + 1][0] = '!';
  }
  for (const ComparisonTable::Column& column : table.columns) {
    std::vector<std::string> cells{column.title};
    for (size_t row = 0; row < table.rows.size(); ++row) cells.push_back(column.cell(row).text);
    const size_t width = &column == &table.columns.back() && !column.isNumber
                             ? 0
                             : std::ranges::max_element(cells, {}, &std::string::size)->size();
    for (size_t i = 0; i < lines.size(); ++i) {
      lines[i] += column.isNumber ? fmt::format(" {:>{}} ", cells[i], width)
                                  : fmt::format(" {:<{}} ", cells[i], width);
    }
  }
  for (const std::string& line : lines)
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
}

}  // namespace cs
