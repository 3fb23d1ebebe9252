#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>

namespace cs {

/// Memory for tensors. malloc hands large blocks back to the system, and faulting them in again
/// takes longer than most operators do. This keeps them, on huge pages. Any thread may use it.
class BlockPool {
 public:
  static constexpr int64_t kAlignment = 64;

  /// Memory is mapped `chunkBytes` at a time. Unused chunks are kept up to `spareBytes` in all.
  BlockPool(int64_t chunkBytes, int64_t spareBytes)
      : chunkBytes_(chunkBytes), spareBytes_(spareBytes) {}
  ~BlockPool();

  /// The smallest gap that holds `size` bytes. Throws std::bad_alloc.
  std::byte* take(int64_t size);
  void giveBack(std::byte* block, int64_t size);
  int64_t mappedBytes() const;

 private:
  using Ranges = std::map<std::byte*, int64_t>;

  void addChunk(int64_t size);
  void unmapSpareChunks(int64_t keptBytes);
  void addGap(std::byte* start, int64_t size);
  Ranges::iterator removeGap(Ranges::iterator gap);

  int64_t chunkBytes_;
  int64_t spareBytes_;
  mutable std::mutex mutex_;
  Ranges chunks_;
  /// A gap never spans two chunks.
  Ranges gaps_;
  std::set<std::pair<int64_t, std::byte*>> gapsBySize_;
};

}  // namespace cs
