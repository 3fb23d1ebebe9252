#include "core/diagnose/check/model_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/diagnose/check/run_check.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// Adds what the records show to the findings of the file, each kind once for an operator.
class RecordsCheck {
 public:
  RecordsCheck(const ModelFacts& facts, const TrialSetup& setup, std::vector<Finding> ofFile)
      : facts_(facts),
        trial_(facts.sharedModel(), setup),
        hasRealInputs_(trial_.entry().inputs.empty() || !trial_.records().isRandom()),
        findings_(std::move(ofFile)) {
    for (const Finding& known : findings_) reported_.emplace(known.kind, known.node);
  }

  CheckResult run() {
    std::vector<Runner> runners = trial_.runners();
    trial_.run([&](size_t lane, const InputRecord& record) { return work(runners[lane], record); });
    RunCheck ofOutputs(facts_, trial_.entry().graph, hasRealInputs_);
    ofOutputs.checkOutputs(unchanged_, inputsVaried_);
    add(ofOutputs);
    // A hook has been the kernel of these.
    std::erase_if(findings_, [&](const Finding& finding) {
      return finding.kind == Finding::Kind::NoKernel && positions_.contains(*finding.node);
    });
    std::ranges::stable_sort(findings_, {}, [&](const Finding& each) { return positionOf(each); });
    return {std::move(findings_), trial_.notices()};
  }

 private:
  Trial::Conclusion work(Runner& runner, const InputRecord& record) {
    RunCheck check(facts_, trial_.entry().graph, hasRealInputs_, record.name);
    std::optional<std::vector<Value>> outputs;
    try {
      outputs = runner.run(record.values, {&check});
    } catch (const Error& error) {
      check.runFailed(runner.stoppedAt(), error.what());
    }
    return [this, check = std::move(check), inputs = record.values, outputs] {
      add(check);
      if (outputs) return noteChanges(inputs, *outputs);
      inputsVaried_ = false;
      trial_.endEarly();
    };
  }

  void add(const RunCheck& check) {
    for (const NodeRef node : check.order()) positions_.try_emplace(node, std::ssize(positions_));
    for (const Finding& finding : check.findings()) {
      if (reported_.emplace(finding.kind, finding.node).second) findings_.push_back(finding);
    }
  }

  void noteChanges(const std::vector<Value>& inputs, const std::vector<Value>& outputs) {
    if (!firstInputs_) {
      firstInputs_ = inputs;
      unchanged_ = outputs;
    }
    inputsVaried_ |= !std::ranges::equal(*firstInputs_, inputs, identical);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (unchanged_[i] && !identical(unchanged_[i], outputs[i])) unchanged_[i] = {};
    }
  }

  /// What is about no operator comes first, and operators that never ran come last.
  int64_t positionOf(const Finding& finding) const {
    if (!finding.node) return -1;
    const auto found = positions_.find(*finding.node);
    return found == positions_.end() ? std::ssize(positions_) : found->second;
  }

  const ModelFacts& facts_;
  Trial trial_;
  bool hasRealInputs_;
  std::vector<Finding> findings_;
  std::set<std::pair<Finding::Kind, std::optional<NodeRef>>> reported_;
  /// How many operators first ran before each.
  std::map<NodeRef, int64_t> positions_;
  std::optional<std::vector<Value>> firstInputs_;
  bool inputsVaried_ = false;
  /// The first record's outputs. One is emptied once another record gives something else.
  std::vector<Value> unchanged_;
};

}  // namespace

bool CheckResult::hasFault() const { return std::ranges::any_of(findings, &Finding::isFault); }

CheckResult checkModel(const ModelFacts& facts, const TrialSetup& setup,
                       std::optional<Target> target) {
  std::vector<Finding> ofFile = checkFile(facts, setup.stop, target);
  if (!facts.problems().empty())
    return {std::move(ofFile), {"the model is invalid, so it was not run"}};
  return RecordsCheck(facts, setup, std::move(ofFile)).run();
}

}  // namespace cs
