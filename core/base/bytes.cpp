#include "core/base/bytes.h"

#include <algorithm>
#include <bit>

#include "core/base/block_pool.h"
#include "core/base/error.h"

namespace cs {

static_assert(std::endian::native == std::endian::little, "tensor data is used as files store it");

std::shared_ptr<std::byte> allocateBytes(int64_t size) {
#ifdef __SANITIZE_ADDRESS__
  // The sanitizer guards only the blocks that it hands out itself, to the byte.
  return {static_cast<std::byte*>(::operator new(size)),
          [](void* data) { ::operator delete(data); }};
#else
  if (size < 2048) {
    // One allocation holds the count of owners too.
    struct alignas(16) Unit {
      std::byte bytes[16];
    };
    std::shared_ptr<Unit[]> units = std::make_shared_for_overwrite<Unit[]>(size / 16 + 1);
    std::byte* data = units[0].bytes;
    return {std::move(units), data};
  }
  // Never destroyed, since static objects and Python may hold blocks to the very end.
  static auto* const pool = new BlockPool(32 << 20, 256 << 20);
  return {pool->take(size), [size](std::byte* block) { pool->giveBack(block, size); }};
#endif
}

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
