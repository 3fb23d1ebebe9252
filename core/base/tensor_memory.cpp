// Where allocateBytes gets its memory.

#include <array>
#include <utility>

#include "core/base/block_pool.h"
#include "core/base/bytes.h"
#include "core/base/division.h"

namespace cs {

#ifdef __SANITIZE_ADDRESS__

// The sanitizer guards only the blocks that it hands out itself, to the byte.
std::shared_ptr<std::byte> allocateBytes(int64_t size) {
  return {static_cast<std::byte*>(::operator new(size)),
          [](void* data) { ::operator delete(data); }};
}

#else

namespace {

constexpr int64_t kLine = BlockPool::kAlignment;
constexpr int64_t kSmallestPooled = 2048;
constexpr int64_t kLargestSpare = 32 << 10;
constexpr int64_t kMostSpareBytes = 4 << 20;

/// Never destroyed, since static objects and Python may hold blocks to the very end.
BlockPool& pool() {
  static auto* const only = new BlockPool(32 << 20, 256 << 20);
  return *only;
}

void* takeFresh(int64_t size) {
  return size < kSmallestPooled ? ::operator new(size) : pool().take(size);
}

void release(void* block, int64_t size) {
  if (size < kSmallestPooled) return ::operator delete(block);
  pool().giveBack(static_cast<std::byte*>(block), size);
}

/// The small blocks that one thread has let go, by size. The last to come is the first to go, so
/// run after run uses the same few, takes no lock, and finds them in the cache.
class SpareBlocks {
 public:
  void* take(int64_t size) {
    Link*& first = firsts_[size / kLine];
    if (!first) return takeFresh(size);
    bytes_ -= size;
    return std::exchange(first, first->next);
  }

  void keep(void* block, int64_t size) {
    if (bytes_ + size > room_ && !makeRoom()) return release(block, size);
    Link*& first = firsts_[size / kLine];
    first = new (block) Link{first};
    bytes_ += size;
  }

 private:
  struct Link {
    Link* next;
  };
  struct Closer {
    ~Closer() {
      spares.releaseAll();
      spares.room_ = 0;
      spares.isClosed_ = true;
    }
    SpareBlocks& spares;
  };

  /// False once the thread is ending.
  bool makeRoom() {
    if (isClosed_) return false;
    thread_local const Closer closer{*this};
    releaseAll();
    room_ = kMostSpareBytes;
    return true;
  }

  void releaseAll() {
    for (int64_t size = 0; size <= kLargestSpare; size += kLine) {
      while (firsts_[size / kLine]) release(take(size), size);
    }
  }

  std::array<Link*, kLargestSpare / kLine + 1> firsts_{};
  int64_t bytes_ = 0;
  int64_t room_ = 0;
  bool isClosed_ = false;
};

constinit thread_local SpareBlocks spares;

/// Has a shared_ptr count its owners in the first line of the block that it owns.
template <class T>
struct InBlock {
  using value_type = T;

  InBlock(void* start, int64_t bytes) : block(start), size(bytes) {}
  template <class Other>
  InBlock(const InBlock<Other>& other) : block(other.block), size(other.size) {}

  T* allocate(size_t /*count*/) const {
    static_assert(sizeof(T) <= kLine);
    return static_cast<T*>(block);
  }
  void deallocate(T* /*counts*/, size_t /*count*/) const { spares.keep(block, size); }
  bool operator==(const InBlock&) const = default;

  void* block;
  int64_t size;
};

}  // namespace

std::shared_ptr<std::byte> allocateBytes(int64_t size) {
  if (size > kLargestSpare - kLine)
    return {pool().take(size), [size](std::byte* block) { pool().giveBack(block, size); }};
  const int64_t whole = kLine + roundedUp(size, kLine);
  void* block = spares.take(whole);
  return {std::allocate_shared<std::byte>(InBlock<std::byte>(block, whole)),
          static_cast<std::byte*>(block) + kLine};
}

#endif

}  // namespace cs
