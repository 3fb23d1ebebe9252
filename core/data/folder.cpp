#include "core/data/folder.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/data/file_stamp.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

bool isClutter(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

/// Relative to the folder.
std::vector<std::string> filesBelow(const fs::path& folder) try {
  std::vector<std::string> names;
  constexpr auto kFollow = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator at(folder, kFollow), end; at != end; ++at) {
    if (isClutter(at->path().filename())) {
      at.disable_recursion_pending();
    } else if (!at->is_directory()) {
      names.push_back(at->path().lexically_relative(folder));
      require(std::ssize(names) <= limits::kFilesInFolder, "the folder holds more than {} files",
              limits::kFilesInFolder);
    }
  }
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return names;
} catch (const fs::filesystem_error& error) {
  fail("the folder cannot be read: {}", error.code().message());
}

/// A folder's data are its files of the lowest rank.
int rankOf(const std::string& name) {
  const std::string extension = extensionOf(name);
  if (extension == ".bin" || extension == ".raw") return 0;
  const DataFormat format = formatByName(name);
  if (format == DataFormat::Text) return 1;
  return format == DataFormat::Raw ? 2 : 0;
}

class Folder : public DataSet {
 public:
  explicit Folder(const std::string& path) : path_(path) {
    const std::vector<std::string> names = filesBelow(path_);
    require(!names.empty(), "the folder holds no files");
    const int rank = rankOf(std::ranges::min(names, {}, rankOf));
    for (const std::string& name : names) {
      if (rankOf(name) > rank) {
        leftOut_.push_back(name);
        continue;
      }
      files_.push_back(
          {name, size_, formatByName(name) == DataFormat::Hdf5, FileStamp(path_ / name)});
      size_ += files_.back().holdsMany
                   ? withContext(printable(name), [&] { return open(files_.back())->size(); })
                   : 1;
    }
    findClasses();
  }

  int64_t size() const override { return size_; }
  bool isCollection() const override { return true; }

  std::string nameOf(int64_t record) const override {
    const File& file = fileOf(record);
    return file.holdsMany ? fmt::format("{}, record {}", file.name, record - file.firstRecord)
                          : file.name;
  }

  std::string labelOf(int64_t record) const override {
    if (!classAt_) return {};
    const std::string& name = fileOf(record).name;
    return name.substr(*classAt_, name.find('/', *classAt_) - *classAt_);
  }

  std::vector<Datum> read(int64_t record) const override {
    const File& file = fileOf(record);
    const DataSetPtr content = open(file);
    file.stamp.requireUnchanged(path_ / file.name);
    require(file.holdsMany || content->size() == 1, "it holds {} records; name it .h5 to use them",
            content->size());
    return content->read(record - file.firstRecord);
  }

  std::vector<std::string> notices() const override {
    if (leftOut_.empty()) return {};
    return {fmt::format("left out {} beside the data: {}{}", plural(std::ssize(leftOut_), "file"),
                        printable(leftOut_.front()), leftOut_.size() > 1 ? ", …" : "")};
  }

 private:
  struct File {
    std::string name;
    int64_t firstRecord;
    bool holdsMany;
    FileStamp stamp;
  };

  /// The classes are the outermost folders that tell the files apart, if every file lies in one.
  void findClasses() {
    const std::string& first = files_.front().name;
    const std::string shared(first.begin(), std::ranges::mismatch(first, files_.back().name).in1);
    const size_t start = shared.rfind('/') + 1;
    const auto isInClass = [&](const File& file) {
      return file.name.find('/', start) != std::string::npos;
    };
    if (std::ranges::all_of(files_, isInClass)) classAt_ = start;
  }

  DataSetPtr open(const File& file) const { return openDataSet(path_ / file.name); }
  const File& fileOf(int64_t record) const {
    return *std::prev(std::ranges::upper_bound(files_, record, {}, &File::firstRecord));
  }

  fs::path path_;
  std::vector<File> files_;
  std::vector<std::string> leftOut_;
  int64_t size_ = 0;
  /// Where in each name its class starts.
  std::optional<size_t> classAt_;
};

}  // namespace

std::vector<std::string> dataFilesIn(const std::string& path) {
  std::vector<std::string> names = filesBelow(path);
  if (names.empty()) return {};
  const int rank = rankOf(std::ranges::min(names, {}, rankOf));
  std::erase_if(names, [&](const std::string& name) { return rankOf(name) > rank; });
  for (std::string& name : names) name = fs::path(path) / name;
  return names;
}

DataSetPtr openFolder(const std::string& path) { return std::make_shared<Folder>(path); }

}  // namespace cs
