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

/// The session, for one call. It keeps other threads out, also while the GIL is released.
class SessionUse {
 public:
  explicit SessionUse(SessionHandle& handle);
  SessionUse(const SessionUse&) = delete;
  SessionUse& operator=(const SessionUse&) = delete;
  ~SessionUse() { handle_.thread = previous_; }

  Session* operator->() const { return handle_.session; }
  Session& operator*() const { return *handle_.session; }

  /// In the command line's words, to stderr or the window's console.
  void printNotices(const std::vector<std::string>& notices) const;

 private:
  SessionHandle& handle_;
  std::thread::id previous_;
};

/// Scripting whose output goes where `caller` sends it.
std::unique_ptr<Scripting> makePythonWith(std::shared_ptr<PythonCaller> caller);

using SessionClass = py::class_<SessionHandle>;

/// It calls the others, each of which adds the methods of one job.
void bindSessions(py::module_& module);
void bindFiles(SessionClass& sessions);
void bindSetup(SessionClass& sessions);
void bindRuns(SessionClass& sessions);
void bindGeneration(SessionClass& sessions);
void bindEdits(py::module_& module, SessionClass& sessions);
void bindAnalysis(SessionClass& sessions);
void bindEvaluation(SessionClass& sessions);
void bindQuantization(SessionClass& sessions);
void bindDevices(SessionClass& sessions);
void bindDiagnosis(py::module_& module, SessionClass& sessions);

}  // namespace cs
