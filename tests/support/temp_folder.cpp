#include "tests/support/temp_folder.h"

#include <cstdlib>
#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/base/byte_source.h"
#include "core/base/error.h"

namespace cs::test {

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "circlescope-XXXXXX") {
  require(::mkdtemp(path_.data()) != nullptr, "{} cannot be made", path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, std::string_view content) const {
  std::string file = *this / name;
  std::filesystem::create_directories(std::filesystem::path(file).parent_path());
  writeFile(file, content);
  return file;
}

std::string contentOf(const std::string& path) {
  return std::string(ByteSource::open(path).readAll().text());
}

}  // namespace cs::test
