#include "core/base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "core/base/error.h"

namespace cs {
namespace {

void requireSuccess(bool succeeded) {
  if (!succeeded) fail("cannot be written: {}", std::strerror(errno));
}

}  // namespace

AtomicFile::AtomicFile(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  require(!error, "cannot be written: {}", error.message());
  target_ = resolved;

  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  require(!replaces || S_ISREG(old.st_mode), "cannot be written: it is not a regular file");
  requireSuccess(!replaces || ::access(target_.c_str(), W_OK) == 0);

  const std::filesystem::path folder = resolved.has_parent_path() ? resolved.parent_path() : ".";
  temporary_ = folder / fmt::format(".circlescope-{:08x}", std::random_device()());
  // A file without a name vanishes with a killed process, but not every file system has them.
  descriptor_ = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  isNamed_ = descriptor_ < 0;
  if (isNamed_)
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  requireSuccess(descriptor_ >= 0);
  if (replaces) ::fchmod(descriptor_, old.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  ::close(descriptor_);
  if (isNamed_) ::unlink(temporary_.c_str());
}

void AtomicFile::writeAt(int64_t offset, std::string_view content) {
  size_ = std::max(size_, offset + std::ssize(content));
  while (!content.empty()) {
    const ssize_t count = ::pwrite(descriptor_, content.data(), content.size(), offset);
    requireSuccess(count >= 0 || errno == EINTR);
    if (count <= 0) continue;
    content.remove_prefix(count);
    offset += count;
  }
}

void AtomicFile::commit() {
  requireSuccess(::fsync(descriptor_) == 0);
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  requireSuccess(isNamed_ || ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(),
                                      AT_SYMLINK_FOLLOW) == 0);
  isNamed_ = true;
  requireSuccess(::rename(temporary_.c_str(), target_.c_str()) == 0);
  isNamed_ = false;
}

void writeFile(const std::string& path, FunctionRef<void(AtomicFile&)> fill) {
  withContext(path, [&] {
    AtomicFile file(path);
    fill(file);
    file.commit();
  });
}

void writeFile(const std::string& path, std::string_view content) {
  writeFile(path, [&](AtomicFile& file) { file.write(content); });
}

}  // namespace cs
