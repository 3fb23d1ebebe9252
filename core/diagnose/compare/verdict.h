#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/run/runner.h"

namespace cs {

/// What the judge needs beside the measurements.
struct Circumstances {
  const DataFlow& flow;
  const Reference& reference;
  const Runner& runner;
  const TrialSetup& setup;
  /// "the dump's input", "random inputs", "500 records".
  std::string inputs{};
  /// How the dump's input is unlike the given one. Empty if it is not.
  std::string inputDifference{};
  /// Whether the reference is known to have had the same inputs.
  bool sharesInputs = true;
  /// Whether nobody chose the inputs.
  bool standsInForInputs = false;
  /// The reference's tensors that were matched, but turned out to be on another way.
  std::vector<std::string> detours{};
};

/// From the measurements, fills in the outcome, the culprit and the words.
void judge(const Circumstances& circumstances, Comparison& comparison);

}  // namespace cs
