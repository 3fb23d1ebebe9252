#pragma once

#include "core/analysis/model_facts.h"
#include "core/run/trial_setup.h"
#include "core/targets/target.h"

// Faults that show without a reference. docs/checking.md gives the rules.

namespace cs {

/// How much of a model a check has run, and on what.
struct Coverage {
  enum class Inputs : uint8_t { None, Given, PartlyRandom, Random };

  /// With the one that stopped, if any did. 0 if only the file was checked.
  int64_t records = 0;
  Inputs inputs = Inputs::None;
  /// Over all subgraphs and records.
  int64_t operatorsRun = 0;
  bool hasStopped = false;
  /// Whether every operator ran, and no run stopped.
  bool isComplete = false;
};

struct CheckResult {
  /// In execution order.
  std::vector<Finding> findings;
  /// What was done to the inputs, each line once.
  std::vector<std::string> notices;
  Coverage coverage{};

  bool hasFault() const;
  /// Nothing was found, although every operator ran and no input was random.
  bool isAllClear() const;
};

/// Over all subgraphs.
int64_t operatorCount(const Model& model);

/// From the file alone, in the file's order. What the target cannot run is a fault, and so is an
/// arena past the device's budget. Without one, what TFLite cannot run in a .tflite file is a
/// warning.
std::vector<Finding> checkFile(const ModelFacts& facts, const std::stop_token& stop = {},
                               std::optional<Target> target = {}, const Device& device = {});

/// From the file and, if it is valid, from running it. Throws if the inputs do not fit.
CheckResult checkModel(const ModelFacts& facts, const TrialSetup& setup,
                       std::optional<Target> target = {}, const Device& device = {});

}  // namespace cs
