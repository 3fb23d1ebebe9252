#include "core/run/trial.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/open_records.h"

namespace cs {
namespace {

/// What the tensors of all lanes may come to. Each lane packs the weights for itself.
constexpr double kBytesForLanes = 512 << 20;

/// The same for the records of one lane that wait to be concluded.
constexpr double kBytesWaiting = 16 << 20;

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
  std::optional<InputRecord> record = onlyRecord_;
  Conclusion conclusion;
  try {
    if (!record) record = records().read(setup_.record.value_or(position));
    if (size() == 1) onlyRecord_ = record;
    conclusion = work(lane, *record);
  } catch (const Error& error) {
    if (!record && !setup_.carriesState())
      return [this, position, reason = std::string(error.what())] { skip(position, reason); };
    conclusion = [error = std::current_exception()] { std::rethrow_exception(error); };
  } catch (...) {
    conclusion = [error = std::current_exception()] { std::rethrow_exception(error); };
  }
  if (!record) return conclusion;
  return [this, position, name = std::move(record->name), notices = std::move(record->notices),
          conclusion = std::move(conclusion)] {
    if (position >= reached_) notices_.add(notices, name);
    reached_ = std::max(reached_, position + 1);
    if (conclusion) conclusion();
  };
}

void Trial::skip(int64_t position, const std::string& reason) {
  // So many in a row from the start are no accident.
  constexpr int64_t kMostAtStart = 100;
  // If an earlier pass has read it, the results would no longer belong together.
  require(position >= reached_ || skipped_.contains(position), "{}", reason);
  const bool isNew = skipped_.emplace(position, reason).second;
  if (reached_ == 0 && skipped() >= std::min(size(), kMostAtStart))
    fail("{}", skipped_.begin()->second);
  if (isNew && setup_.skipped) setup_.skipped(reason);
}

std::vector<std::string> Trial::notices() const {
  constexpr int64_t kMostNamed = 20;
  std::vector<std::string> lines = notices_.lines();
  for (int64_t named = 0; const auto& [position, reason] : skipped_) {
    if (reached_ > 0 && named++ < kMostNamed) lines.push_back("skipped " + reason);
  }
  if (reached_ > 0 && skipped() > kMostNamed)
    lines.push_back(fmt::format("skipped {}", plural(skipped() - kMostNamed, "more record")));
  return lines;
}

void Trial::conclude(const Conclusion& conclusion, int64_t position) {
  throwIfCancelled(setup_.stop);
  conclusion();
  if (setup_.progress) setup_.progress(position + 1, size());
}

void Trial::run(Work work) {
  bool hasBegun = false;
  for (int64_t position = 0; position < size() && !hasEnded_; ++position) {
    const bool followsFirst = !hasBegun && position > 0 && !skipped_.contains(position - 1);
    hasBegun |= followsFirst;
    if (followsFirst && lanes_ > 1 && runInLanes(work, position)) return;
    conclude(begin(work, 0, position), position);
  }
}

bool Trial::runInLanes(Work work, int64_t first) {
  // The caller shares the cores with the lanes, which should not wait for it between quick records.
  const double affordable = kBytesWaiting / bytesForOneLane(*model_);
  Conveyor conveyor(first, size(), static_cast<size_t>(std::clamp(affordable, 2.0, 32.0)) * lanes_);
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
    for (int64_t position = first; position < size() && !hasEnded_; ++position)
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
