#pragma once

#include <string>
#include <string_view>

namespace cs {

/// With an apostrophe before it if a spreadsheet would take it for a formula or a quoted cell.
inline std::string asPlainCell(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  const bool isActive = first != std::string_view::npos &&
                        std::string_view("=+-@\"").find(text[first]) != std::string_view::npos;
  return (isActive ? "'" : "") + std::string(text);
}

}  // namespace cs
