#include "core/base/block_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace cs {
namespace {

constexpr int64_t kChunk = 2 << 20;

TEST(BlockPool, JoinsNeighbouringGaps) {
  BlockPool pool(kChunk, kChunk);
  std::byte* blocks[4];
  for (std::byte*& block : blocks) block = pool.take(kChunk / 4);
  for (const int i : {0, 2, 1}) pool.giveBack(blocks[i], kChunk / 4);
  EXPECT_EQ(pool.take(kChunk / 4 * 3), blocks[0]);
  EXPECT_EQ(pool.mappedBytes(), kChunk);
}

TEST(BlockPool, KeepsBlocksApartAndReturnsAllButItsSpare) {
  BlockPool pool(kChunk, 2 * kChunk);
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
  std::map<std::byte*, int64_t> taken;
  for (int step = 0; step < 3000 || !taken.empty(); ++step) {
    if (step < 3000 && (taken.empty() || random() % 5 < 3)) {
      const int64_t size = 1 + random() % (step % 100 == 0 ? 2 * kChunk : 100'000);
      const auto [block, isNew] = taken.emplace(pool.take(size), size);
      const auto next = std::next(block);
      ASSERT_TRUE(isNew && (next == taken.end() || block->first + size <= next->first));
      ASSERT_TRUE(block == taken.begin() ||
                  std::prev(block)->first + std::prev(block)->second <= block->first);
      ASSERT_EQ(reinterpret_cast<uintptr_t>(block->first) % BlockPool::kAlignment, 0);
    } else {
      const auto block = std::next(taken.begin(), random() % taken.size());
      pool.giveBack(block->first, block->second);
      taken.erase(block);
    }
  }
  EXPECT_LE(pool.mappedBytes(), 2 * kChunk);
  EXPECT_THROW(pool.take(int64_t{1} << 60), std::bad_alloc);
}

}  // namespace
}  // namespace cs
