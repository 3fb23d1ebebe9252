#pragma once

#include "core/data/npy.h"
#include "core/run/trial_setup.h"

// A trial for the sake of the outputs, and of the time that they take.

namespace cs {

struct RecordResult {
  /// As InputRecord has it.
  std::string name;
  std::vector<NamedValue> outputs;
};

struct BatchRequest {
  /// Gets each record's outputs, in order and on the caller's thread. The batch keeps none.
  std::function<void(RecordResult)> take{};
  /// Called once the last record is taken, before any repeat.
  std::function<void()> tookAll{};
  bool keepsEveryTensor = false;
  /// Afterwards, time this many more passes over the records, without hooks.
  int64_t repeats = 0;
  /// As the debugger does. Otherwise they let each tensor go after its last use.
  bool repeatsKeepTensors = true;
};

struct BatchResult {
  /// What was done to the inputs, each line once.
  std::vector<std::string> notices;
  /// Of the last record, as far as it came.
  std::vector<NamedValue> computed;
  /// Summed over all records, without reading them: of the repeats, or else of the only pass;
  /// ascending.
  std::vector<double> milliseconds;
  /// Of the pass before the repeats, which also prepares kernels and packs weights.
  double firstMilliseconds = 0;
  /// Why the run stopped early; empty if it did not.
  std::string failure;
};

BatchResult runBatch(const ModelPtr& model, TrialSetup setup, const BatchRequest& request);

}  // namespace cs
