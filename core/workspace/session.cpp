// The parts of a Session that are about its model. The other session_*.cpp files have the rest.

#include "core/workspace/session.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/format/model_file.h"
#include "core/passes/save_plan.h"
#include "core/run/debugger.h"
#include "core/workspace/following.h"
#include "core/workspace/inquiring.h"

namespace cs {
Session::Session(const ScriptingFactory& makeScripting, Listener listener)
    : listener_(std::move(listener)) {
  if (makeScripting) scripting_ = makeScripting(*this);
}

Session::Session() : Session({}, {}) {}
Session::~Session() = default;

const ModelFacts& Session::facts() const {
  require(!state_.versions.empty(), "no model is open");
  return *state_.versions[state_.version].facts;
}

void Session::open(const std::string& path) {
  open(std::make_shared<Model>(loadModel(path, stop_)), path);
}

void Session::open(ModelPtr model, const std::string& path) {
  requireOutsideHook();
  startHistory(std::move(model));
  useHooks(nullptr, {});
  state_.path = state_.originalPath = path;
  state_.signature.clear();
  state_.inputs = {};
  state_.breakpoints.clear();
  state_.pinned.clear();
  state_.resultForm.reset();
  state_.metricPath.clear();
  forgetMatches();
  forgetCheck(false);
  selection_ = {};
  ++state_.revisions.file;
  changeModel();
}

void Session::startHistory(ModelPtr model) {
  const FactsPtr facts = std::make_shared<ModelFacts>(std::move(model), stop_);
  stop();
  state_.versions = {{facts}};
  state_.version = state_.savedVersion = 0;
}

void Session::reload() {
  requireOutsideHook();
  const FactsPtr previous = state_.facts();
  require(previous && !state_.path.empty(), "no file is open");
  startHistory(std::make_shared<Model>(loadModel(state_.path, stop_)));
  state_.originalPath = state_.path;
  Correspondence byName(previous->model(), facts().model());
  state_.attachments() = follow(state_, state_.entry.graph, byName);
  selection_ = byName.follow(selection_);
  changeModel();
}

void Session::recover(ModelPtr model, const std::string& path) {
  open(std::move(model), path);
  state_.savedVersion = -1;
  state_.originalPath.clear();
}

std::vector<std::string> Session::save(const std::string& path, const SaveOptions& options) {
  SavePlan plan = planSave(facts().model(), path, options);
  carryOut(plan);
  markSaved(state_.facts(), path);
  if (const std::string remark = remarkOnOrigins(plan); !remark.empty())
    plan.notices.push_back(remark + "; origins=False leaves them out");
  if (const std::string remark = remarkOnReplacedWeights(state()); !remark.empty())
    plan.notices.push_back(remark + "; keep_replaced() puts them into it");
  return std::move(plan.notices);
}

void Session::apply(PassResult result, std::string title, std::vector<std::string> flags) {
  requireOutsideHook();
  require(!state_.versions.empty(), "no model is open");
  Version next = versionOf(std::move(result), std::move(title));
  next.flags = std::move(flags);
  addVersions({std::move(next)});
}

Version Session::versionOf(PassResult result, std::string title) const {
  return {.facts =
              std::make_shared<ModelFacts>(std::make_shared<Model>(std::move(result.model)), stop_),
          .title = std::move(title),
          .logs = std::make_shared<std::vector<EditLog>>(std::move(result.logs)),
          .fired = std::move(result.fired)};
}

void Session::addVersions(std::vector<Version> versions) {
  stop();
  if (state_.savedVersion > state_.version) state_.savedVersion = -1;
  state_.versions.resize(state_.version + 1);
  std::ranges::move(versions, std::back_inserter(state_.versions));
  goToVersion(std::ssize(state_.versions) - 1);
}

void Session::goToVersion(int64_t version) {
  requireOutsideHook();
  require(version >= 0, "there is nothing to undo");
  require(version < std::ssize(state_.versions), "there is nothing to redo");
  stop();
  while (state_.version != version)
    stepToVersion(state_.version + (state_.version < version ? 1 : -1));
  changeModel();
}

/// To the next version, or to the one before.
void Session::stepToVersion(int64_t version) {
  Correspondence there = correspondenceOf(state_.versions, state_.version, version);
  Correspondence back = correspondenceOf(state_.versions, version, state_.version);
  const auto left = std::make_shared<const Attachments>(state_.attachments());
  const auto earlier = std::exchange(state_.versions[version].attachments, nullptr);
  state_.attachments() = earlier ? followBack(*left, *earlier, state_.entry.graph, there, back)
                                 : follow(*left, state_.entry.graph, there);
  selection_ = there.follow(selection_);
  state_.versions[std::exchange(state_.version, version)].attachments = left;
}

void Session::changeModel() {
  stop();
  program_.reset();
  const Model& model = facts().model();
  state_.metrics.clear();
  changedMetrics_.clear();
  ++state_.revisions.metrics;

  if (std::ranges::count(model.signatures, state_.signature, &Signature::key) == 0)
    state_.signature.clear();
  const int32_t entryGraph = state_.entry.graph;
  InputState inputs = state_.inputs;
  try {
    state_.entry = {};
    state_.entry = entryPoint(model, state_.signature);
    inputs = !inputs.set && !inputs.values.empty() ? fitInputs(inputs.given)
                                                   : readInputs(inputs.request, inputs.record);
  } catch (const std::exception& error) {
    inputs = {.request = inputs.request, .problem = messageOf(error)};
  }
  useInputs(std::move(inputs));
  if (state_.entry.graph != entryGraph) forgetMatches();
  // With hooks, doing these again unasked would hold up the session.
  forgetComparison(!hooks_);
  forgetCheck(!hooks_);
  forgetEvaluation(!hooks_);
  forget(state_.quantization);
  askForVerdict();
}

void Session::setSignature(const std::string& key) {
  requireOutsideHook();
  entryPoint(facts().model(), key);
  state_.signature = key;
  state_.inputs = {};
  forgetMatches();
  changeModel();
}

void Session::select(Selection selection, bool tellsListener) {
  selection_ = std::move(selection);
  if (tellsListener) listener_.selected(state_.facts(), selection_);
}

}  // namespace cs
