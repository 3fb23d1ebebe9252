#include "core/data/serial_log.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/data/log_line.h"
#include "core/data/number_text.h"

namespace cs {
namespace {

using namespace logs;

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMostInProperty = 5;

/// A log need not be UTF-8.
struct Patterns {
  const RE2 controls{R"(\x1B\[[0-9;?]*[A-Za-z])", RE2::Latin1};
  const RE2 doubledEnds{R"(\r\r+\n|\n\r+)", RE2::Latin1};
  const RE2 stamps{
      R"(^(?:\s*(?:)"
      // A time of day, with a date and Android's process numbers if there are any.
      R"([\[(]?(?:\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?[ T_]+)?\d\d?:\d\d:\d\d(?:[.,:]\d+)*)"
      R"((?:Z|[+-]\d\d:?\d\d)?[\])]?(?:\s+\d+\s+\d+ [VDIWE] |\s*(?:->|[>:|]|- ))?)"
      // The time since boot, as Linux and ESP-IDF give it, and a level.
      R"(|\[\s*\d+(?:\.\d+)?\s*[mu]?s?\]\s+|[VDIWE] \(\d+\))"
      R"(|(?i:[\[<](?:info?|debug|dbg)[\]>]:?|(?:info|debug):)))+)",
      RE2::Latin1};
  /// What NumPy and PyTorch put around an array, and the text column of a hex dump.
  const RE2 wrapping{R"(\b(?:array|tensor)\((\[)|(\])(?:, *(?:dtype|shape)=.*)?\)$|  \|.*\|$)",
                     RE2::Latin1};
  const RE2 property{R"((?i)(?:^|[\s,(])(?:shape|dims?|d?type|scale|zero[_ ]?point|zp|size|bytes|)"
                     R"(len(?:gth)?)(\s*[:=]\s*(?:\([\d, ]*\)|\w+))?$)",
                     RE2::Latin1};
  const RE2 dataWord{R"((?i)(^|\s)(?:data|values)$)", RE2::Latin1};
  const RE2 index{R"((.*?)\s*\[(\d+)((?:\]\[\d+|, *\d+)*)\])", RE2::Latin1};
  const RE2 offset{R"((?:^|: )(?:0x)?([0-9a-fA-F]+)$)", RE2::Latin1};
  /// "add1" and "fc10" spell hex too.
  const RE2 layerName{R"((?i)(?:^|: )[a-f]{2,3}\d{1,3}$)", RE2::Latin1};
};

int significantDigits(std::string_view number) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const size_t first = std::min(mantissa.find_first_of("123456789"), mantissa.size());
  return static_cast<int>(std::ranges::count_if(
      mantissa.substr(first), [](unsigned char c) { return std::isdigit(c) != 0; }));
}

void readNumbers(const std::vector<std::string>& words, LoggedTensor& tensor) {
  const auto isLikeFirst = [&](const std::string& word) {
    return isBareHex(word) && word.size() == words[0].size();
  };
  const auto hasLetter = [](const std::string& word) {
    return word.find_first_not_of("0123456789") != kNone;
  };
  const bool isBare =
      std::ranges::all_of(words, isLikeFirst) && std::ranges::any_of(words, hasLetter);
  bool hasFractions = false;
  int digits = 0;
  double largest = 0;
  for (const std::string& word : words) {
    const std::optional<double> plain = isBare ? std::nullopt : parseNumber(word);
    const double number = plain ? *plain : parseNumber("0x" + word).value_or(NAN);
    tensor.numbers.push_back(number);
    const bool isHex = !plain || word.find_first_of("xX") != kNone;
    tensor.isHex |= isHex;
    if (isHex || !std::isfinite(number)) continue;
    hasFractions |= word.find('.') != kNone || number != std::trunc(number);
    digits = std::max(digits, significantDigits(word));
    largest = std::max(largest, std::abs(number));
  }
  if (!hasFractions) return;
  tensor.resolution = largest == 0 ? std::numeric_limits<float>::min()
                                   : std::pow(10, std::floor(std::log10(largest)) - digits + 1);
}

/// Decides for each line whether it continues a tensor or starts one.
class LogReader {
 public:
  std::vector<LoggedTensor> read(std::string text) {
    // A reset leaves a few zero bytes on the line. UTF-16 has many, and is refused.
    if (std::ranges::count(text, '\0') < std::ssize(text) / 4) std::erase(text, '\0');
    RE2::GlobalReplace(&text, patterns_.controls, "");
    RE2::GlobalReplace(&text, patterns_.doubledEnds, "\n");
    for (const std::string_view raw : linesOf(text)) {
      ++lineNumber_;
      std::string line(trimmed(raw, " \t"));
      RE2::Replace(&line, patterns_.stamps, "");
      RE2::GlobalReplace(&line, patterns_.wrapping, R"(\1\2)");
      const bool followsHex = !words_.empty() && isBareHex(words_.back());
      add(split(trimmed(line, " \t"), followsHex ? words_.back().size() : 0));
    }
    start({});
    return std::move(tensors_);
  }

