#include "core/inputs/truths.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/base/error.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/data/number_text.h"

namespace cs {
namespace {

constexpr std::string_view kSeparators = " \t,;:";

std::string_view bare(std::string_view text) {
  constexpr std::string_view kAround = " \t,;:\"";
  text.remove_prefix(std::min(text.find_first_not_of(kAround), text.size()));
  return text.substr(0, text.find_last_not_of(kAround) + 1);
}

Value wordAsLabel(std::string_view word) {
  return word.empty() ? Value() : Value::ofStrings({}, std::array{word});
}

std::vector<std::string_view> filledLinesOf(const Datum& datum) {
  require(datum.form == Datum::Form::Text || datum.form == Datum::Form::RawBytes,
          "it holds neither text nor arrays");
  std::vector<std::string_view> lines = linesOf(datum.value.bytes().text());
  while (!lines.empty() && bare(lines.back()).empty()) lines.pop_back();
  require(!lines.empty(), "it is empty");
  return lines;
}

std::vector<std::string> namesIn(const std::vector<std::string_view>& lines) {
  constexpr double kMostClasses = 1e6;
  std::vector<std::string> byIndex;
  for (const std::string_view line : lines) {
    const size_t end = line.find_first_of(kSeparators);
    const std::optional<double> index = parseNumber(line.substr(0, end));
    if (!index || !(*index >= 0 && *index < kMostClasses) || end == std::string_view::npos ||
        bare(line.substr(end)).empty()) {
      std::vector<std::string> names;
      for (const std::string_view each : lines) names.emplace_back(bare(each));
      return names;
    }
    const auto place = static_cast<size_t>(*index);
    byIndex.resize(std::max(byIndex.size(), place + 1));
    byIndex[place] = bare(line.substr(end));
  }
  return byIndex;
}

std::optional<NumberTable> numbersIn(std::string_view text) try {
  return parseNumberTable(text);
} catch (const Error&) {
  return std::nullopt;
}

/// Several lines for one record are its rows, as of boxes.
Value labelIn(const std::string& text) {
  const std::optional<NumberTable> table = numbersIn(text);
  if (!table || table->headerLines > 0 || table->columns == 0)
    return wordAsLabel(bare(std::string_view(text).substr(0, text.find('\n'))));
  return Value::of({table->rows, table->columns}, table->numbers);
}

/// Lines such as "cats/1.png,cat". A record goes by its path, its file's name or that name's stem.
Truths keyedTruths(const std::vector<std::string_view>& lines, int64_t records,
                   FunctionRef<std::string(int64_t)> nameOf) {
  std::map<std::string_view, std::string> byKey;
  for (const std::string_view line : lines) {
    const size_t end = std::min(line.find_first_of(",;\t"), line.size());
    const size_t split = end < line.size() ? end : std::min(line.find(' '), line.size());
    if (split < line.size())
      (byKey[bare(line.substr(0, split))] += bare(line.substr(split))) += '\n';
  }
  std::vector<Value> labels(records);
  bool hasAny = false;
  for (int64_t record = 0; record < records && !byKey.empty(); ++record) {
    const std::filesystem::path name = nameOf(record);
    for (const std::filesystem::path& key : {name, name.filename(), name.stem()}) {
      const auto found = byKey.find(key.native());
      if (found == byKey.end() || labels[record]) continue;
      labels[record] = labelIn(found->second);
      hasAny = true;
    }
  }
  return hasAny ? Truths(std::move(labels)) : Truths();
}

LabelFile labelsInText(const Datum& datum, int64_t records,
                       FunctionRef<std::string(int64_t)> nameOf, const Ints& classCounts) {
  const std::vector<std::string_view> lines = filledLinesOf(datum);
  const bool hasLinePerClass = std::ranges::count(classCounts, std::ssize(lines)) > 0;
  std::optional<NumberTable> table = numbersIn(datum.value.bytes().text());
  const bool hasLinePerRecord = (table ? table->rows : std::ssize(lines)) == records;
  if (hasLinePerClass && (!hasLinePerRecord || !table) &&
      lines[0].find('.') == std::string_view::npos)
    return {.classNames = namesIn(lines)};
  if (Truths keyed = keyedTruths(lines, records, nameOf)) return {std::move(keyed)};
  if (table && table->columns > 0) {
    if (table->startsWithCounting && table->rows == records + 1) table->dropFirstRow();
    const Shape shape = table->rows == 1 && records > 1 ? Shape{table->columns}
                                                        : Shape{table->rows, table->columns};
    return {{StoredArray::held("", Value::of(shape, table->numbers)), records}};
  }
  if (!hasLinePerRecord || hasLinePerClass) return {.classNames = namesIn(lines)};
  std::vector<std::string> words;
  for (const std::string_view line : lines) words.emplace_back(bare(line));
  return {Truths(words)};
}

bool mentions(std::string_view name, std::string_view word) {
  return lowerCase(name).find(word) != std::string::npos;
}

void preferTestData(std::vector<StoredArray>& arrays, std::vector<std::string>& leftOut) {
  for (const std::string_view split : {"test", "val"}) {
    const auto isOther = [&](const StoredArray& array) { return !mentions(array.name, split); };
    const auto isTraining = [](const StoredArray& array) { return mentions(array.name, "train"); };
    if (std::ranges::all_of(arrays, isOther) || std::ranges::none_of(arrays, isTraining)) continue;
    for (const StoredArray& array : arrays) {
      if (isOther(array)) leftOut.push_back(printable(array.name));
    }
    std::erase_if(arrays, isOther);
    return;
  }
}

}  // namespace

Truths::Truths(const StoredArray& array, int64_t records) {
  const bool isStack = array.entries() == records;
  require(isStack || records == 1, "it has {}, and the inputs have {}",
          plural(std::max<int64_t>(array.entries(), 1), "label"), plural(records, "record"));
  labelOf_ = isStack ? array.entry : [whole = array.whole](int64_t) { return whole(); };
  if (array.type.dtype != DType::String) return;
  const Value strings = array.whole();
  for (const std::string_view word : strings.as<std::string_view>()) words_.emplace_back(word);
  sortUnique(words_);
}

Truths::Truths(const std::vector<std::string>& words)
    : labelOf_([words = std::make_shared<const std::vector<std::string>>(words)](int64_t record) {
        return wordAsLabel((*words)[record]);
      }),
      words_(words) {
  sortUnique(words_);
  std::erase(words_, "");
  words_.shrink_to_fit();
}

Truths::Truths(std::vector<Value> labels) {
  for (const Value& label : labels) {
    if (label && label.dtype() == DType::String)
      words_.emplace_back(label.as<std::string_view>()[0]);
  }
  sortUnique(words_);
  labelOf_ = [all = std::make_shared<const std::vector<Value>>(std::move(labels))](int64_t record) {
    return (*all)[record];
  };
}

std::vector<std::string> readClassNames(const InputSource& source) {
  return withContext(source.argument, [&]() -> std::vector<std::string> {
    const std::vector<Datum> data = source.open()->read(0);
    require(data.size() == 1, "it holds {}", plural(std::ssize(data), "array"));
    if (data[0].value.dtype() != DType::String) return namesIn(filledLinesOf(data[0]));
    const std::span<const std::string_view> names = data[0].value.as<std::string_view>();
    return {names.begin(), names.end()};
  });
}

LabelFile readLabelFile(const InputSource& source, int64_t records,
                        FunctionRef<std::string(int64_t)> nameOf, const Ints& classCounts) {
  return withContext(source.argument, [&]() -> LabelFile {
    const DataSetPtr file = source.open();
    if (file->isCollection()) {
      require(file->size() == records, "it has {}, and the inputs have {}",
              plural(file->size(), "label"), plural(records, "record"));
      const auto labelOf = [file](int64_t record) { return file->read(record).at(0).value; };
      return {{{"", {.shape = {records}}, nullptr, labelOf}, records}};
    }
    std::vector<StoredArray> arrays = file->arrays();
    if (arrays.empty()) return labelsInText(file->read(0).at(0), records, nameOf, classCounts);
    std::vector<std::string> ignored;
    const std::optional<StoredArray> labels =
        arrays.size() == 1
            ? arrays[0]
            : takeLabels(arrays, 1, [](const std::string&) { return false; }, ignored);
    require(labels.has_value(), "none of its arrays is named like labels, such as y");
    return {{*labels, records}};
  });
}

bool soundsLikeLabels(std::string_view name) {
  const std::string word = lowerCase(name.substr(name.rfind('/') + 1));
  if (mentions(word, "name")) return false;
  return word == "y" || word.starts_with("y_") || word.ends_with("_y") || mentions(word, "label") ||
         mentions(word, "target") || mentions(word, "class") || mentions(word, "truth");
}

std::optional<StoredArray> takeLabels(std::vector<StoredArray>& arrays, size_t inputs,
                                      FunctionRef<bool(const std::string&)> namesInput,
                                      std::vector<std::string>& notices) {
  if (arrays.size() <= inputs) return std::nullopt;
  std::vector<StoredArray> kept = arrays;
  std::vector<std::string> leftOut;
  preferTestData(kept, leftOut);
  const auto isSpare = [&](const StoredArray& array) { return !namesInput(array.name); };
  const auto hasPeer = [&](const StoredArray& array) {
    return array.entries() > 1 &&
           std::ranges::count(kept, array.entries(), &StoredArray::entries) > 1;
  };
  auto found = kept.end();
  for (auto each = kept.begin(); each != kept.end() && kept.size() > inputs; ++each) {
    if (isSpare(*each) && soundsLikeLabels(each->name) && (found == kept.end() || !hasPeer(*found)))
      found = each;
  }
  if (found == kept.end() && kept.size() == inputs + 1 && kept.back().name.starts_with("arr_") &&
      isSpare(kept.back()) && hasPeer(kept.back()))
    found = kept.end() - 1;
  std::optional<StoredArray> labels;
  if (found != kept.end()) {
    labels = *found;
    kept.erase(found);
    const auto isAside = [&](const StoredArray& array) {
      return isSpare(array) && kept.size() > inputs &&
             (array.entries() != labels->entries() || array.type.dtype == DType::String);
    };
    for (size_t i = kept.size(); i-- > 0;) {
      if (!isAside(kept[i])) continue;
      leftOut.push_back(printable(kept[i].name));
      kept.erase(kept.begin() + static_cast<int64_t>(i));
    }
  }
  if (!leftOut.empty()) notices.push_back("left out " + join(leftOut));
  arrays = std::move(kept);
  return labels;
}

}  // namespace cs
