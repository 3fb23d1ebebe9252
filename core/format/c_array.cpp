#include "core/format/c_array.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>

namespace cs {
namespace {

void skipSpaceAndComments(std::string_view& text) {
  const auto skipPast = [&](std::string_view end) {
    const size_t at = text.find(end, 2);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skipPast("\n");
    } else if (text.starts_with("/*")) {
      skipPast("*/");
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
  const bool isHex = take(text, "0x") || take(text, "0X");
  const int base = isHex ? 16 : text.starts_with('0') ? 8 : 10;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || number < INT8_MIN || number > UINT8_MAX) return std::nullopt;
  text.remove_prefix(end - text.data());
  std::ignore = take(text, "u") || take(text, "U");
  return static_cast<char>(number);
}

/// From after the opening brace. Nothing if the braces hold anything but bytes.
std::optional<std::string> takeByteList(std::string_view& text) {
  std::string bytes;
  for (skipSpaceAndComments(text); !take(text, "}"); skipSpaceAndComments(text)) {
    const std::optional<char> byte = takeByte(text);
    skipSpaceAndComments(text);
    if (!byte || !(take(text, ",") || text.starts_with('}'))) return std::nullopt;
    bytes += *byte;
  }
  return bytes;
}

}  // namespace

std::vector<Bytes> parseCArrays(std::string_view source) {
  std::vector<Bytes> arrays;
  for (skipSpaceAndComments(source); !source.empty(); skipSpaceAndComments(source)) {
    if (!take(source, "{")) {
      source.remove_prefix(1);
    } else if (const std::optional<std::string> bytes = takeByteList(source)) {
      arrays.push_back(Bytes::copyOf(*bytes));
    }
  }
  return arrays;
}

}  // namespace cs
