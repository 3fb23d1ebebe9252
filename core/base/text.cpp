#include "core/base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <filesystem>
#include <span>

#include "core/base/error.h"

namespace cs {
namespace {

std::string withUnit(int64_t count, double step, std::span<const std::string_view> units) {
  auto scaled = static_cast<double>(count);
  size_t unit = 0;
  for (; scaled >= 999.5 && unit + 1 < units.size(); ++unit) scaled /= step;
  return fmt::format("{:.3g}{}", scaled, units[unit]);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    // The controls from U+0080 to U+009F take two bytes, of which the second is their number.
    const std::string_view pair = text.substr(at, 2);
    const bool isUpperControl = pair >= "\xc2\x80" && pair <= "\xc2\x9f";
    if (isUpperControl) ++at;
    const unsigned char c = text[at];
    if (c < 0x20 || c == 0x7f || isUpperControl) {
      result += fmt::format("\\x{:02x}", c);
    } else {
      result += static_cast<char>(c);
    }
  }
  return result;
}

bool matchesWildcards(std::string_view text, std::string_view pattern) {
  std::string glob;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return fnmatch(glob.c_str(), std::string(text).c_str(), 0) == 0;
}

std::string lowerCase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string_view> linesOf(std::string_view text) {
  require(text.find('\0') == std::string_view::npos,
          "it is binary or UTF-16; save it as UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

std::string extensionOf(const std::string& path) {
  return lowerCase(std::filesystem::path(path).extension().string());
}

std::string fileNameOf(const std::string& path) { return std::filesystem::path(path).filename(); }

std::string plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string formatBytes(int64_t count) {
  constexpr std::string_view kUnits[] = {" B", " KiB", " MiB", " GiB", " TiB"};
  return withUnit(count, 1024, kUnits);
}

std::string formatCount(int64_t count) {
  constexpr std::string_view kUnits[] = {"", " k", " M", " G", " T"};
  return withUnit(count, 1000, kUnits);
}

}  // namespace cs
