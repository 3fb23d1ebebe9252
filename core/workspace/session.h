#pragma once

#include <chrono>

#include "core/passes/driver.h"
#include "core/workspace/scripting.h"
#include "core/workspace/selection.h"
#include "core/workspace/session_state.h"

namespace cs {

class Debugger;
class Program;
class Interpreter;
struct EvaluationRequest;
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

  // The model. Changing it ends the run; breakpoints, pins and corrections follow their operators.

  /// Detaches the hooks. Where the reference comes from is remembered.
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

  // What a run is given. Changing it ends the run. Files that were rewritten are read again when a
  // run, a comparison or a check starts, and then hold for all of them.

  void setSignature(const std::string& key);
  /// A generation changes the signature to the one that decodes, but gives way to sources.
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
  /// Pauses before the first operator. Variables and caches start afresh, or in a sequence as the
  /// records before leave them, unless `keepsState`,
  /// which needs a finished run and goes on to the next record, or to the inputs that `setNext`
  /// sets.
  void restart(bool keepsState = false, const std::function<void()>& setNext = {});
  void setHistoryBudget(int64_t bytes);
  void setBreakpoints(std::vector<Breakpoint> breakpoints);
  void toggleBreakpoint(NodeRef node);

  /// Of a constant, an input, a variable or a tensor computed so far; else empty.
  Value value(TensorRef tensor);
  /// Of the generation up to here, as core/run/generation/attention_maps.h has it.
  Value attentionMap(int64_t layer) const;
  /// Replaces that value, or supplies an output of the current operator, and recomputes what
  /// followed. `value` is fitted like an input. It starts a run if there is none.
  void replaceValue(TensorRef tensor, const Value& value);
  void undoReplacement();
  /// Makes the replaced weights the model's own, as a new version. Returns the notices.
  std::vector<std::string> keepReplacedWeights();
  void setPinned(std::vector<TensorRef> tensors) { state_.pinned = std::move(tensors); }

  // Scripts. Attaching one leaves the run where it is.

  /// An empty path detaches. Each run gets a fresh instance, whose analysis ends if it finishes.
  void attachHooks(const std::string& path);
  /// These stay for every run, and their owner ends their analysis.
  void setHooks(std::shared_ptr<Hooks> hooks);
  void publish(const Published& published);
  /// An empty path unloads. If it throws, the file is remembered, with the reason and no rules.
  void loadRules(const std::string& path);

  // Diagnosis, on the inputs, options and hooks that a run gets. The answers are kept in the state.

  /// For every record. It has no hooks. Throws if the inputs do not fit.
  TrialSetup trialSetup() const;
  /// Reads it, and drops the corrections and the what-if. An empty source takes it away.
  void setReference(ReferenceSource source);
  /// Their tensors are those of the entry graph, and of `state().reference`.
  void setCorrections(std::vector<Correction> corrections);
  /// The operator of the entry graph that comparisons ask "what if" about.
  void setWhatIf(std::optional<NodeId> node);
  /// The SQNR that comparisons ask of the outputs.
  void setTolerance(std::optional<double> db);
  void setTarget(std::optional<Target> target);
  /// It counts where the target is TFLite Micro.
  void setDevice(Device device);

  /// Without one, the model tells.
  void setResultForm(std::optional<ResultForm> form);
  /// The script whose function `metric` evaluations score by. An empty path takes it away.
  void setMetric(const std::string& path);

  /// Against the reference: a model on every record, a dump on the current one.
  ComparisonPtr compare();
  /// Checks the file and, if it `runs`, every record. The target becomes the session's.
  std::shared_ptr<const CheckResult> check(std::optional<Target> target, bool runs);
  /// Whether the edit that led to this version, from 1, kept the values, on every record.
  std::shared_ptr<const Verdict> verify(int64_t version);

  /// On every record, beside the reference if that is a model. The request's form is the session's.
  EvaluationPtr evaluate(EvaluationRequest request);

  // Quantizing, with the inputs as calibration data and for the target. Hooks take no part.

  /// Becomes the preview.
  QuantizedPtr quantize(QuantizeRequest request);
  /// Makes a version of each step of the preview that was kept.
  void applyQuantization();
  /// Quantizes the reference, a float model, as this one is, and makes that the newest version.
  QuantizedPtr repair();

  // The same without waiting, for a session whose owner calls `takeInquiries`. An edit asks for
  // its own verdict, and for the comparison again if there was one.

  void askForComparison();
  /// Reads the reference anew. If it is the one that was set, the corrections stay.
  void askForComparison(ReferenceSource source);
  /// Selects the record, and compares on it alone.
  void askForComparisonOf(int64_t record);
  void askForCheck(bool runs);
  void askForEvaluation();
  void askForQuantization(QuantizeRequest request);
  /// The work for what has been asked since the last call.
  std::vector<Inquiry> takeInquiries();

  /// The listener is told, unless it is where the selection comes from.
  void select(Selection selection, bool tellsListener = true);
  const Selection& selection() const { return selection_; }

 private:
  void requireOutsideHook() const;
  void startHistory(ModelPtr model);
  void stepToVersion(int64_t version);
  void changeModel();
  InputState readInputs(InputRequest request, int64_t record) const;
  InputState fitInputs(const std::vector<Value>& values) const;
  bool mayInputFilesHaveChanged() const;
  void followInputFiles();
  void useInputs(InputState inputs);
  /// A model with a dynamic batch takes a whole data set as one record, until it is to be scored.
  void splitBatchIntoRecords();
  Program& program();
  Interpreter stateBeforeRecord();
  void armBreakpoints(const std::vector<Breakpoint>& breakpoints);
  void useHooks(std::shared_ptr<Hooks> hooks, std::string path);
  void renewHooks();
  void endHooks();
  void forgetMatches();
  void forgetComparison(bool asksAgain);
  void forgetCheck(bool keepsRun);
  void forgetEvaluation(bool asksAgain);
  void forgetRunAnswers(bool comparesAgain);
  void askForVerdict();
  void prepareComparison();
  ReferencePtr readReference(const ReferenceSource& source);
  bool needsReading() const;
  void dropRun();
  void useReference(ReferencePtr reference);
  void useComparison(ComparisonPtr comparison);
  void tryWithHooks(TrialSetup setup, const std::function<void(const TrialSetup&)>& trial);
  Inquiry comparisonInquiry(bool rereads);
  Inquiry checkInquiry();
  Inquiry evaluationInquiry();
  Inquiry quantizationInquiry(std::shared_ptr<const QuantizeRequest> request);
  Inquiry verdictInquiry();
  /// They follow the current one, in place of any that did.
  void addVersions(std::vector<Version> versions);
  Version versionOf(PassResult result, std::string title) const;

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
  /// The state before a record of a sequence, from which later ones are reached sooner.
  struct Waypoint {
    RecordsPtr records;
    int64_t record = 0;
    std::unique_ptr<Interpreter> state;
  } waypoint_;
  /// The inputs on which the reference was captured, if it was.
  std::vector<Value> capturedInputs_;
  int64_t shownRunRevision_ = 0;
  /// What `takeInquiries` has yet to hand out.
  struct Asked {
    bool comparison = false;
    bool rereading = false;
    bool check = false;
    bool evaluation = false;
    bool verdict = false;
    std::shared_ptr<const QuantizeRequest> quantization{};
  } asked_;
  bool isInHookedTrial_ = false;
};

}  // namespace cs
