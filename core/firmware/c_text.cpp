#include "core/firmware/c_text.h"

#include <fmt/core.h>

#include <cstdint>

namespace cs {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

std::string cLiteral(std::string_view text) {
  // A question mark could start a trigraph, and a star end a comment put around the code.
  constexpr std::string_view kActive = "\"\\?*";
  std::string literal = "\"";
  for (const char c : text) {
    const bool isPlain = c >= ' ' && c <= '~' && kActive.find(c) == std::string_view::npos;
    literal += isPlain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return literal + '"';
}

std::string cBytes(std::string_view bytes) {
  constexpr size_t kPerLine = 16;
  constexpr std::string_view kDigits = "0123456789abcdef";
  if (bytes.empty()) return "    0";
  std::string text = "   ";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i > 0 && i % kPerLine == 0) text += "\n   ";
    const auto byte = static_cast<uint8_t>(bytes[i]);
    text += {' ', '0', 'x', kDigits[byte >> 4], kDigits[byte & 15], ','};
  }
  return text;
}

std::string cIdentifier(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (isLetter(c) || isDigit(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() || isDigit(name[0]) ? "net" + name : name;
}

std::string fillIn(std::string_view codeTemplate, const Fillings& fillings) {
  std::string code;
  for (size_t start = codeTemplate.find('@'); start != std::string_view::npos;
       start = codeTemplate.find('@')) {
    const size_t end = codeTemplate.find('@', start + 1);
    code += codeTemplate.substr(0, start);
    code += fillings.at(codeTemplate.substr(start + 1, end - start - 1));
    codeTemplate.remove_prefix(end + 1);
  }
  return code += codeTemplate;
}

}  // namespace cs
