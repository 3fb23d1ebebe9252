#pragma once

#include <chrono>

#include "core/passes/driver.h"
#include "core/workspace/scripting.h"
#include "core/workspace/selection.h"
#include "core/workspace/session_state.h"

namespace cs {

class Debugger;
class Program;
struct SaveOptions;

/// What a user has open, and all that they can do to it. It belongs to one thread: the window's
/// Workspace has one for it, and the Python module uses its caller's. A method that throws has
/// changed nothing.
class Session {
 public:
  /// What a session tells whoever shows it. `printed` may be called from any thread.
  struct Listener {
    std::function<void(std::string text, bool isError)> printed = [](const auto&, const auto&) {};
    std::function<void(FactsPtr, Selection)> selected = [](const auto&, const auto&) {};
    std::function<void(std::string name, Value)> shown = [](const auto&, const auto&) {};
  };
  using ScriptingFactory = std::function<std::unique_ptr<Scripting>(Session&)>;

  Session(const ScriptingFactory& makeScripting, Listener listener);
  Session();
  ~Session();

  const SessionState& state();
  /// Throws if no model is open.
  const ModelFacts& facts() const;
  const Listener& listener() const { return listener_; }
  /// Null without Python. Any thread may ask.
  Scripting* scripting() const { return scripting_.get(); }

  /// Long work throws Cancelled once this is stopped.
  void setStopToken(std::stop_token stop) { stop_ = std::move(stop); }
  const std::stop_token& stopToken() const { return stop_; }

  // The model. Changing it ends the run; breakpoints and pins follow their operators.

  void open(const std::string& path);
  void open(ModelPtr model, const std::string& path = {});
  /// Drops the edits, and keeps the rest.
  void reload();
  /// Opens a model as unsaved edits of the file `path`.
  void recover(ModelPtr model, const std::string& path);
  /// Returns the notices.
  std::vector<std::string> save(const std::string& path, const SaveOptions& options);
  /// For a version that was written elsewhere than on this thread.
  void markSaved(const FactsPtr& saved, const std::string& path) { state_.markSaved(saved, path); }
  /// Becomes the newest version, after the current one.
  void apply(PassResult result, std::string title, std::vector<std::string> flags = {});
  void goToVersion(int64_t version);

  // What a run is given. Changing it ends the run.

  void setSignature(const std::string& key);
  void setInputs(InputRequest request, int64_t record = 0);
  /// In the graph's order; they are fitted like those from files.
  void setInputValues(const std::vector<Value>& values);
  void selectRecord(int64_t record);
  void setOptions(const RunOptions& options);

  // The run.

  /// Starts a run if there is none, or if it has finished and the goal lies ahead. From then on it
  /// is running, but only `advance` moves it.
  void resume(const Goal& goal);
  bool isRunning() const;
  /// Steps until the run stops or the time is up.
  void advance(std::chrono::milliseconds slice = std::chrono::hours(24 * 365));
  void pause();
  void stop();
  /// Pauses before the first operator. Variables and caches start afresh, unless `keepsState`,
  /// which needs a finished run and goes on to the next record.
  void restart(bool keepsState = false);
  void setHistoryBudget(int64_t bytes);
  void setBreakpoints(std::vector<Breakpoint> breakpoints);
  void toggleBreakpoint(NodeRef node);

  /// Of a constant, an input, a variable or a tensor computed so far; else empty.
  Value value(TensorRef tensor);
  /// Replaces that value, or supplies an output of the current operator, and recomputes what
  /// followed. `value` is fitted like an input. It starts a run if there is none.
  void replaceValue(TensorRef tensor, const Value& value);
  void undoReplacement();
  void setPinned(std::vector<TensorRef> tensors) { state_.pinned = std::move(tensors); }

  // Scripts. Attaching one leaves the run where it is.

  /// An empty path detaches. Each run gets a fresh instance, whose analysis ends if it finishes.
  void attachHooks(const std::string& path);
  /// These stay for every run, and their owner ends their analysis.
  void setHooks(std::shared_ptr<Hooks> hooks);
  void publish(const Published& published);

  /// The listener is told, unless it is where the selection comes from.
  void select(Selection selection, bool tellsListener = true);
  const Selection& selection() const { return selection_; }

 private:
  void requireOutsideHook() const;
  void followMarks(const FactsPtr& previous);
  void changeModel(const FactsPtr& previous);
  InputState readInputs(InputRequest request, int64_t record) const;
  void useInputs(InputState inputs);
  Program& program();
  void armBreakpoints(const std::vector<Breakpoint>& breakpoints);
  void useHooks(std::shared_ptr<Hooks> hooks, std::string path);
  void renewHooks();
  void endHooks();

  Listener listener_;
  std::unique_ptr<Scripting> scripting_;
  std::stop_token stop_;
  SessionState state_;
  Selection selection_;
  std::shared_ptr<Hooks> hooks_;
  enum class HooksUse : uint8_t { Fresh, Used, Ended } hooksUse_ = HooksUse::Fresh;
  std::map<std::string, Metric> changedMetrics_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Debugger> debugger_;
  int64_t shownRunRevision_ = 0;
};

}  // namespace cs
