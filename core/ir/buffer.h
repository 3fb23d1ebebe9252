#pragma once

#include <mutex>
#include <optional>

#include "core/base/byte_source.h"

namespace cs {

/// The stored bytes of a constant or a metadata entry. Immutable, and shared by every tensor and
/// every version of the model that uses it.
class Buffer {
 public:
  explicit Buffer(Bytes content) : size_(content.size()), content_(std::move(content)) {}
  /// Read on first use. It is unreadable if the range is not inside the source.
  Buffer(const ByteSource& source, uint64_t offset, uint64_t size);
  static std::shared_ptr<const Buffer> unreadable(std::string reason);

  int64_t size() const { return size_; }
  /// Whether it was found after the FlatBuffer, or in the midst of another file.
  bool isAppended() const { return offset_ > 0; }
  /// Why the content cannot be had; empty if it can.
  const std::string& problem() const { return problem_; }

  /// Throws if there is a problem.
  Bytes content() const;
  /// A part, without keeping a buffer that is still on disk in memory.
  Bytes read(int64_t offset, int64_t size) const;

 private:
  int64_t size_ = 0;
  std::string problem_;
  int64_t offset_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<ByteSource> unread_;
  mutable Bytes content_;
};

using BufferPtr = std::shared_ptr<const Buffer>;

}  // namespace cs
