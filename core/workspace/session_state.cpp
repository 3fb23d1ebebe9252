#include "core/workspace/session_state.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/file_names.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/diagnose/match/reference.h"
#include "core/run/trial_setup.h"

namespace cs {

ReferencePtr ReferenceSource::read(const std::string& signature) const {
  if (model) return std::make_shared<Reference>(referenceTo(model, path, signature));
  if (log) return std::make_shared<Reference>(referenceInLog(*log, path));
  if (tensors) return tensors;
  require(!capturing && !isFrameworkModel(path),
          "{}: loading it can run code, so it is read only when you choose it to compare with",
          path);
  return std::make_shared<Reference>(openReference(path, signature));
}

std::vector<TensorRef> replacedWeights(const SessionState& state) {
  std::vector<TensorRef> weights = state.run.edited;
  std::erase_if(weights, [&](TensorRef tensor) { return !state.facts()->isConstant(tensor); });
  sortUnique(weights);
  return weights;
}

std::string remarkOnReplacedWeights(const SessionState& state) {
  std::vector<std::string> names;
  for (const auto [graph, tensor] : replacedWeights(state))
    names.push_back('\'' + tensorLabel(state.facts()->graph(graph), tensor) + '\'');
  if (names.empty()) return {};
  return fmt::format("the values that were edited in {} are the run's only, and not the model's",
                     join(names));
}

TrialSetup trialSetupOf(const SessionState& state) {
  const InputState& inputs = state.inputs;
  require(inputs.problem.empty(), "{}", inputs.problem);
  return {.records = inputs.set ? inputs.set : singleRecord(inputs.values, inputs.given),
          .signature = state.signature,
          .options = state.options};
}

void SessionState::markSaved(const FactsPtr& saved, const std::string& file) {
  const auto found = std::ranges::find(versions, saved, &Version::facts);
  if (found == versions.end()) return;
  path = file;
  savedVersion = found - versions.begin();
  if (savedVersion == 0) {
    originalPath = file;
  } else if (isSameFile(originalPath, file)) {
    originalPath.clear();
  }
}

std::optional<Selection> selectionAtStop(const SessionState& state) {
  const RunStatus& run = state.run;
  if (run.phase == RunStatus::Phase::Idle) return std::nullopt;
  const ModelFacts& facts = *state.facts();
  const NodeRef node = run.stop.node.node == kNoNode ? run.current() : run.stop.node;
  if (node.node == kNoNode) return std::nullopt;
  const NodeRef next = run.current();
  const bool hasChangedGraph = next.node != kNoNode && next.graph != node.graph;
  const bool showsNext = node == next || (hasChangedGraph && run.stop.reason == Stop::Reason::Goal);
  if (!showsNext) return Selection::of(node);
  Selection selection = Selection::of(next);
  for (const TensorId input : facts.node(next).inputs) {
    if (facts.graph(next.graph).hasTensor(input) && !facts.isConstant({next.graph, input})) {
      selection.tensor = input;
      break;
    }
  }
  return selection;
}

}  // namespace cs
