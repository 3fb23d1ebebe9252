// The parts of a Session that are about its evaluation.

#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/evaluate/evaluation.h"
#include "core/workspace/inquiring.h"
#include "core/workspace/session.h"

namespace cs {
namespace {

/// A dump has no answers to other records.
EvaluationPtr evaluationOf(const SessionState& state, const TrialSetup& setup,
                           EvaluationRequest request) {
  ReferencePtr reference = state.reference;
  if (!reference && !state.referenceSource.isEmpty())
    reference = state.referenceSource.read(state.signature);
  request.label = state.path.empty() ? "the model" : fileNameOf(state.path);
  request.form = state.resultForm;
  return std::make_shared<Evaluation>(
      evaluate(state.facts()->sharedModel(),
               reference && reference->model ? reference.get() : nullptr, setup, request));
}

}  // namespace

void Session::setResultForm(std::optional<ResultForm> form) {
  if (form) interpretOutputs(facts().model(), state_.entry.graph, {}, form);
  if (std::exchange(state_.resultForm, form) != form) forgetEvaluation(true);
}

void Session::setMetric(const std::string& path) {
  requireOutsideHook();
  require(path.empty() || scripting_, "Python is not available");
  if (!path.empty()) scripting_->loadMetric(path);
  state_.metricPath = path;
  forgetEvaluation(false);
}

void Session::forgetEvaluation(bool asksAgain) {
  const bool hadOne = state_.evaluation.result || state_.evaluation.progress;
  forget(state_.evaluation);
  if (!hadOne || !asksAgain || !state_.metricPath.empty()) return;
  renew(state_.evaluation.progress);
  asked_.evaluation = true;
}

void Session::splitBatchIntoRecords() {
  requireOutsideHook();
  require(!state_.versions.empty(), "no model is open");
  followInputFiles();
  InputRequest request = state_.inputs.request;
  if (!state_.inputs.set || state_.inputs.recordCount > 1 ||
      std::exchange(request.splitsBatch, true))
    return;
  InputState split = readInputs(std::move(request), 0);
  if (split.recordCount == 1) return;
  useInputs(std::move(split));
  forgetRunAnswers(false);
}

EvaluationPtr Session::evaluate(EvaluationRequest request) {
  splitBatchIntoRecords();
  if (!request.metric && !state_.metricPath.empty())
    request.metric = scripting_->loadMetric(state_.metricPath);
  EvaluationPtr evaluation;
  tryWithHooks(trialSetup(),
               [&](const TrialSetup& setup) { evaluation = evaluationOf(state_, setup, request); });
  ++state_.revisions.evaluation;
  forget(state_.evaluation);
  return state_.evaluation.result = evaluation;
}

void Session::askForEvaluation() {
  splitBatchIntoRecords();
  ++state_.revisions.evaluation;
  forget(state_.evaluation);
  renew(state_.evaluation.progress);
  asked_.evaluation = true;
}

Inquiry Session::evaluationInquiry() {
  const Mailbox box{&state_.evaluation.progress, [this](const std::optional<std::string>& message) {
                      state_.evaluation.failure = message.value_or("the evaluation was cancelled.");
                    }};
  const bool runsPython = hooks_ || !state_.metricPath.empty();
  return makeInquiry("Evaluating", runsPython, box, [this, runsPython, state = state_] {
    EvaluationRequest request;
    if (!state.metricPath.empty()) request.metric = scripting_->loadMetric(state.metricPath);
    EvaluationPtr evaluation;
    const auto trial = [&](const TrialSetup& setup) {
      evaluation = evaluationOf(state, setup, request);
    };
    const TrialSetup setup = watched(trialSetupOf(state), state.evaluation.progress);
    runsPython ? tryWithHooks(setup, trial) : trial(setup);
    return [this, evaluation] { state_.evaluation.result = evaluation; };
  });
}

}  // namespace cs
