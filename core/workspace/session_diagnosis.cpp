// The parts of a Session that are about its comparison, its check and its verdicts.

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/scoped_value.h"
#include "core/base/text.h"
#include "core/diagnose/check/model_check.h"
#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/compare/verification.h"
#include "core/ops/registry.h"
#include "core/run/trial_setup.h"
#include "core/workspace/inquiring.h"
#include "core/workspace/session.h"

namespace cs {
namespace {

using CheckPtr = std::shared_ptr<const CheckResult>;
using VerdictPtr = std::shared_ptr<const Verdict>;

// The work itself, which needs nothing but a state.

ComparisonPtr comparisonOf(const SessionState& state, TrialSetup setup) {
  Reference reference = *state.reference;
  reference.label = fileNameOf(reference.label);
  // A dump holds one run.
  if (!reference.model || state.comparesOneRecord) setup.record = state.inputs.record;
  const CompareRequest request{.label = state.path.empty() ? "the model" : fileNameOf(state.path),
                               .corrections = state.corrections,
                               .whatIf = state.whatIf,
                               .toleranceDb = state.toleranceDb};
  return std::make_shared<Comparison>(
      compare(state.facts()->sharedModel(), std::move(reference), setup, request));
}

CheckPtr checkOf(const ModelFacts& facts, std::optional<Target> target, const Device& device,
                 bool runs, const TrialSetup& setup) {
  return std::make_shared<CheckResult>(
      runs ? checkModel(facts, setup, target, device)
           : CheckResult{checkFile(facts, setup.stop, target, device), {}});
}

VerdictPtr verdictOf(const SessionState& state, int64_t version, const TrialSetup& setup) {
  const Version& after = state.versions[version];
  return std::make_shared<Verdict>(
      verify(state.versions[version - 1].facts->sharedModel(), after.facts->sharedModel(),
             *after.logs, setup, version <= state.version ? FittedTo::After : FittedTo::Before));
}

bool lacksKernel(const Version& version) {
  return std::ranges::any_of(version.facts->model().graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.nodes,
                               [](const Node& node) { return !operatorOf(node).canRun(); });
  });
}

/// An invalid model is not run, so it needs no inputs.
TrialSetup checkSetupOf(const SessionState& state, bool runs) {
  return runs && state.facts()->problems().empty() ? trialSetupOf(state) : TrialSetup();
}

/// Without inputs of the user's, a verdict rests on seeded ones.
TrialSetup verificationSetupOf(const SessionState& state) {
  return state.inputs.problem.empty()
             ? trialSetupOf(state)
             : TrialSetup{.signature = state.signature, .options = state.options};
}

}  // namespace

TrialSetup Session::trialSetup() const {
  require(!state_.versions.empty(), "no model is open");
  TrialSetup setup = trialSetupOf(state_);
  setup.stop = stop_;
  return setup;
}

void Session::tryWithHooks(TrialSetup setup, const std::function<void(const TrialSetup&)>& trial) {
  if (!hooks_) return trial(setup);
  requireOutsideHook();
  state();
  const ScopedValue trying(isInHookedTrial_, true);
  const std::stop_callback interruption(setup.stop, [this] {
    if (scripting_) scripting_->interrupt();
  });
  const bool isFile = !state_.hooksPath.empty();
  const std::shared_ptr<Hooks> hooks =
      isFile ? scripting_->loadHooks(state_.hooksPath, setup.stop) : hooks_;
  setup.hooks = hooks.get();
  trial(setup);
  // Colours stay those of the debugger's run.
  hooks->takePublished();
  if (isFile) hooks->endAnalysis();
}

void Session::forgetMatches() {
  forget(state_.comparison);
  forgetEvaluation(false);
  state_.reference = nullptr;
  state_.corrections.clear();
  state_.whatIf.reset();
  for (Version& version : state_.versions) {
    if (const auto& left = version.attachments)
      version.attachments =
          std::make_shared<Attachments>(Attachments{left->breakpoints, left->pinned});
  }
}

void Session::forgetComparison(bool asksAgain) {
  const bool hadOne = state_.comparison.result || state_.comparison.progress;
  forget(state_.comparison);
  if (!hadOne || !asksAgain) return;
  renew(state_.comparison.progress);
  asked_.comparison = true;
}

void Session::forgetCheck(bool keepsRun) {
  forget(state_.check);
  state_.checksRun &= keepsRun;
}

void Session::askForVerdict() {
  withdraw(state_.verification);
  if (state_.version == 0 || !state_.versions[state_.version].score.empty()) return;
  renew(state_.verification);
  asked_.verdict = true;
}

void Session::forgetRunAnswers(bool comparesAgain) {
  forgetComparison(comparesAgain);
  forgetEvaluation(comparesAgain);
  forget(state_.quantization);
  if (state_.checksRun) forgetCheck(false);
  askForVerdict();
}

