#include "core/data/log_line.h"

#include <algorithm>

#include "core/data/number_text.h"

namespace cs::logs {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kSeparators = " \t,;|[]{}\"";

/// "out=1 2 3" and "a b:1,2,3", but not the end of a name, as in "Identity:0 1 2".
bool startsData(std::string_view line, size_t word, size_t mark, size_t end) {
  const std::string_view number = line.substr(mark + 1, end - mark - 1);
  if (!parseNumber(number)) return false;
  if (end < line.size() && line[end] == ',') return true;
  return (word == 0 || end == line.size()) && line.substr(mark, end - mark) != ":0";
}

}  // namespace

bool isHexDigits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdefABCDEF") == kNone;
}

bool isBareHex(std::string_view word) {
  return (word.size() == 2 || word.size() == 4 || word.size() == 8) && isHexDigits(word);
}

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  const size_t first = text.find_first_not_of(blanks);
  return first == kNone ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

Line split(std::string_view text, size_t hexWidth) {
  Line line;
  size_t start = text.size();
  bool isUniformHex = true;
  while (start > 0) {
    const size_t end = text.find_last_not_of(kSeparators, start - 1) + 1;
    if (end == 0) break;
    // Brackets before bare numbers hold a shape or an index.
    const std::string_view gap = text.substr(end, start - end);
    if (!line.numbers.empty() && gap.find(']') != kNone && gap.find('[') == kNone &&
        text.find(']', start) == kNone) {
      break;
    }
    const size_t first = text.find_last_of(kSeparators, end - 1) + 1;
    const std::string_view word = text.substr(first, end - first);
    const bool followsBytes =
        isUniformHex && line.numbers.size() > 1 && line.numbers.back().size() == 2;
    isUniformHex &=
        isBareHex(word) && (line.numbers.empty() || word.size() == line.numbers.back().size());
    const bool isAddress = followsBytes && word.size() >= 6 &&
                           isHexDigits(word.substr(word.starts_with("0x") ? 2 : 0));
    if (isAddress || !(isUniformHex || parseNumber(word))) {
      const size_t mark = word.find_last_of(":=");
      if (mark != kNone && startsData(text, first, first + mark, end)) {
        line.numbers.emplace_back(word.substr(mark + 1));
        start = first + mark + 1;
      }
      break;
    }
    line.numbers.emplace_back(word);
    start = first;
  }
  if (line.numbers.size() == 1 && line.numbers[0].size() != hexWidth &&
      !parseNumber(line.numbers[0])) {
    line.numbers.clear();
    start = text.size();
  }
  std::ranges::reverse(line.numbers);
  const std::string_view before = text.substr(0, start);
  const size_t labelEnd = before.find_last_not_of(" \t,;|[{\":=") + 1;
  const std::string_view rest = text.substr(labelEnd);
  line.label = trimmed(text.substr(0, labelEnd), " \t\"'-=*#");
  if (line.label.find_first_not_of(kSeparators) == kNone) line.label.clear();
  line.isDelimited = before.find_first_of(":=[{", labelEnd) != kNone;
  const std::string_view brackets = line.label.empty() ? text : rest;
  for (const char c : brackets) line.opened += (c == '[' || c == '{') - (c == ']' || c == '}');
  line.endsWithBracket = rest.ends_with(']') || rest.ends_with('}');
  return line;
}

}  // namespace cs::logs
