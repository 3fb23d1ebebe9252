#pragma once

#include "core/analysis/model_facts.h"
#include "core/inputs/inputs.h"
#include "core/ops/run_options.h"
#include "core/passes/rewriter.h"
#include "core/run/breakpoint.h"
#include "core/run/run_status.h"
#include "core/workspace/selection.h"

namespace cs {

/// The model after an edit. Versions share their weights.
struct Version {
  FactsPtr facts;
  /// "Simplify". Empty for the model as opened.
  std::string title{};
  /// What makes `optimize` do the same; none for an edit that it cannot make.
  std::vector<std::string> flags{};
  /// From the version before, by subgraph.
  std::shared_ptr<const std::vector<EditLog>> logs{};
  /// Those whose operator or tensor the next version lacks. They return with this one.
  std::vector<Breakpoint> parkedBreakpoints{};
  std::vector<TensorRef> parkedPins{};
};

/// What the next run is given.
struct InputState {
  InputRequest request{};
  int64_t recordCount = 0;
  int64_t record = 0;
  /// Of that record, in the graph's order.
  std::vector<Value> values{};
  std::vector<std::string> notices{};
  /// As InputRecord has them. Values that were given directly have no origins.
  std::string recordName{};
  std::vector<InputRecord::Origin> origins{};
  /// Where the other records come from; null if there are none.
  std::shared_ptr<const InputSet> set{};
  /// Why there are no values; empty if there are.
  std::string problem{};
};

/// A number for each of some operators.
using Metric = std::map<NodeRef, double>;

/// All that a Session has, as a value that any thread may read.
struct SessionState {
  /// Each counts the changes to a part that is too costly to compare.
  struct Revisions {
    /// Another file was opened, as opposed to this one reloaded or edited.
    int64_t file = 0;
    int64_t inputs = 0;
    /// The position or any value.
    int64_t run = 0;
    int64_t metrics = 0;
  };

  std::string path;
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
  std::vector<Breakpoint> breakpoints;
  std::vector<TensorRef> pinned;

  std::string hooksPath;
  /// What scripts have published, by name.
  std::map<std::string, std::shared_ptr<const Metric>> metrics;
  Revisions revisions;

  /// Null until a model is open.
  FactsPtr facts() const { return versions.empty() ? nullptr : versions[version].facts; }
  bool isModified() const { return version != savedVersion; }
  /// Does nothing if `saved` is no longer in the history.
  void markSaved(const FactsPtr& saved, const std::string& file);
};

/// What to select when the run comes to rest: the operator that ran last, or else the one that runs
/// next with its input.
std::optional<Selection> selectionAtStop(const SessionState& state);

}  // namespace cs