// The comparison

void Session::setReference(ReferenceSource source) {
  requireOutsideHook();
  ReferencePtr reference = source.isEmpty() ? nullptr : readReference(source);
  forgetMatches();
  state_.referenceSource = std::move(source);
  state_.reference = std::move(reference);
  ++state_.revisions.reference;
}

ReferencePtr Session::readReference(const ReferenceSource& source) {
  if (!source.capturing) return source.read(state_.signature);
  require(scripting_ != nullptr, "Python is not available");
  require(state_.inputs.problem.empty(), "{}", state_.inputs.problem);
  const CaptureRequest request = captureRequestFor(source.path, *source.capturing, facts().model(),
                                                   state_.signature, state_.inputs.values);
  const auto reference = std::make_shared<Reference>(scripting_->capture(request));
  capturedInputs_ = state_.inputs.values;
  return reference;
}

bool Session::needsReading() const {
  return !state_.reference ||
         (state_.referenceSource.capturing &&
          !std::ranges::equal(capturedInputs_, state_.inputs.values, identical));
}

void Session::useReference(ReferencePtr reference) {
  const auto name = &ReferenceTensor::name;
  if (state_.reference &&
      !std::ranges::equal(state_.reference->tensors, reference->tensors, {}, name, name))
    forgetMatches();
  state_.reference = std::move(reference);
}

void Session::setCorrections(std::vector<Correction> corrections) {
  requireOutsideHook();
  const Graph& graph = facts().graph(state_.entry.graph);
  for (const auto [tensor, index] : corrections) {
    require(state_.reference != nullptr, "there is no reference to match tensors with");
    require(graph.hasTensor(tensor), "the model has no tensor {}", tensor);
    require(index >= Correction::kUnmatched && index < std::ssize(state_.reference->tensors),
            "the reference has no tensor {}", index);
  }
  state_.corrections = std::move(corrections);
  setWhatIf(std::nullopt);
}

void Session::setWhatIf(std::optional<NodeId> node) {
  requireOutsideHook();
  require(!node || (*node >= 0 && *node < std::ssize(facts().graph(state_.entry.graph).nodes)),
          "there is no operator {}", node.value_or(0));
  state_.whatIf = node;
  withdraw(state_.comparison.progress);
}

void Session::setTolerance(std::optional<double> db) {
  requireOutsideHook();
  if (db) requireTolerance(*db);
  if (std::exchange(state_.toleranceDb, db) != db) withdraw(state_.comparison.progress);
}

void Session::useComparison(ComparisonPtr comparison) {
  forget(state_.comparison);
  state_.comparison.result = std::move(comparison);
}

void Session::prepareComparison() {
  requireOutsideHook();
  require(!state_.versions.empty(), "no model is open");
  require(!state_.referenceSource.isEmpty(), "there is no reference to compare with");
  followInputFiles();
}

ComparisonPtr Session::compare() {
  prepareComparison();
  state_.comparesOneRecord = false;
  if (needsReading()) useReference(readReference(state_.referenceSource));
  ComparisonPtr comparison;
  tryWithHooks(trialSetup(),
               [&](const TrialSetup& setup) { comparison = comparisonOf(state_, setup); });
  useComparison(comparison);
  return comparison;
}

void Session::askForComparison() {
  prepareComparison();
  state_.comparison.failure.clear();
  renew(state_.comparison.progress);
  asked_.comparison = true;
}

void Session::askForComparison(ReferenceSource source) {
  requireOutsideHook();
  if (source != state_.referenceSource) forgetMatches();
  forget(state_.comparison);
  state_.whatIf.reset();
  state_.comparesOneRecord = false;
  state_.referenceSource = std::move(source);
  ++state_.revisions.reference;
  askForComparison();
  asked_.rereading = true;
}

void Session::askForComparisonOf(int64_t record) {
  selectRecord(record);
  forget(state_.comparison);
  state_.comparesOneRecord = true;
  askForComparison();
}

Inquiry Session::comparisonInquiry(bool rereads) {
  const Mailbox box{&state_.comparison.progress, [this](const std::optional<std::string>& message) {
                      if (message) state_.comparison.result = nullptr;
                      state_.comparison.failure = message.value_or("the comparison was cancelled.");
                    }};
  const ProgressPtr progress = state_.comparison.progress;
  if (rereads || needsReading()) {
    const bool runsPython = state_.referenceSource.capturing.has_value();
    return makeInquiry(
        runsPython ? "Running the reference" : "Reading the reference", runsPython, box,
        [this, runsPython, source = state_.referenceSource, signature = state_.signature] {
          return [this, reference = runsPython ? readReference(source) : source.read(signature)] {
            useReference(reference);
            renew(state_.comparison.progress);
            asked_.comparison = true;
          };
        });
  }
  const bool isHooked = hooks_ != nullptr;
  return makeInquiry("Comparing", isHooked, box, [this, isHooked, progress, state = state_] {
    ComparisonPtr comparison;
    const auto trial = [&](const TrialSetup& setup) { comparison = comparisonOf(state, setup); };
    const TrialSetup setup = watched(trialSetupOf(state), progress);
    isHooked ? tryWithHooks(setup, trial) : trial(setup);
    return [this, comparison] { useComparison(comparison); };
  });
}

