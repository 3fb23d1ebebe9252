#pragma once

#include <thread>

#include "core/workspace/session.h"

namespace cs {

using StatePtr = std::shared_ptr<const SessionState>;

/// A Session on a thread of its own, behind a queue. That thread also runs all Python. Between
/// commands it advances a running run, so commands are heard while it runs. Inquiries get
/// threads of their own, unless they run Python.
class Workspace {
 public:
  using Command = std::function<void(Session&)>;

  /// Called on the session's thread, and never once the workspace is destroyed.
  struct Listener {
    /// After each command, and several times a second during a run.
    std::function<void(StatePtr)> changed;
    /// After the state that the command left.
    std::function<void(std::string message)> failed;
    /// With the title of a command as it starts, and an empty one as it ends.
    std::function<void(std::string title)> busy;
    Session::Listener session;
  };

  Workspace(const Session::ScriptingFactory& makeScripting, Listener listener);
  /// Leaves behind a thread that is stuck in a native call.
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  struct Job {
    Command command;
    /// What to show while it takes long.
    std::string title{};
    /// A job with a tag evicts a waiting one with the same.
    const void* tag = nullptr;
    /// Runs after the listener has been given the new state, even if the command failed.
    std::function<void()> afterwards{};
  };
  void post(Job job);

  /// Cancels the command in progress or pauses the run, and interrupts Python.
  void interrupt();
  /// Whether no command or inquiry is waiting or in progress, and no run is running.
  bool isIdle() const;

 private:
  class Worker;

  std::shared_ptr<Worker> worker_;
  std::thread thread_;
};

}  // namespace cs
