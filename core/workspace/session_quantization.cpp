// The parts of a Session that are about quantizing.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/quantize/graph_editing.h"
#include "core/quantize/repair.h"
#include "core/quantize/report.h"
#include "core/workspace/inquiring.h"
#include "core/workspace/session.h"

namespace cs {
namespace {

QuantizedPtr quantizationOf(const SessionState& state, const TrialSetup& setup,
                            QuantizeRequest request) {
  Recipe& recipe = request.recipe;
  if (!recipe.target && !isOnlyInCircle(recipe.precision)) recipe.target = state.target;
  request.keepsStepModels = request.measuresSensitivity = true;
  const ModelPtr model = state.facts()->sharedModel();
  return std::make_shared<Quantized>(
      quantizeModel(model, samplesFor(model, setup, state.inputs.request), request));
}

std::shared_ptr<const Metric> sensitivityOf(const Quantized& quantized) {
  return quantized.sensitivity.empty() ? nullptr : std::make_shared<Metric>(quantized.sensitivity);
}

}  // namespace

QuantizedPtr Session::quantize(QuantizeRequest request) {
  splitBatchIntoRecords();
  QuantizedPtr quantized = quantizationOf(state_, trialSetup(), std::move(request));
  forget(state_.quantization);
  return state_.quantization.result = std::move(quantized);
}

void Session::askForQuantization(QuantizeRequest request) {
  splitBatchIntoRecords();
  forget(state_.quantization);
  renew(state_.quantization.progress);
  asked_.quantization = std::make_shared<QuantizeRequest>(std::move(request));
}

Inquiry Session::quantizationInquiry(std::shared_ptr<const QuantizeRequest> request) {
  const Mailbox box{&state_.quantization.progress,
                    [this](const std::optional<std::string>& message) {
                      state_.quantization.failure =
                          message.value_or("quantizing was cancelled, and nothing has changed.");
                    }};
  return makeInquiry(
      "Quantizing", false, box, [this, request = std::move(request), state = state_] {
        const QuantizedPtr quantized = quantizationOf(
            state, watched(trialSetupOf(state), state.quantization.progress), *request);
        return [this, quantized] { state_.quantization.result = quantized; };
      });
}

void Session::applyQuantization() {
  requireOutsideHook();
  const QuantizedPtr quantized = state_.quantization.result;
  require(quantized != nullptr, "there is no preview of a quantization to apply");
  std::vector<QuantizeStep> steps = quantized->steps;
  std::erase_if(steps, [](const QuantizeStep& step) { return !step.isKept; });
  if (steps.empty()) steps.push_back({"Quantize to " + nameOf(quantized->recipe.precision), {}});
  // The last is fitted on all records.
  steps.back().result = {quantized, &quantized->result};

  std::vector<Version> versions;
  for (const QuantizeStep* before = nullptr; const QuantizeStep& step : steps) {
    PassResult result = *step.result;
    if (before) result.logs = logsBetween(*before->result, result);
    versions.push_back(versionOf(std::move(result), step.title));
    versions.back().score =
        (before ? describe(before->standing) + " → " : "") + describe(step.standing);
    before = &step;
  }
  versions.back().sensitivity = sensitivityOf(*quantized);
  addVersions(std::move(versions));
}

QuantizedPtr Session::repair() {
  splitBatchIntoRecords();
  require(!state_.referenceSource.isEmpty(), "repairing needs the float model as the reference");
  const ReferencePtr reference =
      state_.reference ? state_.reference : state_.referenceSource.read(state_.signature);
  const auto repaired = std::make_shared<Quantized>(
      repairModel(facts().sharedModel(), *reference, trialSetup(), state_.target));
  Version version = versionOf(repaired->result, "Repair");
  version.score = describe(finalStanding(*repaired));
  for (const std::string& notice : repaired->result.notices)
    version.score += "; " + printable(notice);
  version.sensitivity = sensitivityOf(*repaired);
  addVersions({std::move(version)});
  return repaired;
}

}  // namespace cs
