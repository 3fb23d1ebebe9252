#include "core/diagnose/check/model_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/check/input_check.h"
#include "core/diagnose/check/run_check.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// One kind of finding at one operator, over all records.
struct Tally {
  /// The first fault, or else the first warning, and its record.
  Finding finding;
  std::string record;
  int64_t records = 0;
  int64_t faults = 0;
};

/// Adds what the records show to the findings of the file, each kind once for an operator.
class RecordsCheck {
 public:
  RecordsCheck(const ModelFacts& facts, const TrialSetup& setup, std::vector<Finding> ofFile)
      : facts_(facts),
        paths_(valuePathsOf(facts)),
        trial_(facts.sharedModel(), setup),
        findings_(std::move(ofFile)) {}

  CheckResult run() {
    std::vector<Runner> runners = trial_.runners();
    trial_.run([&](size_t lane, const InputRecord& record) { return work(runners[lane], record); });
    RunCheck ofOutputs(facts_, paths_, trial_.entry().graph);
    ofOutputs.checkOutputs(unchanged_, inputsVaried_);
    count(ofOutputs.findings(), {});
    mergeTallies();
    // A hook has been the kernel of these.
    std::erase_if(findings_, [&](const Finding& finding) {
      return finding.kind == Finding::Kind::NoKernel && positions_.contains(*finding.node);
    });
    std::ranges::stable_sort(findings_, {}, [&](const Finding& each) { return positionOf(each); });
    coverage_.operatorsRun = std::ssize(positions_);
    coverage_.isComplete =
        !coverage_.hasStopped && coverage_.operatorsRun == operatorCount(facts_.model());
    return {std::move(findings_), trial_.notices(), coverage_};
  }

 private:
  Trial::Conclusion work(Runner& runner, const InputRecord& record) {
    RunCheck check(facts_, paths_, trial_.entry().graph);
    std::optional<std::vector<Value>> outputs;
    try {
      outputs = runner.run(record.values, {&check});
    } catch (const Error& error) {
      check.runFailed(runner.stoppedAt(), error.what());
    }
    return [this, check = std::move(check), ofInputs = checkInputs(record), record, outputs] {
      ++coverage_.records;
      coverage_.inputs = inputsOf(record);
      for (const NodeRef node : check.order()) positions_.try_emplace(node, std::ssize(positions_));
      count(ofInputs, record.name);
      count(check.findings(), record.name);
      if (outputs) return noteChanges(record.values, *outputs);
      coverage_.hasStopped = true;
      inputsVaried_ = false;
      trial_.endEarly();
    };
  }

  bool isRandom(const InputRecord& record, size_t input) const {
    const TensorId id = trial_.entry().inputs[input].tensor;
    return trial_.records().isRandom() ||
           (input < record.origins.size() &&
            record.origins[input].source.kind == InputSource::Kind::Random &&
            !facts_.graph(trial_.entry().graph).tensors[id].data);
  }

  Coverage::Inputs inputsOf(const InputRecord& record) const {
    if (trial_.entry().inputs.empty()) return Coverage::Inputs::None;
    if (trial_.records().isRandom()) return Coverage::Inputs::Random;
    for (size_t i = 0; i < trial_.entry().inputs.size(); ++i) {
      if (isRandom(record, i)) return Coverage::Inputs::PartlyRandom;
    }
    return Coverage::Inputs::Given;
  }

  std::vector<Finding> checkInputs(const InputRecord& record) const {
    const EntryPoint& entry = trial_.entry();
    std::vector<Finding> findings;
    for (size_t i = 0; i < std::min(entry.inputs.size(), record.values.size()); ++i) {
      if (!record.values[i] || isRandom(record, i)) continue;
      const Value& given = record.given.empty() ? record.values[i] : record.given[i];
      if (auto found = checkInput(facts_, {entry.graph, entry.inputs[i].tensor}, given))
        findings.push_back(std::move(*found));
    }
    return findings;
  }

  void count(const std::vector<Finding>& findings, const std::string& record) {
    for (const Finding& finding : findings) {
      const TensorId input = finding.kind == Finding::Kind::Input ? finding.tensor : kNoTensor;
      const auto [place, isNew] =
          tallyPlaces_.try_emplace({finding.kind, finding.node, input}, tallies_.size());
      if (isNew) tallies_.push_back({finding, record});
      Tally& tally = tallies_[place->second];
      ++tally.records;
      if (!finding.isFault() || tally.faults++ > 0) continue;
      tally.finding = finding;
      tally.record = record;
    }
  }

