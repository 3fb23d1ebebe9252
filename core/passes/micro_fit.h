#pragma once

#include <stop_token>

#include "core/passes/pass.h"

// Makes a model one that TFLite Micro runs, in as small an arena as can be found.

namespace cs {

/// Lowers what TFLite Micro lacks, orders the operators, and stores an offline plan if that saves
/// memory. A notice states the tolerance of each pass that has changed values.
PassResult fitToMicro(const Model& model, PassSettings settings = {},
                      const std::stop_token& stop = {});

/// How a model stands with TFLite Micro, beside an earlier version.
struct FitReport {
  /// The arena, its planned part and the weights, before and after.
  std::vector<std::string> figures;
  /// What TFLite Micro still refuses or gets wrong.
  std::vector<std::string> unmended;
  /// Whether it runs, and whether it did.
  std::string verdict;

  std::vector<std::string> lines() const;
};

FitReport reportOnFit(const Model& before, const Model& after, const std::stop_token& stop = {});

}  // namespace cs
