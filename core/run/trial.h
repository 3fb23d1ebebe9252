#pragma once

#include "core/run/notice_summary.h"
#include "core/run/runner.h"

namespace cs {

/// The one loop over records, for every run in which nobody steps.
///
/// Each record has two parts. Its work is done in a lane: a thread with runners of its own. Its
/// conclusion follows on the caller's thread, in the order of the records, so that results never
/// depend on the lanes. The first record is concluded before any other begins, and may settle what
/// they read. With hooks or kept state there is one lane, which is the caller's thread.
///
/// A record of a data set that cannot be read is skipped, unless none can or the state is kept.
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

  /// What was done to the inputs of the concluded records, summed up, and which were skipped.
  std::vector<std::string> notices() const;
  int64_t skipped() const { return std::ssize(skipped_); }

 private:
  Conclusion begin(Work work, size_t lane, int64_t position);
  void conclude(const Conclusion& conclusion, int64_t position);
  void skip(int64_t position, const std::string& reason);
  /// The records from `first` on. False if no thread can be started.
  bool runInLanes(Work work, int64_t first);

  ModelPtr model_;
  TrialSetup setup_;
  EntryPoint entry_;
  size_t lanes_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forwardsStop_;
  bool hasEnded_ = false;
  /// So that running it again does not read it again.
  std::optional<InputRecord> onlyRecord_;
  /// How many records have been read and concluded. A later run repeats them.
  int64_t reached_ = 0;
  NoticeSummary notices_;
  /// Why, by position.
  std::map<int64_t, std::string> skipped_;
};

}  // namespace cs
