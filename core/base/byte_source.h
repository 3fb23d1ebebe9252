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

  /// Throws if the range is not inside, or if the file has changed since it was opened.
  Bytes read(int64_t offset, int64_t size) const;
  Bytes readAll() const { return read(0, size_); }
  /// Up to `size` bytes from the start.
  Bytes head(int64_t size) const;

 private:
  class OpenFile;

  std::string path_;
  std::shared_ptr<const OpenFile> file_;
  Bytes content_;
  int64_t size_;
};

}  // namespace cs
