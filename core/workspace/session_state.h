#pragma once

#include "core/analysis/model_facts.h"
#include "core/diagnose/match/corrections.h"
#include "core/inputs/inputs.h"
#include "core/ops/run_options.h"
#include "core/passes/edit_log.h"
#include "core/run/breakpoint.h"
#include "core/run/run_status.h"
#include "core/targets/target.h"
#include "core/workspace/capturing.h"
#include "core/workspace/inquiry.h"
#include "core/workspace/selection.h"

namespace cs {

class FileStamp;
class RuleSet;
struct CheckResult;
struct Comparison;
struct Evaluation;
struct QuantizeRequest;
struct Quantized;
struct TrialSetup;
struct Verdict;
enum class ResultForm : uint8_t;

using ComparisonPtr = std::shared_ptr<const Comparison>;
using EvaluationPtr = std::shared_ptr<const Evaluation>;
using QuantizedPtr = std::shared_ptr<const Quantized>;
using ReferencePtr = std::shared_ptr<const Reference>;

/// A number for each of some operators.
using Metric = std::map<NodeRef, double>;

/// What the user has tied to the operators and tensors of one version.
struct Attachments {
  std::vector<Breakpoint> breakpoints{};
  std::vector<TensorRef> pinned{};
  /// These two are of the entry graph.
  std::vector<Correction> corrections{};
  std::optional<NodeId> whatIf{};
};

/// The model after an edit. Versions share their weights.
struct Version {
  FactsPtr facts;
  /// "Simplify". Empty for the model as opened.
  std::string title{};
  /// What makes `optimize` do the same; none for an edit that it cannot make.
  std::vector<std::string> flags{};
  /// From the version before, by subgraph.
  std::shared_ptr<const std::vector<EditLog>> logs{};
  /// Whether the edit kept the values. Null until it has been verified.
  std::shared_ptr<const Verdict> verdict{};
  /// As they were when this version was last left, so that they return to their very places.
  std::shared_ptr<const Attachments> attachments{};
  /// Of a step of the quantizer, which changes the values on purpose and so gets no verdict:
  /// "12.6 dB → 15.7 dB".
  std::string score{};
  /// Each operator's share of the rounding noise, if the quantizer has measured it.
  std::shared_ptr<const Metric> sensitivity{};
  Firings fired{};
};

/// Where a reference is read from: a model or tensors in memory, else a pasted log, else a file or
/// folder.
struct ReferenceSource {
  /// For the first three, only what to call it.
  std::string path{};
  ModelPtr model{};
  std::shared_ptr<const std::string> log{};
  ReferencePtr tensors{};
  /// The file is run by its own framework. Whoever sets this has the user's consent.
  std::optional<Capturing> capturing{};

  bool isInMemory() const { return model || log || tensors; }
  bool isEmpty() const { return path.empty() && !isInMemory(); }
  bool isFile() const { return !path.empty() && !isInMemory(); }
  /// Throws if it needs `capturing`.
  ReferencePtr read(const std::string& signature) const;
  bool operator==(const ReferenceSource&) const = default;
};

/// What the next run is given.
struct InputState {
  InputRequest request{};
  int64_t recordCount = 0;
  int64_t record = 0;
  /// Of that record, in the graph's order.
  std::vector<Value> values{};
  /// As InputRecord has them, if the values were given directly.
  std::vector<Value> given{};
  std::vector<std::string> notices{};
  /// As InputRecord has them. Values that were given directly have no origins.
  std::string recordName{};
  std::vector<InputRecord::Origin> origins{};
  /// Where the other records come from; null if there are none.
  RecordsPtr set{};
  /// Of the request's files and folders, when `set` opened them.
  std::shared_ptr<const std::vector<FileStamp>> stamps{};
  /// Why there are no values; empty if there are.
  std::string problem{};
};

/// All that a Session has, as a value that any thread may read.
struct SessionState : Attachments {
  /// Each counts the changes to a part that is too costly to compare.
  struct Revisions {
    /// Another file was opened, as opposed to this one reloaded or edited.
    int64_t file = 0;
    int64_t inputs = 0;
    /// The position or any value.
    int64_t run = 0;
    int64_t metrics = 0;
    /// A reference was chosen, or the same one again.
    int64_t reference = 0;
    /// The user asked for an evaluation, as opposed to an edit that repeats one.
    int64_t evaluation = 0;
  };

  std::string path;
  /// The file that holds the first version; empty if none does any more.
  std::string originalPath;
  /// Empty until a model is open.
  std::vector<Version> versions;
  int64_t version = 0;
  /// The version that is on disk; -1 if it is no longer in the history.
  int64_t savedVersion = 0;

  std::string signature;
  EntryPoint entry;
  InputState inputs;
  RunOptions options;
  int64_t historyBudget = int64_t{2} << 30;
  RunStatus run;

  ReferenceSource referenceSource;
  /// Null until it has been read for this model and signature.
  ReferencePtr reference;
  /// A change of corrections leaves its result in place while the next is made.
  Answer<Comparison> comparison;
  /// Whether it is about the current record alone, as it always is against a dump.
  bool comparesOneRecord = false;
  /// The SQNR that the outputs must reach in it.
  std::optional<double> toleranceDb;
  std::optional<Target> target;
  Device device;
  Answer<CheckResult> check;
  /// Whether that check covers a run too.
  bool checksRun = false;
  Answer<Evaluation> evaluation;
  /// What the user says that the outputs are.
  std::optional<ResultForm> resultForm;
  /// The script with the user's own metric; may be empty.
  std::string metricPath;
  /// A preview, which is not in the history until it is applied.
  Answer<Quantized> quantization;
  /// Of the current version's verdict; null unless it is being found.
  ProgressPtr verification;

  std::string hooksPath;
  /// The user's own passes. They are null, with the reason, if their file does not load.
  std::string rulesPath;
  std::shared_ptr<const RuleSet> rules;
  std::string rulesProblem;
  /// What scripts have published, by name.
  std::map<std::string, std::shared_ptr<const Metric>> metrics;
  Revisions revisions;

  /// Null until a model is open.
  FactsPtr facts() const { return versions.empty() ? nullptr : versions[version].facts; }
  Attachments& attachments() { return *this; }
  /// Null unless the inputs are one.
  const Prompt* prompt() const { return inputs.set ? inputs.set->prompt() : nullptr; }
  bool isModified() const { return version != savedVersion; }
  /// Does nothing if `saved` is no longer in the history.
  void markSaved(const FactsPtr& saved, const std::string& file);
};

/// The constants whose values have been replaced in the run, each once.
std::vector<TensorRef> replacedWeights(const SessionState& state);
/// That these are not in the model; empty if there are none.
std::string remarkOnReplacedWeights(const SessionState& state);

/// For every record, without hooks. Throws if the inputs do not fit.
TrialSetup trialSetupOf(const SessionState& state);

/// What to select when the run comes to rest: the operator that ran last, or else the one that runs
/// next with its input.
std::optional<Selection> selectionAtStop(const SessionState& state);

}  // namespace cs
