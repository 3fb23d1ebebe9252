#pragma once

#include <thread>

#include "core/python/runtime.h"
#include "core/workspace/session.h"

namespace cs {

/// Python's hold on a Session, which may outlive it. The GIL guards it.
struct SessionHandle {
  /// Null once the session is closed.
  Session* session = nullptr;
  std::shared_ptr<PythonCaller> caller{};
  /// Null for the window's session.
  std::unique_ptr<Session> owned{};
  /// The thread that may use the session: the window's for good, or else whichever is in a call.
  std::thread::id thread{};
};

/// Scripting whose output goes where `caller` sends it.
std::unique_ptr<Scripting> makePythonWith(std::shared_ptr<PythonCaller> caller);

void bindSessions(py::module_& module);

}  // namespace cs
