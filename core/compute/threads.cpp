#include "core/compute/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/division.h"

namespace cs {
namespace {

/// Waking a sleeping thread takes longer than most operators run, so this spins for a while first.
void awaitChange(const std::atomic<int>& value, int old) {
  constexpr int kSpins = 2000;
  for (int spin = 0; spin < kSpins && value.load() == old; ++spin) std::this_thread::yield();
  value.wait(old);
}

/// Neighbouring tasks touch neighbouring memory, so each thread starts on a stretch of its own.
struct alignas(64) Share {
  std::atomic<int64_t> next;
  int64_t end;
  /// What a task threw on the thread that starts here.
  std::exception_ptr error;
};

struct Job {
  std::vector<Share> shares;
  FunctionRef<void(int64_t)> task;

  /// Its own share, and then what is left of the others.
  void work(size_t thread) try {
    for (size_t i = 0; i < shares.size(); ++i) {
      Share& share = shares[(thread + i) % shares.size()];
      for (int64_t index = share.next++; index < share.end; index = share.next++) task(index);
    }
  } catch (...) {
    shares[thread].error = std::current_exception();
    for (Share& share : shares) share.next = share.end;
  }
};

class Worker {
 public:
  explicit Worker(size_t number) : number_(number) {}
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
        job_->work(number_);
        signal(kIdle);
      } else if (state == kQuit) {
        return;
      }
    }
  }

  size_t number_;
  std::atomic<int> state_ = kIdle;
  Job* job_ = nullptr;
  std::jthread thread_{[this] { serve(); }};
};

}  // namespace

void parallelFor(int64_t count, int threads, FunctionRef<void(int64_t)> task) {
  static std::mutex inUse;
  static std::vector<std::unique_ptr<Worker>> workers;

  int64_t helpers = std::min<int64_t>(threads, count) - 1;
  std::unique_lock lock(inUse, std::defer_lock);
  if (helpers <= 0 || !lock.try_lock()) {
    for (int64_t index = 0; index < count; ++index) task(index);
    return;
  }
  try {
    while (std::ssize(workers) < helpers)
      workers.push_back(std::make_unique<Worker>(workers.size() + 1));
  } catch (const std::system_error&) {
    helpers = std::ssize(workers);
  }
  Job job{std::vector<Share>(helpers + 1), task};
  for (int64_t i = 0; i <= helpers; ++i) {
    job.shares[i].next = count * i / (helpers + 1);
    job.shares[i].end = count * (i + 1) / (helpers + 1);
  }
  for (int64_t i = 0; i < helpers; ++i) workers[i]->start(job);
  job.work(0);
  for (int64_t i = 0; i < helpers; ++i) workers[i]->finish();
  for (const Share& share : job.shares) {
    if (share.error) std::rethrow_exception(share.error);
  }
}

void forEachRange(int64_t count, int threads, FunctionRef<void(int64_t, int64_t)> task,
                  int64_t itemSize) {
  const int64_t piece = std::max<int64_t>(kPieceSize / std::max<int64_t>(itemSize, 1), 1);
  if (threads == 1 || count < 4 * piece) return task(0, count);
  parallelFor(wholeUnits(count, piece), threads,
              [&](int64_t i) { task(i * piece, std::min(piece, count - i * piece)); });
}

}  // namespace cs
