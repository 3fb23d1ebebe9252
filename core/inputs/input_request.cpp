#include "core/inputs/input_request.h"

#include <filesystem>

namespace cs {
namespace {

constexpr std::string_view kRandom = "random";
constexpr std::string_view kSeeded = "random:";
constexpr std::string_view kConstant = "const:";

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

InputSource sourceFor(const std::string& input, const std::string& data) {
  using Kind = InputSource::Kind;
  if (exists(data)) return {input, Kind::Path, data};
  if (data == kRandom) return {input, Kind::Random, ""};
  if (data.starts_with(kSeeded)) return {input, Kind::Random, data.substr(kSeeded.size())};
  if (data.starts_with(kConstant)) return {input, Kind::Constant, data.substr(kConstant.size())};
  return {input, Kind::Path, data};
}

bool isUsable(const InputSource& source) {
  return source.kind != InputSource::Kind::Path || exists(source.argument);
}

}  // namespace

InputSource InputSource::parse(const std::string& text) {
  // Both names and paths can hold "=", so the first split that leads somewhere is taken.
  InputSource source = sourceFor("", text);
  for (size_t at = text.find('='); at != std::string::npos && !isUsable(source);
       at = text.find('=', at + 1)) {
    source = sourceFor(text.substr(0, at), text.substr(at + 1));
  }
  return source;
}

std::string InputSource::text() const {
  std::string text = input.empty() ? "" : input + "=";
  if (kind == Kind::Random) text += argument.empty() ? kRandom : kSeeded;
  if (kind == Kind::Constant) text += kConstant;
  return text + argument;
}

}  // namespace cs
