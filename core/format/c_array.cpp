#include "core/format/c_array.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/dialect.h"

namespace cs {
namespace {

void skipSpaceAndComments(std::string_view& text) {
  const auto skipTo = [&](size_t at, size_t length) {
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + length);
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skipTo(text.find_first_of("\r\n"), 1);
    } else if (text.starts_with("/*")) {
      skipTo(text.find("*/", 2), 2);
    } else if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
      text.remove_prefix(1);
    } else {
      return;
    }
  }
}

bool take(std::string_view& text, std::string_view token) {
  if (!text.starts_with(token)) return false;
  text.remove_prefix(token.size());
  return true;
}

std::optional<char> takeByte(std::string_view& text) {
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  const int base = isHex ? 16 : text.starts_with('0') ? 8 : 10;
  int number = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (isHex ? 2 : 0), text.data() + text.size(), number, base);
  if (error != std::errc() || number < INT8_MIN || number > UINT8_MAX) return std::nullopt;
  text.remove_prefix(end - text.data());
  std::ignore = take(text, "u") || take(text, "U");
  return static_cast<char>(number);
}

/// From after the opening brace. Returns whether the braces hold nothing but bytes.
bool takeByteList(std::string_view& text, std::string& bytes) {
  for (skipSpaceAndComments(text); !take(text, "}"); skipSpaceAndComments(text)) {
    const std::optional<char> byte = takeByte(text);
    skipSpaceAndComments(text);
    if (!byte || !(take(text, ",") || text.starts_with('}'))) return false;
    bytes += *byte;
  }
  return true;
}

[[noreturn]] void rejectArray(std::string_view source, std::string_view rest) {
  require(!rest.empty(), "the model's C array has no closing brace; the file is truncated");
  const std::string_view before = source.substr(0, source.size() - rest.size());
  fail("line {}: the model's C array has '{}' where a byte or a comma is needed",
       1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r')),
       printable(rest.substr(0, std::min<size_t>(rest.find_first_of(" ,\r\n", 1), 40))));
}

}  // namespace

std::vector<Bytes> modelsInCSource(std::string_view source) {
  std::vector<Bytes> models;
  std::string_view rest = source;
  for (skipSpaceAndComments(rest); !rest.empty(); skipSpaceAndComments(rest)) {
    if (!take(rest, "{")) {
      rest.remove_prefix(1);
      continue;
    }
    std::string bytes;
    const bool isWhole = takeByteList(rest, bytes);
    if (!formatOfContent(bytes)) continue;
    if (!isWhole) rejectArray(source, rest);
    models.push_back(Bytes::copyOf(bytes));
  }
  return models;
}

}  // namespace cs
