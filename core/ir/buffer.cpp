#include "core/ir/buffer.h"

#include "core/base/error.h"

namespace cs {

Buffer::Buffer(const ByteSource& source, uint64_t offset, uint64_t size) {
  const auto available = static_cast<uint64_t>(source.size());
  if (offset > available || size > available - offset) {
    problem_ = fmt::format("its {} bytes at offset {} lie past the end of the file ({} bytes)",
                           size, offset, available);
    return;
  }
  size_ = static_cast<int64_t>(size);
  offset_ = static_cast<int64_t>(offset);
  unread_ = source;
}

BufferPtr Buffer::unreadable(std::string reason) {
  auto buffer = std::make_shared<Buffer>(Bytes());
  buffer->problem_ = std::move(reason);
  return buffer;
}

Bytes Buffer::content() const {
  require(problem_.empty(), "{}", problem_);
  const std::scoped_lock lock(mutex_);
  if (unread_) content_ = unread_->read(offset_, size_);
  unread_.reset();
  return content_;
}

Bytes Buffer::read(int64_t offset, int64_t size) const {
  require(problem_.empty(), "{}", problem_);
  const std::scoped_lock lock(mutex_);
  return unread_ ? unread_->read(offset_ + offset, size) : content_.slice(offset, size);
}

}  // namespace cs
