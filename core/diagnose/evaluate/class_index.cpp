#include "core/diagnose/evaluate/class_index.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/number_text.h"

namespace cs {
namespace {

std::string plainSpelling(std::string_view name) {
  std::string plain = lowerCase(name);
  std::ranges::replace(plain, '_', ' ');
  return plain;
}

/// A class goes by its whole name, and by the first of "n01440764 tench" or "tench, Tinca tinca".
std::map<std::string, double> numbersByName(const std::vector<std::string>& names) {
  std::map<std::string, double> numbers;
  for (const std::string_view end : {"", ",", " "}) {
    for (size_t i = 0; i < names.size(); ++i)
      numbers.emplace(plainSpelling(names[i].substr(0, names[i].find_first_of(end))), i);
  }
  return numbers;
}

}  // namespace

ClassIndex::ClassIndex(const ClassNames& labels, OutputMeaning& meaning,
                       std::vector<std::string>& notices) {
  const std::vector<std::string>& words = labels.inLabels;
  const std::map<std::string, double> named = numbersByName(meaning.classNames);
  const auto unknown = std::ranges::find_if(
      words, [&](const std::string& word) { return !named.contains(plainSpelling(word)); });
  if (unknown == words.end()) {
    for (const std::string& word : words) numbers_[word] = named.at(plainSpelling(word));
    return;
  }
  if (std::ranges::all_of(words,
                          [](const std::string& word) { return parseNumber(word).has_value(); })) {
    for (const std::string& word : words) numbers_[word] = *parseNumber(word);
    return;
  }
  require(meaning.form == ResultForm::Classes, "the label '{}' is a name, and the model gives {}",
          printable(*unknown), nameOf(meaning.form));
  require(meaning.classNames.empty(), "the model has no class '{}'; its classes begin with '{}'",
          printable(*unknown), printable(meaning.nameOfClass(0)));
  require(
      std::ssize(words) == meaning.classCount,
      "the labels have {}, and the model {} classes; list its classes in their order (--classes)",
      plural(std::ssize(words), "name"), meaning.classCount);
  for (size_t i = 0; i < words.size(); ++i) numbers_[words[i]] = static_cast<double>(i);
  meaning.classNames = words;
  notices.push_back(fmt::format(
      "the classes have no names, so the labels count in alphabetical order from '{}', as in Keras",
      printable(words[0])));
}

Value ClassIndex::numberOf(const Value& label) const {
  if (!label || label.dtype() != DType::String) return label;
  const auto found =
      label.count() == 1 ? numbers_.find(label.as<std::string_view>()[0]) : numbers_.end();
  return found == numbers_.end() ? Value() : Value::of<double>({}, {found->second});
}

}  // namespace cs
