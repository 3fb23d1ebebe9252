#pragma once

#include "core/workspace/session.h"

// Commands that are put together from a Session's own.

namespace cs {

struct Cut;

/// Adds a breakpoint on NaN, and runs from the start.
void runToFirstNan(Session& session);

/// Resumes. A step first takes in the operators that only decode weights, which have no card.
void resumeByCards(Session& session, const Goal& goal);

/// Before the turn that takes the token at that position.
void toggleBreakpointAtToken(Session& session, int64_t position);

/// Writes a part of the model, with its input values beside it. Returns what to tell the user.
std::string saveCut(Session& session, const Cut& cut, const std::string& path);

/// Throws if writing one of `paths` would replace the open model, its inputs, its hooks or the
/// reference.
void requireNotOpen(const SessionState& state, const std::vector<std::string>& paths);

}  // namespace cs
