#pragma once

#include <filesystem>

#include "core/base/error.h"

namespace cs {

/// Tells whether a file that is read late is still the one that was chosen.
class FileStamp {
 public:
  explicit FileStamp(const std::filesystem::path& path) {
    std::error_code ignored;
    size_ = std::filesystem::file_size(path, ignored);
    written_ = std::filesystem::last_write_time(path, ignored);
  }
  bool operator==(const FileStamp&) const = default;

  void requireUnchanged(const std::filesystem::path& path) const {
    require(*this == FileStamp(path),
            "the file has changed since the inputs were chosen; choose them again");
  }

 private:
  uintmax_t size_;
  std::filesystem::file_time_type written_;
};

}  // namespace cs
