#pragma once

#include <stop_token>

#include "core/passes/pass.h"

// What passes would do to a model, without doing it.

namespace cs {

struct MatchSite {
  /// The operator that it ends in, by which PassSettings::only chooses it.
  NodeRef root;
  /// The root, and all that the rewrite would replace or remove. Ascending.
  std::vector<NodeId> nodes;
  /// Of a user's rule: what it would put there, in the notation of pattern.h.
  std::string sketch{};
};

/// For each pass, its matches in the model as it is; not those that its own rewrites would make.
std::vector<std::vector<MatchSite>> findMatches(const Model& model,
                                                std::span<const PassDef* const> passes,
                                                const PassSettings& settings = {},
                                                const std::stop_token& stop = {});

/// Why the pass leaves this operator alone; empty if it is part of a match.
std::string whyDeclined(const Model& model, const PassDef& pass, NodeRef node,
                        const PassSettings& settings = {}, const std::stop_token& stop = {});

}  // namespace cs
