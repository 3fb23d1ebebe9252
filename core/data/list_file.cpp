#include "core/data/list_file.h"

#include <algorithm>
#include <filesystem>

#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/number_text.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> wordsOf(std::string_view line) {
  constexpr std::string_view kBlanks = " \t";
  std::vector<std::string> words;
  for (size_t at = 0; (at = line.find_first_not_of(kBlanks, at)) != std::string_view::npos;)
    at += words.emplace_back(line.substr(at, line.find_first_of(kBlanks, at) - at)).size();
  return words;
}

/// Empty if there is no such file.
fs::path locate(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  for (const fs::path& path : {folder / name, fs::path(name)}) {
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return {};
}

class ListFile : public DataSet {
 public:
  ListFile(const std::string& path, std::string_view text) : folder_(fs::path(path).parent_path()) {
    for (const std::string_view line : linesOf(text)) {
      std::vector<std::string> words = wordsOf(line);
      if (words.size() > 1 && isFile(std::string(line))) words = {std::string(line)};
      if (words.empty()) continue;
      if (lines_.empty()) {
        files_ = std::ranges::find_if_not(words, [&](const auto& word) { return isFile(word); }) -
                 words.begin();
        if (files_ == 0) return;
      }
      lines_.push_back(std::move(words));
    }
  }

  int64_t size() const override { return std::ssize(lines_); }
  bool isCollection() const override { return true; }
  std::string nameOf(int64_t record) const override { return lines_[record][0]; }
  std::string labelOf(int64_t record) const override {
    const std::vector<std::string>& words = lines_[record];
    return std::ssize(words) > files_ ? join({words.begin() + files_, words.end()}, " ") : "";
  }

  std::vector<Datum> read(int64_t record) const override {
    const std::vector<std::string>& words = lines_[record];
    require(std::ssize(words) >= files_, "its line names {}, and the first one {}",
            plural(std::ssize(words), "file"), files_);
    std::vector<Datum> data;
    for (const std::string& name : std::span(words).first(files_)) {
      const fs::path path = locate(folder_, name);
      require(!path.empty(), "there is no file '{}'", printable(name));
      const DataSetPtr content = openDataSet(path);
      require(content->size() == 1, "'{}' holds {} records", printable(name), content->size());
      std::ranges::copy(content->read(0), std::back_inserter(data));
    }
    return data;
  }

  std::vector<std::string> paths() const {
    std::vector<std::string> paths;
    for (const std::vector<std::string>& words : lines_) {
      for (const std::string& word : words) paths.push_back(locate(folder_, word));
    }
    return paths;
  }

 private:
  bool isFile(const std::string& word) const {
    return !parseNumber(word) && !locate(folder_, word).empty();
  }

  fs::path folder_;
  std::vector<std::vector<std::string>> lines_;
  /// In each line.
  int64_t files_ = 0;
};

}  // namespace

DataSetPtr openListFile(const std::string& path, std::string_view text) {
  auto list = std::make_shared<ListFile>(path, text);
  return list->size() > 0 ? list : nullptr;
}

std::vector<std::string> filesListedIn(const std::string& path) try {
  if (formatByName(path) != DataFormat::Text) return {};
  return ListFile(path, ByteSource::open(path).readAll().text()).paths();
} catch (const Error&) {
  return {};
}

}  // namespace cs
