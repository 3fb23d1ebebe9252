#include "core/run/trial.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/cancel.h"
#include "core/inputs/inputs.h"

namespace cs {
namespace {

/// What the tensors of all lanes may come to. Each lane packs the weights for itself.
constexpr double kBytesForLanes = 512 << 20;

/// As if no tensor were let go, and each were widened to 32 bits.
double bytesForOneLane(const Model& model) {
  double elements = 1;
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (isSaneShape(tensor.type.shape)) elements += static_cast<double>(tensor.type.count());
    }
  }
  return elements * sizeof(float);
}

size_t lanesFor(const Model& model, const TrialSetup& setup) {
  if (setup.hooks || setup.carriesState() || setup.record || !setup.records) return 1;
  const int64_t wanted = setup.lanes > 0 ? setup.lanes : std::thread::hardware_concurrency();
  const auto affordable = static_cast<int64_t>(kBytesForLanes / bytesForOneLane(model));
  return std::max<int64_t>(std::min({wanted, affordable, setup.records->size() - 1}), 1);
}

/// Hands positions to the lanes, and their conclusions back in order. Only a few are out at once.
class Conveyor {
 public:
  Conveyor(int64_t first, int64_t end, size_t capacity)
      : next_(first), oldest_(first), end_(end), slots_(capacity) {}

  /// Waits for room. Nothing once all are claimed, or on a stop.
  std::optional<int64_t> claim(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    hasRoom_.wait(lock, stop,
                  [&] { return next_ == end_ || next_ < oldest_ + std::ssize(slots_); });
    if (next_ == end_ || stop.stop_requested()) return std::nullopt;
    return next_++;
  }

  void deliver(int64_t position, Trial::Conclusion conclusion) {
    const std::scoped_lock lock(mutex_);
    slotOf(position) = std::move(conclusion);
    hasArrived_.notify_one();
  }

  /// Waits for the oldest that is out.
  Trial::Conclusion take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    hasArrived_.wait(lock, stop, [&] { return slotOf(oldest_) != nullptr; });
    throwIfCancelled(stop);
    hasRoom_.notify_all();
    return std::exchange(slotOf(oldest_++), nullptr);
  }

 private:
  Trial::Conclusion& slotOf(int64_t position) { return slots_[position % std::ssize(slots_)]; }

  std::mutex mutex_;
  std::condition_variable_any hasRoom_;
  std::condition_variable_any hasArrived_;
  int64_t next_;
  int64_t oldest_;
  int64_t end_;
  std::vector<Trial::Conclusion> slots_;
};

}  // namespace

Trial::Trial(ModelPtr model, TrialSetup setup)
    : model_(std::move(model)),
      setup_(std::move(setup)),
      entry_(entryPoint(*model_, setup_.signature)),
      lanes_(lanesFor(*model_, setup_)),
      forwardsStop_(setup_.stop, [this] { stop_.request_stop(); }) {
  if (!setup_.records) setup_.records = openRecords(model_, entry_);
  setup_.stop = stop_.get_token();
  if (lanes_ > 1) setup_.options.threads = 1;
}

std::vector<Runner> Trial::runners() const {
  std::vector<Runner> runners;
  while (runners.size() < lanes_) runners.push_back(runner());
  return runners;
}

/// What goes wrong is thrown by the conclusion, and so in its turn.
Trial::Conclusion Trial::begin(Work work, size_t lane, int64_t position) {
  std::vector<std::string> notices;
  Conclusion conclusion;
  try {
    const InputRecord record =
        onlyRecord_ ? *onlyRecord_ : records().read(setup_.record.value_or(position));
    if (size() == 1) onlyRecord_ = record;
    notices = record.notices;
    conclusion = work(lane, record);
  } catch (...) {
    conclusion = [error = std::current_exception()] { std::rethrow_exception(error); };
  }
  return [this, notices = std::move(notices), conclusion = std::move(conclusion)] {
    for (const std::string& notice : notices) {
      if (noticed_.insert(notice).second) notices_.push_back(notice);
    }
    if (conclusion) conclusion();
  };
}

void Trial::conclude(const Conclusion& conclusion, int64_t position) {
  throwIfCancelled(setup_.stop);
  conclusion();
  if (setup_.progress) setup_.progress(position + 1, size());
}

void Trial::run(Work work) {
  for (int64_t position = 0; position < size() && !hasEnded_; ++position) {
    if (position == 1 && lanes_ > 1 && runInLanes(work)) return;
    conclude(begin(work, 0, position), position);
  }
}

bool Trial::runInLanes(Work work) {
  Conveyor conveyor(1, size(), 2 * lanes_);
  const auto serve = [&](size_t lane) {
    while (const std::optional<int64_t> position = conveyor.claim(setup_.stop))
      conveyor.deliver(*position, begin(work, lane, *position));
  };
  std::vector<std::jthread> threads;
  threads.reserve(lanes_);
  try {
    try {
      while (threads.size() < lanes_) threads.emplace_back(serve, threads.size());
    } catch (const std::system_error&) {
      if (threads.empty()) return false;
    }
    for (int64_t position = 1; position < size() && !hasEnded_; ++position)
      conclude(conveyor.take(setup_.stop), position);
  } catch (...) {
    // The lanes must stop before they can be joined.
    stop_.request_stop();
    throw;
  }
  if (hasEnded_) stop_.request_stop();
  return true;
}

}  // namespace cs
