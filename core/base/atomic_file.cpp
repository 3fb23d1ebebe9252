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

  temporary_ = resolved.parent_path() / fmt::format(".circlescope-{:08x}", std::random_device()());
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  requireSuccess(descriptor_ >= 0);
  if (replaces) ::fchmod(descriptor_, old.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view content) {
  size_ += std::ssize(content);
  while (!content.empty()) {
    const ssize_t count = ::write(descriptor_, content.data(), content.size());
    requireSuccess(count >= 0 || errno == EINTR);
    if (count > 0) content.remove_prefix(count);
  }
}

void AtomicFile::commit() {
  requireSuccess(::fsync(descriptor_) == 0);
  requireSuccess(::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void writeFile(const std::string& path, std::string_view content) {
  withContext(path, [&] {
    AtomicFile file(path);
    file.write(content);
    file.commit();
  });
}

}  // namespace cs
