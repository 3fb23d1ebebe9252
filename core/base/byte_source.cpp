#include "core/base/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.h"

namespace cs {

class ByteSource::OpenFile {
 public:
  explicit OpenFile(const std::string& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail("cannot be opened: {}", std::strerror(errno));
    ::fstat(descriptor_, &opened_);
  }
  ~OpenFile() { ::close(descriptor_); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  const struct stat& status() const { return opened_; }

  Bytes read(int64_t offset, int64_t size) const {
    std::shared_ptr<std::byte> data = allocateBytes(size);
    int64_t done = 0;
    while (done < size) {
      const ssize_t count = ::pread(descriptor_, data.get() + done, size - done, offset + done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) fail("cannot be read: {}", std::strerror(errno));
      done += std::max<ssize_t>(count, 0);
    }
    require(done == size && isUnchanged(), "the file has changed since it was opened; reload it");
    return {std::move(data), size};
  }

 private:
  bool isUnchanged() const {
    struct stat now{};
    return ::fstat(descriptor_, &now) == 0 && now.st_size == opened_.st_size &&
           now.st_mtim.tv_sec == opened_.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == opened_.st_mtim.tv_nsec;
  }

  int descriptor_;
  struct stat opened_{};
};

ByteSource::ByteSource(Bytes content) : content_(std::move(content)), size_(content_.size()) {}

ByteSource ByteSource::open(const std::string& path) {
  ByteSource source{Bytes()};
  source.path_ = path;
  source.file_ = std::make_shared<OpenFile>(path);
  const struct stat& status = source.file_->status();
  require(!S_ISDIR(status.st_mode), "is a folder, not a file");
  require(S_ISREG(status.st_mode), "is not a regular file");
  source.size_ = status.st_size;
  return source;
}

void ByteSource::requireRange(int64_t offset, int64_t size) const {
  require(offset >= 0 && size >= 0 && size <= size_ - offset,
          "the file ends early: {} bytes are needed at offset {} of {}", size, offset, size_);
}

ByteSource ByteSource::slice(int64_t offset, int64_t size) const {
  if (!file_) return ByteSource(content_.slice(offset, size));
  requireRange(offset, size);
  ByteSource part = *this;
  part.offset_ += offset;
  part.size_ = size;
  return part;
}

Bytes ByteSource::read(int64_t offset, int64_t size) const {
  if (!file_) return content_.slice(offset, size);
  requireRange(offset, size);
  return file_->read(offset_ + offset, size);
}

Bytes ByteSource::head(int64_t size) const { return read(0, std::min(size, size_)); }

}  // namespace cs
