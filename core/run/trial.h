#pragma once

#include <set>

#include "core/run/runner.h"

namespace cs {

/// The one loop over records, for every run in which nobody steps.
///
/// Each record has two parts. Its work is done in a lane: a thread with runners of its own. Its
/// conclusion follows on the caller's thread, in the order of the records, so that results never
/// depend on the lanes. The first record is concluded before any other begins, and may settle what
/// they read. With hooks or kept state there is one lane, which is the caller's thread.
class Trial {
 public:
  using Conclusion = std::function<void()>;
  using Work = FunctionRef<Conclusion(size_t lane, const InputRecord& record)>;

  /// Throws if the model lacks the signature.
  Trial(ModelPtr model, TrialSetup setup);

  const EntryPoint& entry() const { return entry_; }
  const Records& records() const { return *setup_.records; }
  /// How many records run.
  int64_t size() const { return setup_.record ? 1 : records().size(); }
  size_t lanes() const { return lanes_; }
  /// For making a Runner of any model, which then stops when the trial does.
  const TrialSetup& setup() const { return setup_; }
  /// A new runner of the model, and one for each lane.
  Runner runner() const { return {model_, entry_.graph, setup_}; }
  std::vector<Runner> runners() const;

  /// Throws what the earliest record throws, once those before it are concluded, or Cancelled. No
  /// lane is at work afterwards. A trial that has come to its last record can run again.
  void run(Work work);
  /// Makes the conclusion that calls it the last.
  void endEarly() { hasEnded_ = true; }

  /// What was done to the inputs of the concluded records, each line once.
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  Conclusion begin(Work work, size_t lane, int64_t position);
  void conclude(const Conclusion& conclusion, int64_t position);
  /// All records but the first. False if no thread can be started.
  bool runInLanes(Work work);

  ModelPtr model_;
  TrialSetup setup_;
  EntryPoint entry_;
  size_t lanes_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forwardsStop_;
  bool hasEnded_ = false;
  /// So that running it again does not read it again.
  std::optional<InputRecord> onlyRecord_;
  std::vector<std::string> notices_;
  std::set<std::string> noticed_;
};

}  // namespace cs
