#include "core/data/number_text.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

constexpr size_t kNone = std::string_view::npos;
/// Not parentheses, which a spreadsheet may put around a negative number.
constexpr std::string_view kBlanks = " \t[]{}";
constexpr std::string_view kMinusSign = "−";

bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// As in a spreadsheet's "#N/A" or a C library's "1.#INF", which are cells to be refused.
bool isHashInCell(std::string_view line, size_t hash) {
  if (line.substr(0, hash).ends_with('.')) return true;
  const std::string_view start = line.substr(hash, 8);
  return start.find_first_of("!/?") < start.find_first_of(" \t");
}

std::string_view withoutComment(std::string_view line) {
  const size_t hash = line.find('#');
  const bool isComment = hash != kNone && !isHashInCell(line, hash);
  return line.substr(0, std::min(isComment ? hash : kNone, line.find("//")));
}

/// Splits at blanks and at `separators`. Between two separators lies an empty cell.
std::vector<std::string_view> cellsOf(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> cells;
  bool awaitsCell = true;
  const auto separates = [&](char c) { return separators.find(c) != kNone; };
  const auto isBlank = [](char c) { return kBlanks.find(c) != kNone; };
  for (size_t at = 0; at < line.size(); ++at) {
    if (separates(line[at])) {
      if (awaitsCell && !(cells.empty() && line[at] == '\t')) cells.emplace_back();
      awaitsCell = true;
    } else if (line[at] == '"') {
      const size_t end = std::min(line.find('"', at + 1), line.size());
      cells.push_back(line.substr(at + 1, end - at - 1));
      at = end;
      awaitsCell = false;
    } else if (!isBlank(line[at])) {
      const size_t start = at;
      while (at + 1 < line.size() && !separates(line[at + 1]) && !isBlank(line[at + 1])) ++at;
      cells.push_back(line.substr(start, at + 1 - start));
      awaitsCell = false;
    }
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> parseTruth(std::string_view text) {
  const std::string word = lowerCase(text.substr(0, 6));
  if (word != "true" && word != "false") return std::nullopt;
  return word == "true" ? 1 : 0;
}

/// A comma in a cell is a decimal comma.
std::optional<double> parseCell(std::string_view cell) {
  if (cell.find(',') == kNone) return parseNumber(cell);
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return parseNumber(text);
}

bool isHeader(std::string_view line) {
  const std::vector<std::string_view> cells = cellsOf(line, ",;");
  const auto first = std::ranges::find_if_not(cells, &std::string_view::empty);
  const auto numbers = std::ranges::count_if(
      cells, [](std::string_view cell) { return parseCell(cell).has_value(); });
  return first != cells.end() && !parseCell(*first) && !isDigit(first->front()) &&
         first->front() != '(' && 2 * numbers <= std::ssize(cells);
}

bool isCounting(std::span<const std::string_view> cells) {
  int64_t next = 0;
  return cells.size() > 1 && std::ranges::all_of(cells, [&](std::string_view cell) {
           return cell == std::to_string(next++);
         });
}

/// Pandas leaves the title of its index empty.
bool isCountingAfterIndex(std::string_view line) {
  const std::vector<std::string_view> cells = cellsOf(line, ",;");
  return !cells.empty() && cells[0].empty() && isCounting(std::span(cells).subspan(1));
}

/// Unlike numbers, titles may hold blanks.
std::vector<std::string> titlesOf(std::string_view line, int64_t columns) {
  std::string joined(line);
  if (line.find_first_of(",;\t") != kNone) std::ranges::replace(joined, ' ', '_');
  const std::vector<std::string_view> cells = cellsOf(joined, ",;");
  std::vector<std::string> titles;
  for (const std::string_view cell : cells)
    titles.emplace_back(cell.substr(std::min(cell.find_first_not_of('_'), cell.size())));
  return std::ssize(titles) == columns ? titles : std::vector<std::string>();
}

/// As in "1.897,196", where each point has three digits after it, and comes before the comma.
bool pointsCouldGroup(std::string_view cell) {
  for (size_t at = cell.find('.'); at != kNone; at = cell.find('.', at + 1)) {
    if (std::min(cell.find_first_not_of("0123456789", at + 1), cell.size()) != at + 4) return false;
  }
  return cell.find('.', cell.find(',')) == kNone;
}

/// Commas are decimal if something else keeps the numbers apart, and all of them read that way.
bool hasDecimalCommas(std::span<const std::string_view> lines) {
  bool hasOtherSeparator = false;
  for (const std::string_view line : lines) {
    if (line.find_first_of("[{") != kNone) return false;
    const std::vector<std::string_view> cells = cellsOf(line, ";");
    hasOtherSeparator |= cells.size() > 1;
    for (const std::string_view cell : cells) {
      if (cell.starts_with(',') || cell.ends_with(',') || std::ranges::count(cell, ',') > 1 ||
          !pointsCouldGroup(cell))
        return false;
    }
  }
  return hasOtherSeparator;
}

/// Tabs separate cells, rather than align them, unless a line also has commas or spaces for that.
std::string_view separatorsFor(std::span<const std::string_view> lines) {
  const bool commasSeparate = !hasDecimalCommas(lines);
  const bool onlyTabs = std::ranges::none_of(lines, [&](std::string_view line) {
    return line.find_first_of(commasSeparate ? ",; " : "; ") != kNone;
  });
  if (onlyTabs) return "\t";
  return commasSeparate ? ",;" : ";";
}

/// Makes sure that no comma in a number separates thousands.
class CommaCheck {
 public:
  void add(std::string_view cell) {
    const size_t comma = cell.find(',');
    sawPoint_ |= cell.find('.') != kNone;
    if (comma != kNone) {
      example_ = cell.substr(0, 40);
      const size_t first = cell.find_first_of("0123456789");
      sawDecimalComma_ |=
          cell.size() != comma + 4 || first >= comma || comma - first > 3 || cell[first] == '0';
    }
    if (sawPoint_ && !example_.empty()) {
      fail("numbers such as '{}' mix points and commas; write them without thousands separators",
           printable(example_));
    }
  }

  void requireUnambiguous() const {
    require(example_.empty() || sawDecimalComma_,
            "the comma in '{}' may be decimal or separate thousands; write a point, or nothing",
            printable(example_));
  }

 private:
  bool sawPoint_ = false;
  bool sawDecimalComma_ = false;
  std::string_view example_;
};

}  // namespace

std::optional<double> parseNumber(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const std::string_view whole = text;
  const bool isNegative = text.starts_with('-') || text.starts_with(kMinusSign);
  if (isNegative || text.starts_with('+'))
    text.remove_prefix(text.starts_with(kMinusSign) ? kMinusSign.size() : 1);
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  if (isHex) text.remove_prefix(2);
  if (text.empty() || text.starts_with('-')) return std::nullopt;

  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number,
                      isHex ? std::chars_format::hex : std::chars_format::general);
  const std::string_view rest = text.substr(end - text.data());
  if (error == std::errc() && (rest.empty() || rest == "f")) return isNegative ? -number : number;
  return parseTruth(whole);
}

