#pragma once

#include "core/workspace/session.h"

namespace cs {

/// The ScriptingFactory of the window. Python starts when it is first needed, and what it prints
/// goes to the session's listener, tracebacks included.
std::unique_ptr<Scripting> makePython(Session& session);

// The console of a session whose scripting is `makePython`'s.

/// Prints the value of each expression, or the traceback.
void runInConsole(Session& session, const std::string& source);
/// The words that could stand in place of the last word of `text`, sorted.
std::vector<std::string> completeInConsole(Session& session, const std::string& text);

}  // namespace cs
