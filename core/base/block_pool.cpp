#include "core/base/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/base/division.h"

namespace cs {
namespace {

constexpr int64_t kHugePage = 2 << 20;

}  // namespace

BlockPool::~BlockPool() {
  for (const auto& [start, size] : chunks_) munmap(start, size);
}

std::byte* BlockPool::take(int64_t size) {
  size = roundedUp(size, kAlignment);
  const std::scoped_lock lock(mutex_);
  if (gapsBySize_.empty() || gapsBySize_.rbegin()->first < size) {
    unmapSpareChunks(0);
    addChunk(std::max(chunkBytes_, roundedUp(size, kHugePage)));
  }
  const auto [gapSize, start] = *gapsBySize_.lower_bound({size, nullptr});
  removeGap(gaps_.find(start));
  if (gapSize > size) addGap(start + size, gapSize - size);
  return start;
}

void BlockPool::giveBack(std::byte* block, int64_t size) {
  size = roundedUp(size, kAlignment);
  const std::scoped_lock lock(mutex_);
  auto next = gaps_.lower_bound(block);
  if (next != gaps_.end() && next->first == block + size && !chunks_.contains(next->first)) {
    size += next->second;
    next = removeGap(next);
  }
  if (next != gaps_.begin() && !chunks_.contains(block)) {
    if (const auto before = std::prev(next); before->first + before->second == block) {
      block = before->first;
      size += before->second;
      removeGap(before);
    }
  }
  addGap(block, size);
  if (const auto chunk = chunks_.find(block); chunk != chunks_.end() && chunk->second == size)
    unmapSpareChunks(spareBytes_);
}

int64_t BlockPool::mappedBytes() const {
  const std::scoped_lock lock(mutex_);
  int64_t total = 0;
  for (const auto& [start, size] : chunks_) total += size;
  return total;
}

void BlockPool::addChunk(int64_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, size, MADV_HUGEPAGE);
  chunks_[static_cast<std::byte*>(start)] = size;
  addGap(static_cast<std::byte*>(start), size);
}

void BlockPool::unmapSpareChunks(int64_t keptBytes) {
  std::erase_if(chunks_, [&](const auto& chunk) {
    const auto gap = gaps_.find(chunk.first);
    if (gap == gaps_.end() || gap->second != chunk.second) return false;
    if (chunk.second <= keptBytes) {
      keptBytes -= chunk.second;
      return false;
    }
    removeGap(gap);
    munmap(chunk.first, chunk.second);
    return true;
  });
}

void BlockPool::addGap(std::byte* start, int64_t size) {
  gaps_.emplace(start, size);
  gapsBySize_.emplace(size, start);
}

BlockPool::Ranges::iterator BlockPool::removeGap(Ranges::iterator gap) {
  gapsBySize_.erase({gap->second, gap->first});
  return gaps_.erase(gap);
}

}  // namespace cs
