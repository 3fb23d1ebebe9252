#include "core/inputs/input_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/number_text.h"

namespace cs {
namespace {

constexpr std::string_view kRandom = "random";
constexpr std::string_view kSeeded = "random:";
constexpr std::string_view kConstant = "const:";
/// In the order of ResizeMode.
constexpr std::string_view kResizeModes[] = {"stretch", "crop", "pad"};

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

std::vector<float> parseChannelNumbers(std::string_view text, std::string_view what) {
  std::vector<float> numbers;
  for (size_t at = 0; !text.empty() && at <= text.size();) {
    const size_t end = std::min(text.find(',', at), text.size());
    const std::optional<double> number = parseNumber(text.substr(at, end - at));
    require(number && std::isfinite(*number),
            "the {} '{}' is not a number, or one for each channel with commas between", what,
            printable(text));
    numbers.push_back(static_cast<float>(*number));
    at = end + 1;
  }
  return numbers;
}

}  // namespace

InputSource parseInputSource(const std::string& text) {
  // Both names and paths can hold "=", so the first split that leads somewhere is taken.
  InputSource source = sourceFor("", text);
  for (size_t at = text.find('='); at != std::string::npos && !isUsable(source);
       at = text.find('=', at + 1)) {
    source = sourceFor(text.substr(0, at), text.substr(at + 1));
  }
  return source;
}

std::string spell(const InputSource& source) {
  using Kind = InputSource::Kind;
  const auto& [input, kind, argument, memory] = source;
  std::string text = input.empty() ? "" : input + "=";
  if (kind == Kind::Random) text += argument.empty() ? kRandom : kSeeded;
  if (kind == Kind::Constant) text += kConstant;
  return text + argument;
}

ImageOptions parseImageOptions(const ImageWords& words) {
  ImageOptions options{.mean = parseChannelNumbers(words.mean, "mean"),
                       .deviation = parseChannelNumbers(words.deviation, "standard deviation")};
  if (!words.resize.empty()) {
    const auto* mode = std::ranges::find(kResizeModes, words.resize);
    require(mode != std::end(kResizeModes), "'{}' is not stretch, crop or pad",
            printable(words.resize));
    options.resize = static_cast<ResizeMode>(mode - kResizeModes);
  }
  require(words.channels.empty() || words.channels == "rgb" || words.channels == "bgr",
          "'{}' is not rgb or bgr", printable(words.channels));
  if (words.channels == "bgr") options.channels = ChannelOrder::Bgr;
  require(
      words.resampling.empty() || words.resampling == "pillow" || words.resampling == "tensorflow",
      "'{}' is not pillow or tensorflow", printable(words.resampling));
  options.normalizesArrays = words.normalizesArrays;
  if (words.resampling == "tensorflow") options.resampling = Resampling::TensorFlow;
  return options;
}

ImageWords spell(const ImageOptions& options) {
  ImageWords words{.mean = fmt::format("{}", fmt::join(options.mean, ",")),
                   .deviation = fmt::format("{}", fmt::join(options.deviation, ","))};
  if (options.resize != ResizeMode::Stretch)
    words.resize = kResizeModes[static_cast<size_t>(options.resize)];
  if (options.channels == ChannelOrder::Bgr) words.channels = "bgr";
  words.normalizesArrays = options.normalizesArrays;
  if (options.resampling == Resampling::TensorFlow) words.resampling = "tensorflow";
  return words;
}

std::optional<InputSource> fileIfAny(const std::string& path) {
  return path.empty() ? std::nullopt : std::optional(InputSource::file(path));
}

std::string pathOf(const std::optional<InputSource>& source) {
  return source && source->kind == InputSource::Kind::Path ? source->argument : "";
}

Ints parseTokens(std::string_view text) {
  constexpr std::string_view kGaps = ", \t\r\n[]";
  Ints tokens;
  for (size_t at = 0; (at = text.find_first_not_of(kGaps, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kGaps, at) - at);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), tokens.emplace_back());
    require(error == std::errc() && end == word.end(), "'{}' is not the number of a token",
            printable(word));
    at += word.size();
  }
  return tokens;
}

Wire parseWire(const std::string& text) {
  const size_t mark = text.find('=');
  require(mark != std::string::npos && mark > 0 && mark + 1 < text.size(),
          "a wire is INPUT=SOURCE, not '{}'", printable(text));
  return {text.substr(0, mark), text.substr(mark + 1)};
}

}  // namespace cs
