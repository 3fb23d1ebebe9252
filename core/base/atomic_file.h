#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"

namespace cs {

/// Writes beside `path` and renames on commit, so the old file stays whole until the new one is.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view content) { writeAt(size_, content); }
  void writeAt(int64_t offset, std::string_view content);
  void commit();

 private:
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
  bool isNamed_ = false;
  int64_t size_ = 0;
};

/// Both replace the file atomically. Errors name it.
void writeFile(const std::string& path, FunctionRef<void(AtomicFile&)> fill);
void writeFile(const std::string& path, std::string_view content);

}  // namespace cs
