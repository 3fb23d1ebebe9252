#pragma once

#include "core/analysis/model_facts.h"
#include "core/run/trial_setup.h"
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

/// From the file and, if it is valid, from running it. Throws if the inputs do not fit.
CheckResult checkModel(const ModelFacts& facts, const TrialSetup& setup,
                       std::optional<Target> target = {});

}  // namespace cs
