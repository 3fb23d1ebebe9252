#include "core/compute/threads.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace cs {
namespace {

/// Waking a sleeping thread takes longer than most operators run, so this spins for a while first.
void awaitChange(const std::atomic<int>& value, int old) {
  constexpr int kSpins = 2000;
  for (int spin = 0; spin < kSpins && value.load() == old; ++spin) std::this_thread::yield();
  value.wait(old);
}

struct Job {
  int64_t count;
  FunctionRef<void(int64_t)> task;
  std::atomic<int64_t> next = 0;

  void work() {
    for (int64_t index = next++; index < count; index = next++) task(index);
  }
};

class Worker {
 public:
  ~Worker() { signal(kQuit); }

  void start(Job& job) {
    job_ = &job;
    signal(kAssigned);
  }

  /// A worker that has not picked the job up yet is not waited for.
  void finish() {
    int assigned = kAssigned;
    if (!state_.compare_exchange_strong(assigned, kIdle)) awaitChange(state_, kWorking);
  }

 private:
  static constexpr int kIdle = 0;
  static constexpr int kAssigned = 1;
  static constexpr int kWorking = 2;
  static constexpr int kQuit = 3;

  void signal(int state) {
    state_ = state;
    state_.notify_all();
  }

  void serve() {
    while (true) {
      awaitChange(state_, kIdle);
      int state = kAssigned;
      if (state_.compare_exchange_strong(state, kWorking)) {
        job_->work();
        signal(kIdle);
      } else if (state == kQuit) {
        return;
      }
    }
  }

  std::atomic<int> state_ = kIdle;
  Job* job_ = nullptr;
  std::jthread thread_{[this] { serve(); }};
};

}  // namespace

void parallelFor(int64_t count, int threads, FunctionRef<void(int64_t)> task) {
  static std::mutex inUse;
  static std::vector<std::unique_ptr<Worker>> workers;

  Job job{count, task};
  const int64_t helpers = std::min<int64_t>(threads, count) - 1;
  std::unique_lock lock(inUse, std::defer_lock);
  if (helpers <= 0 || !lock.try_lock()) {
    job.work();
    return;
  }
  while (std::ssize(workers) < helpers) workers.push_back(std::make_unique<Worker>());
  for (int64_t i = 0; i < helpers; ++i) workers[i]->start(job);
  job.work();
  for (int64_t i = 0; i < helpers; ++i) workers[i]->finish();
}

}  // namespace cs
