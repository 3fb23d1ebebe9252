#pragma once

#include <functional>
#include <stop_token>

#include "core/inputs/records.h"
#include "core/ops/run_options.h"

namespace cs {

class Observer;

/// How to run a model with nobody stepping, whatever the purpose.
struct TrialSetup {
  /// Fitted to the signature. Null for seeded random values.
  RecordsPtr records{};
  /// Without one, every record runs.
  std::optional<int64_t> record{};
  /// Empty for subgraph 0.
  std::string signature{};
  RunOptions options{};
  /// They take part in every run of the model, on the caller's thread. Their owner ends them.
  Observer* hooks = nullptr;
  /// Whether the state lasts from each record to the next, as it always does in a sequence.
  bool keepsState = false;
  /// The most records that run at once; 0 for one on each core.
  int lanes = 0;
  std::stop_token stop{};
  /// Called on the caller's thread after each record, with how many are done and how many there
  /// are.
  std::function<void(int64_t, int64_t)> progress{};
  /// Called on the caller's thread with the reason for each record that is skipped.
  std::function<void(const std::string&)> skipped{};

  bool carriesState() const { return keepsState || (records && records->isSequence()); }
};

}  // namespace cs
