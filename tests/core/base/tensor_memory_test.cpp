#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

#include "core/base/bytes.h"

namespace cs {
namespace {

TEST(TensorMemory, BlocksStayApartWhicheverThreadLetsThemGo) {
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  std::vector<Bytes> held(600);
  const auto markOf = [](size_t place) { return static_cast<char>(place % 251); };
  const auto replaceSome = [&] {
    for (int round = 0; round < 3000; ++round) {
      const size_t place = random() % held.size();
      held[place] = Bytes::copyOf(std::string(random() % (64 << random() % 11), markOf(place)));
    }
  };
  for (int turn = 0; turn < 3; ++turn) {
    std::jthread(replaceSome).join();
    replaceSome();
  }
  for (size_t place = 0; place < held.size(); ++place) {
    EXPECT_EQ(std::ranges::count(held[place].text(), markOf(place)), held[place].size());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(held[place].data()) % alignof(std::max_align_t), 0);
  }
}

// Kernels know their weights by a weak pointer.
TEST(TensorMemory, AWeakPointerDoesNotReviveWhenItsSizeIsAskedForAgain) {
  const std::weak_ptr<std::byte> earlier = allocateBytes(100);
  const std::shared_ptr<std::byte> later = allocateBytes(100);
  EXPECT_TRUE(earlier.expired());
}

}  // namespace
}  // namespace cs
