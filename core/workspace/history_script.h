#pragma once

#include "core/workspace/session_state.h"

namespace cs {

/// The shell commands that lead from the opened file to the current version, with a comment for
/// each edit that no command can make.
std::string commandsFor(const SessionState& state);

}  // namespace cs
