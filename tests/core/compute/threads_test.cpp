#include "core/compute/threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace cs::test {
namespace {

TEST(ParallelFor, WaitsForItsWorkersIfTheCallersShareThrows) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> hasBegun = false;
  std::atomic<bool> hasEnded = false;
  const auto task = [&](int64_t) {
    if (std::this_thread::get_id() == caller) {
      hasBegun.wait(false);
      throw std::bad_alloc();
    }
    hasBegun = true;
    hasBegun.notify_all();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    hasEnded = true;
  };
  EXPECT_THROW(parallelFor(100, 2, task), std::bad_alloc);
  EXPECT_TRUE(hasEnded);
}

TEST(ParallelFor, PassesOnWhatAWorkerThrows) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> hasBegun = false;
  const auto task = [&](int64_t) {
    if (std::this_thread::get_id() == caller) return hasBegun.wait(false);
    hasBegun = true;
    hasBegun.notify_all();
    throw std::bad_alloc();
  };
  EXPECT_THROW(parallelFor(2, 2, task), std::bad_alloc);
}

}  // namespace
}  // namespace cs::test