  bool isMost(int64_t records) const { return 2 * records > coverage_.records; }

  /// A range is made for many inputs, so one odd record says little about it.
  bool hasEnoughFaults(const Tally& tally) const {
    const Finding& finding = tally.finding;
    if (finding.kind == Finding::Kind::Collapse) return isMost(tally.faults);
    if (finding.kind != Finding::Kind::Saturation) return true;
    return isMost(tally.faults) &&
           (tally.faults > 1 || paths_[finding.node->graph].comesFromInput(finding.tensor) ||
            std::ranges::any_of(finding.figures, [](const Finding::Figure& figure) {
              return figure.name == "clipped" && figure.value == 1;
            }));
  }

  /// Nothing if too few records show it.
  std::optional<Finding> conclude(const Tally& tally) const {
    Finding finding = tally.finding;
    if (finding.kind == Finding::Kind::Collapse && !isMost(tally.records)) return std::nullopt;
    const bool isRandom = coverage_.inputs == Coverage::Inputs::Random;
    if (isRandom || !hasEnoughFaults(tally)) finding.severity = Finding::Severity::Warning;
    if (isRandom) {
      finding.reason += " (on random inputs)";
    } else if (tally.records > 1) {
      finding.reason += fmt::format(" ({}, and {} more of {})", printable(tally.record),
                                    tally.records - 1, plural(coverage_.records, "record"));
    } else if (!tally.record.empty()) {
      finding.reason += fmt::format(" ({})", printable(tally.record));
    }
    return finding;
  }

  /// What the file has shown already is replaced only by something worse.
  void mergeTallies() {
    std::map<std::pair<Finding::Kind, std::optional<NodeRef>>, size_t> ofFile;
    for (size_t i = 0; i < findings_.size(); ++i)
      ofFile.try_emplace({findings_[i].kind, findings_[i].node}, i);
    for (const Tally& tally : tallies_) {
      std::optional<Finding> finding = conclude(tally);
      if (!finding) continue;
      const auto known = ofFile.find({finding->kind, finding->node});
      if (known == ofFile.end()) {
        findings_.push_back(std::move(*finding));
      } else if (finding->isFault() && !findings_[known->second].isFault()) {
        findings_[known->second] = std::move(*finding);
      }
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
  std::vector<ValuePaths> paths_;
  Trial trial_;
  std::vector<Finding> findings_;
  Coverage coverage_;
  /// In the order in which they first showed. Those about inputs are kept apart by input.
  std::vector<Tally> tallies_;
  std::map<std::tuple<Finding::Kind, std::optional<NodeRef>, TensorId>, size_t> tallyPlaces_;
  /// How many operators first ran before each.
  std::map<NodeRef, int64_t> positions_;
  std::optional<std::vector<Value>> firstInputs_;
  bool inputsVaried_ = false;
  /// The first record's outputs. One is emptied once another record gives something else.
  std::vector<Value> unchanged_;
};

}  // namespace

bool CheckResult::hasFault() const { return std::ranges::any_of(findings, &Finding::isFault); }

bool CheckResult::isAllClear() const {
  return findings.empty() && coverage.isComplete &&
         (coverage.inputs == Coverage::Inputs::Given || coverage.inputs == Coverage::Inputs::None);
}

int64_t operatorCount(const Model& model) {
  int64_t count = 0;
  for (const Graph& graph : model.graphs) count += std::ssize(graph.nodes);
  return count;
}

CheckResult checkModel(const ModelFacts& facts, const TrialSetup& setup,
                       std::optional<Target> target, const Device& device) {
  std::vector<Finding> ofFile = checkFile(facts, setup.stop, target, device);
  if (!facts.problems().empty())
    return {std::move(ofFile), {"the model is invalid, so it was not run"}};
  TrialSetup onTarget = setup;
  onTarget.options.followsMicro |= target == Target::Micro;
  return RecordsCheck(facts, onTarget, std::move(ofFile)).run();
}

}  // namespace cs
