#pragma once

#include "core/ir/model.h"

// Operators, written in the notation of pattern.h.

namespace cs {

class Match;

/// What the draft makes of the match's result; empty if that is too much to draw.
std::string sketchOf(const Match& match);

/// Python source for a rule that matches these operators, and declines until it is filled in. Its
/// name is not among the words of `earlierSource`. Throws unless they all lead to one of them.
std::string ruleStubFor(const Model& model, int32_t graph, const std::vector<NodeId>& nodes,
                        std::string_view earlierSource = {});

}  // namespace cs
