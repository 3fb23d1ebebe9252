#pragma once

#include <stop_token>

#include "core/passes/pass.h"

namespace cs {

struct PassResult {
  Model model;
  int64_t rewrites = 0;
  /// By subgraph.
  std::vector<EditLog> logs{};
  /// Matches that were declined, and metadata that the edits made stale.
  std::vector<std::string> notices{};
};

/// Applies the passes to a copy of the model, which shares its weights, until none matches.
PassResult applyPasses(const Model& model, std::span<const PassDef* const> passes,
                       const std::stop_token& stop = {});

}  // namespace cs
