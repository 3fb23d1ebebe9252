#pragma once

#include <memory>
#include <string>

#include "core/base/bytes.h"

namespace cs {

/// A file held open, or bytes in memory that stand in for one. Copies share the file.
class ByteSource {
 public:
  static ByteSource open(const std::string& path);
  explicit ByteSource(Bytes content);

  int64_t size() const { return size_; }
  /// Empty for bytes in memory.
  const std::string& path() const { return path_; }

  /// Where it begins in that file.
  int64_t offset() const { return offset_; }

  /// A part that stands for a file of its own. It throws as `read` does.
  ByteSource slice(int64_t offset, int64_t size) const;
  /// Throws if the range is not inside, or if the file has changed since it was opened.
  Bytes read(int64_t offset, int64_t size) const;
  Bytes readAll() const { return read(0, size_); }
  /// Up to `size` bytes from the start.
  Bytes head(int64_t size) const;

 private:
  class OpenFile;

  void requireRange(int64_t offset, int64_t size) const;

  std::string path_;
  std::shared_ptr<const OpenFile> file_;
  Bytes content_;
  int64_t size_;
  int64_t offset_ = 0;
};

}  // namespace cs
