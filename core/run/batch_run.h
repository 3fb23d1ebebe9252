#pragma once

#include "core/ops/run_options.h"
#include "core/run/inputs.h"
#include "core/run/observer.h"

// A run from start to end, with nobody stepping.

namespace cs {

struct BatchRequest {
  RunOptions options{};
  EntryPoint entry{};
  /// The state carries over from each run to the next.
  std::vector<std::vector<Value>> runs{};
  /// Whether results get a first axis that counts the runs.
  bool stacksRuns = false;
  bool keepsEveryTensor = false;
  Hooks* hooks = nullptr;
  /// Afterwards, time this many more runs, from a fresh state and keeping every tensor.
  int64_t repeats = 0;
};

struct BatchResult {
  std::vector<NamedValue> outputs;
  /// Of the last run, as far as it came.
  std::vector<NamedValue> computed;
  /// Of the repeats, or else of the only run; ascending.
  std::vector<double> milliseconds;
  /// Why the run stopped early; empty if it did not.
  std::string failure;
};

BatchResult runBatch(const ModelPtr& model, const BatchRequest& request);

}  // namespace cs
