#include "core/base/bytes.h"

#include <algorithm>
#include <bit>

#include "core/base/error.h"

namespace cs {

static_assert(std::endian::native == std::endian::little, "tensor data is used as files store it");

Bytes Bytes::copyOf(std::string_view content) {
  std::shared_ptr<std::byte> data = allocateBytes(std::ssize(content));
  std::copy(content.begin(), content.end(), reinterpret_cast<char*>(data.get()));
  return {std::move(data), std::ssize(content)};
}

Bytes Bytes::slice(int64_t offset, int64_t size) const {
  requireRange(offset, size);
  return {std::shared_ptr<const std::byte>(data_, data() + offset), size};
}

void Bytes::requireRange(int64_t offset, int64_t size) const {
  require(offset >= 0 && size >= 0 && size <= size_ - offset,
          "the data ends early: {} bytes are needed at offset {} of {}", size, offset, size_);
}

}  // namespace cs