// The check

void Session::setTarget(std::optional<Target> target) {
  if (std::exchange(state_.target, target) != target) forgetCheck(true);
}

void Session::setDevice(Device device) {
  if (std::exchange(state_.device, device) != device) forgetCheck(true);
}

CheckPtr Session::check(std::optional<Target> target, bool runs) {
  requireOutsideHook();
  const ModelFacts& checked = facts();
  if (runs) followInputFiles();
  TrialSetup own = checkSetupOf(state_, runs);
  own.stop = stop_;
  CheckPtr result;
  const auto trial = [&](const TrialSetup& setup) {
    result = checkOf(checked, target, state_.device, runs, setup);
  };
  runs ? tryWithHooks(own, trial) : trial(own);
  forget(state_.check);
  state_.target = target;
  state_.checksRun = runs;
  return state_.check.result = result;
}

void Session::askForCheck(bool runs) {
  require(!state_.versions.empty(), "no model is open");
  if (runs) followInputFiles();
  forget(state_.check);
  renew(state_.check.progress);
  state_.checksRun = runs;
  asked_.check = true;
}

Inquiry Session::checkInquiry() {
  const Mailbox box{&state_.check.progress, [this](const std::optional<std::string>& message) {
                      state_.check.failure = message.value_or("the check was cancelled.");
                    }};
  const bool isHooked = hooks_ && state_.checksRun;
  return makeInquiry("Checking", isHooked, box, [this, isHooked, state = state_] {
    CheckPtr result;
    const auto trial = [&](const TrialSetup& setup) {
      result = checkOf(*state.facts(), state.target, state.device, state.checksRun, setup);
    };
    const TrialSetup setup = watched(checkSetupOf(state, state.checksRun), state.check.progress);
    isHooked ? tryWithHooks(setup, trial) : trial(setup);
    return [this, result] { state_.check.result = result; };
  });
}

// Verdicts

VerdictPtr Session::verify(int64_t version) {
  requireOutsideHook();
  require(version > 0 && version < std::ssize(state_.versions), "there is no such edit to verify");
  followInputFiles();
  TrialSetup own = verificationSetupOf(state_);
  own.stop = stop_;
  VerdictPtr verdict;
  tryWithHooks(own, [&](const TrialSetup& setup) { verdict = verdictOf(state_, version, setup); });
  if (version == state_.version) withdraw(state_.verification);
  return state_.versions[version].verdict = verdict;
}

/// Nobody has asked for it in so many words, so it takes one record, and hooks only if it must.
Inquiry Session::verdictInquiry() {
  const Mailbox box{&state_.verification, [this](const std::optional<std::string>& message) {
                      if (!message) return;
                      state_.versions[state_.version].verdict = std::make_shared<Verdict>(
                          Verdict{.kind = Verdict::Kind::Unknown, .reason = *message});
                    }};
  const bool isHooked = hooks_ && (lacksKernel(state_.versions[state_.version - 1]) ||
                                   lacksKernel(state_.versions[state_.version]));
  return makeInquiry("Verifying", isHooked, box, [this, isHooked, state = state_] {
    VerdictPtr verdict;
    const auto trial = [&](const TrialSetup& setup) {
      verdict = verdictOf(state, state.version, setup);
    };
    TrialSetup setup = watched(verificationSetupOf(state), state.verification);
    setup.record = state.inputs.record;
    isHooked ? tryWithHooks(setup, trial) : trial(setup);
    return [this, verdict] { state_.versions[state_.version].verdict = verdict; };
  });
}

std::vector<Inquiry> Session::takeInquiries() {
  const Asked asked = std::exchange(asked_, {});
  std::vector<Inquiry> inquiries;
  if (asked.verdict && state_.verification) inquiries.push_back(verdictInquiry());
  if (asked.check && state_.check.progress) inquiries.push_back(checkInquiry());
  if (asked.evaluation && state_.evaluation.progress) inquiries.push_back(evaluationInquiry());
  if (asked.quantization && state_.quantization.progress)
    inquiries.push_back(quantizationInquiry(asked.quantization));
  if (asked.comparison && state_.comparison.progress)
    inquiries.push_back(comparisonInquiry(asked.rereading));
  return inquiries;
}

}  // namespace cs
