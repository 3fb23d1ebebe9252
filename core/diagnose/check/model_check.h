#pragma once

#include "core/analysis/model_facts.h"
#include "core/inputs/input_request.h"
#include "core/ops/run_options.h"
#include "core/targets/target.h"

// Faults that show without a reference. docs/comparing.md gives the rules.

namespace cs {

struct CheckResult {
  /// In execution order.
  std::vector<Finding> findings;
  /// What was done to the inputs, each line once.
  std::vector<std::string> notices;

  bool hasFault() const;
};

/// From the file alone, in the file's order. What the target cannot run is a fault. Without one,
/// what TFLite cannot run in a .tflite file is a warning.
std::vector<Finding> checkFile(const ModelFacts& facts, const std::stop_token& stop = {},
                               std::optional<Target> target = {});

struct CheckRequest {
  InputRequest inputs{};
  /// Empty for subgraph 0.
  std::string signature{};
  /// Without one, every record is run.
  std::optional<int64_t> record{};
  RunOptions options{};
  std::stop_token stop{};
  std::optional<Target> target{};
  /// Called after each record, with how many are done and how many there are.
  std::function<void(int64_t, int64_t)> progress{};
};

/// From the file and, if it is valid, from running it. Throws if the inputs do not fit.
CheckResult checkModel(const ModelFacts& facts, const CheckRequest& request);

}  // namespace cs