NumberTable parseNumberTable(std::string_view text, Words words) {
  std::vector<std::string_view> lines = linesOf(text);
  std::ranges::transform(lines, lines.begin(), withoutComment);
  NumberTable table;
  size_t first = 0;
  std::string_view header;
  for (; first < lines.size(); ++first) {
    if (cellsOf(lines[first], ",;").empty()) continue;
    if (!isHeader(lines[first]) && !isCountingAfterIndex(lines[first])) break;
    header = lines[first];
    ++table.headerLines;
  }
  const std::string_view separators = separatorsFor(std::span(lines).subspan(first));
  CommaCheck commas;
  for (size_t line = first; line < lines.size(); ++line) {
    const std::vector<std::string_view> cells = cellsOf(lines[line], separators);
    if (cells.empty()) continue;
    withContext(fmt::format("line {}", line + 1), [&] {
      for (const std::string_view& cell : cells) {
        require(!cell.empty(), "a cell is empty");
        const std::optional<double> number = parseCell(cell);
        const int64_t column = &cell - cells.data();
        if (!number && words == Words::InOneColumn && table.rows == 0 && !table.wordColumn)
          table.wordColumn = column;
        if (column == table.wordColumn) {
          table.words.emplace_back(cell);
          table.numbers.push_back(0);
          continue;
        }
        commas.add(cell);
        if (!number) fail("'{}' is not a number", printable(cell.substr(0, 40)));
        table.numbers.push_back(*number);
        table.hasFractions |= cell.find_first_of(".,") != kNone || cell.find("e-") != kNone;
      }
    });
    if (table.rows == 0) table.startsWithCounting = header.empty() && isCounting(cells);
    const bool isEven = table.rows++ == 0 || table.columns == std::ssize(cells);
    table.columns = isEven ? std::ssize(cells) : 0;
  }
  require(table.rows > 0, "no line starts with a number");
  // Semicolons are what spreadsheets write where the comma is decimal.
  const auto hasSemicolon = [](std::string_view line) { return line.find(';') != kNone; };
  if (std::ranges::none_of(lines, hasSemicolon)) commas.requireUnambiguous();
  table.titles = titlesOf(header, table.columns);
  if (table.titles.size() > 1 && table.titles[0].empty()) table.takeColumn(0);
  return table;
}

void NumberTable::dropFirstRow() {
  numbers.erase(numbers.begin(), numbers.begin() + columns);
  --rows;
  ++headerLines;
  startsWithCounting = false;
}

std::vector<double> NumberTable::takeColumn(int64_t column) {
  std::vector<double> taken;
  auto kept = numbers.begin();
  for (int64_t at = 0; at < std::ssize(numbers); ++at)
    (at % columns == column ? taken.emplace_back() : *kept++) = numbers[at];
  numbers.erase(kept, numbers.end());
  --columns;
  if (!titles.empty()) titles.erase(titles.begin() + column);
  if (wordColumn == column) wordColumn.reset();
  if (wordColumn > column) --*wordColumn;
  return taken;
}

}  // namespace cs
