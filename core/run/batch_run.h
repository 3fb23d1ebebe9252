#pragma once

#include <functional>

#include "core/inputs/inputs.h"
#include "core/ops/run_options.h"
#include "core/run/observer.h"

// A run from start to end, with nobody stepping.

namespace cs {

struct BatchRequest {
  RunOptions options{};
  EntryPoint entry{};
  /// Without one, every record runs: each from a fresh state, unless they are a sequence.
  std::optional<int64_t> record{};
  bool keepsEveryTensor = false;
  Hooks* hooks = nullptr;
  /// Afterwards, time this many more passes over the records, keeping every tensor.
  int64_t repeats = 0;
  /// Called after each run of a record, with how many are done and how many there are.
  std::function<void(int64_t, int64_t)> progress{};
};

struct RecordResult {
  /// As InputRecord has it.
  std::string name;
  std::vector<NamedValue> outputs;
};

struct BatchResult {
  std::vector<RecordResult> records;
  /// What was done to the inputs, each line once.
  std::vector<std::string> notices;
  /// Of the last record, as far as it came.
  std::vector<NamedValue> computed;
  /// For all records, without reading them: of the repeats, or else of the only pass; ascending.
  std::vector<double> milliseconds;
  /// Of the pass before the repeats, which also prepares kernels and packs weights.
  double firstMilliseconds = 0;
  /// Why the run stopped early; empty if it did not.
  std::string failure;
};

BatchResult runBatch(const ModelPtr& model, const InputSet& inputs, const BatchRequest& request);

/// Each output with a first axis that counts the records. One whose shape varies becomes NAME/0,
/// NAME/1 and so on.
std::vector<NamedValue> stackOutputs(const std::vector<RecordResult>& records);

}  // namespace cs