 private:
  void add(Line line) {
    if (isEndOfDump(line)) return;
    // "Layer 3" is a heading, and "conv1 scale=0.02" holds no data.
    if (line.numbers.size() <= kMostInProperty &&
        RE2::Replace(&line.label, patterns_.property, "")) {
      line.label = trimmed(line.label, " :,");
      line.numbers.clear();
      if (line.label.empty() || isTag(line.label) || (words_.empty() && line.label == label_))
        return;
    } else if (line.numbers.size() == 1 && !line.isDelimited && !line.label.empty() &&
               !isTag(line.label) && !line.label.ends_with(']')) {
      line.label += " " + line.numbers[0];
      line.numbers.clear();
    }
    if (line.numbers.empty()) {
      const bool isBlank = line.label.empty() || (line.label != label_ && isTag(line.label));
      if (!isBlank || (label_.empty() && opened_ == 0)) start(line.label);
    } else {
      if (!continues(line)) start(line.label);
      append(line);
    }
    opened_ += line.opened;
    isClosed_ = line.endsWithBracket && opened_ <= 0;
    // Rows in brackets of their own may go on, but not an array that took several lines.
    if (isClosed_ && line.opened < 0) start({});
  }

  /// hexdump and od end with the next offset alone.
  bool isEndOfDump(const Line& line) const {
    return hasOffsets_ && line.label.empty() && line.numbers.size() == 1 &&
           line.numbers[0].size() >= 6 && isHexDigits(line.numbers[0]);
  }

  /// What a logger puts before every line, as the "nn" of "nn: conv1".
  bool isTag(const std::string& label) const {
    if (label == tag_) return true;
    if (label_.size() <= label.size() || !label_.starts_with(label)) return false;
    const char next = label_[label.size()];
    return next == ':' || (next == ' ' && (words_.empty() || label.ends_with(']')));
  }

  /// It takes an index or an offset out of the label.
  bool continues(Line& line) {
    std::string name;
    std::string more;
    size_t index = 0;
    if (RE2::FullMatch(line.label, patterns_.index, &name, &index, &more)) {
      const bool isFirst = index == 0 && more.find_first_of("123456789") == kNone;
      const bool isNext = index == words_.size() || !more.empty();
      const bool isSame = name.empty() || name == label_ || isTag(name);
      if (isFirst || (isNext && isSame)) line.label = name;
      return isSame && (isFirst ? words_.empty() : isNext);
    }
    if (RE2::PartialMatch(line.label, patterns_.offset, &more)) {
      line.hasOffset = more.size() >= 4 && more.find_first_of("0123456789") != kNone &&
                       (hasOffsets_ || !RE2::PartialMatch(line.label, patterns_.layerName));
      if (line.hasOffset && hasOffsets_ && more.find_first_not_of('0') == kNone) {
        RE2::Replace(&line.label, patterns_.offset, "");
        return false;
      }
      if (line.hasOffset || more == std::to_string(words_.size())) return true;
    }
    if (words_.empty() && RE2::PartialMatch(line.label, patterns_.dataWord)) return true;
    if (line.label == label_) return !isClosed_;
    if (!line.label.empty() && !isTag(line.label)) return false;
    tag_ = line.label;
    return true;
  }

  void append(Line& line) {
    hasOffsets_ = line.hasOffset;
    if (words_.empty()) {
      firstLine_ = lineNumber_;
      onFirstLine_ = line.label == label_ && !label_.empty() ? line.numbers.size() : 0;
    }
    words_.insert(words_.end(), std::make_move_iterator(line.numbers.begin()),
                  std::make_move_iterator(line.numbers.end()));
  }

  /// As in "conv1 [1, 8, 8, 4]" above 256 numbers.
  bool startsWithShape() const {
    double product = 1;
    for (size_t i = 0; i < onFirstLine_; ++i) {
      if (words_[i].find_first_not_of("0123456789") != kNone) return false;
      product *= parseNumber(words_[i]).value_or(0);
    }
    const size_t rest = words_.size() - onFirstLine_;
    return onFirstLine_ > 0 && rest > onFirstLine_ && product == static_cast<double>(rest);
  }

  void start(const std::string& label) {
    if (!words_.empty()) {
      if (startsWithShape()) words_.erase(words_.begin(), words_.begin() + onFirstLine_);
      readNumbers(words_, tensors_.emplace_back(LoggedTensor{label_, firstLine_}));
    }
    words_.clear();
    label_ = label;
    tag_.clear();
    opened_ = 0;
    isClosed_ = false;
    hasOffsets_ = false;
  }

  Patterns patterns_;
  std::vector<LoggedTensor> tensors_;
  int64_t lineNumber_ = 0;

  std::string label_;
  std::string tag_;
  std::vector<std::string> words_;
  int64_t firstLine_ = 0;
  size_t onFirstLine_ = 0;
  int64_t opened_ = 0;
  bool isClosed_ = false;
  bool hasOffsets_ = false;
};

}  // namespace

std::vector<LoggedTensor> parseSerialLog(std::string_view text) {
  return LogReader().read(std::string(text));
}

}  // namespace cs
