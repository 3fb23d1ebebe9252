// The parts of a Session that are about its model and inputs. session_run.cpp has the rest.

#include "core/workspace/session.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/format/model_file.h"
#include "core/inputs/inputs.h"
#include "core/passes/save_plan.h"
#include "core/run/debugger.h"
#include "core/workspace/correspondence.h"

namespace cs {
namespace {

InputState recordOf(const std::shared_ptr<const InputSet>& set, int64_t index) {
  InputRecord record = set->read(index);
  return {.request = set->request(),
          .recordCount = set->size(),
          .record = index,
          .values = std::move(record.values),
          .notices = std::move(record.notices),
          .recordName = std::move(record.name),
          .origins = std::move(record.origins),
          .set = set};
}

}  // namespace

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
  state_.versions = {{std::make_shared<ModelFacts>(std::move(model), stop_)}};
  state_.version = state_.savedVersion = 0;
  state_.path = path;
  state_.signature.clear();
  state_.inputs = {};
  state_.breakpoints.clear();
  state_.pinned.clear();
  selection_ = {};
  ++state_.revisions.file;
  changeModel(state_.facts());
}

void Session::reload() {
  requireOutsideHook();
  const FactsPtr previous = state_.facts();
  require(previous && !state_.path.empty(), "no file is open");
  const ModelPtr model = std::make_shared<Model>(loadModel(state_.path, stop_));
  state_.versions = {{std::make_shared<ModelFacts>(model, stop_)}};
  state_.version = state_.savedVersion = 0;
  changeModel(previous);
}

void Session::recover(ModelPtr model, const std::string& path) {
  open(std::move(model), path);
  state_.savedVersion = -1;
}

std::vector<std::string> Session::save(const std::string& path, const SaveOptions& options) {
  SavePlan plan = planSave(facts().model(), path, options);
  carryOut(plan);
  markSaved(state_.facts(), path);
  return std::move(plan.notices);
}

void Session::apply(PassResult result, std::string title, std::vector<std::string> flags) {
  requireOutsideHook();
  const FactsPtr previous = state_.facts();
  require(previous != nullptr, "no model is open");
  Version next{
      std::make_shared<ModelFacts>(std::make_shared<Model>(std::move(result.model)), stop_),
      std::move(title), std::move(flags),
      std::make_shared<std::vector<EditLog>>(std::move(result.logs))};
  if (state_.savedVersion > state_.version) state_.savedVersion = -1;
  state_.versions.resize(++state_.version);
  state_.versions.push_back(std::move(next));
  changeModel(previous);
}

void Session::goToVersion(int64_t version) {
  requireOutsideHook();
  require(version >= 0, "there is nothing to undo");
  require(version < std::ssize(state_.versions), "there is nothing to redo");
  const FactsPtr previous = state_.facts();
  state_.version = version;
  changeModel(previous);
}

void Session::followMarks(const FactsPtr& previous) {
  Correspondence correspondence(previous->model(), facts().model());
  Version& current = state_.versions[state_.version];
  const auto earlier = std::ranges::find(state_.versions, previous, &Version::facts);
  const bool canReturn = earlier != state_.versions.end();
  for (const Breakpoint& each :
       std::exchange(state_.breakpoints, std::exchange(current.parkedBreakpoints, {}))) {
    Breakpoint followed = each;
    if (each.node) followed.node = correspondence.follow(*each.node);
    if (each.node && !followed.node) {
      if (canReturn) earlier->parkedBreakpoints.push_back(each);
    } else if (std::ranges::count(state_.breakpoints, followed) == 0) {
      state_.breakpoints.push_back(followed);
    }
  }
  for (const TensorRef tensor :
       std::exchange(state_.pinned, std::exchange(current.parkedPins, {}))) {
    const std::optional<TensorRef> followed = correspondence.follow(tensor);
    if (followed && std::ranges::count(state_.pinned, *followed) == 0)
      state_.pinned.push_back(*followed);
    if (!followed && canReturn) earlier->parkedPins.push_back(tensor);
  }
  selection_ = correspondence.follow(selection_);
}

void Session::changeModel(const FactsPtr& previous) {
  stop();
  program_.reset();
  const Model& model = facts().model();
  followMarks(previous);
  state_.metrics.clear();
  changedMetrics_.clear();
  ++state_.revisions.metrics;

  if (std::ranges::count(model.signatures, state_.signature, &Signature::key) == 0)
    state_.signature.clear();
  InputState inputs = state_.inputs;
  try {
    state_.entry = {};
    state_.entry = entryPoint(model, state_.signature);
    if (inputs.recordCount == 0 && !inputs.values.empty()) return setInputValues(inputs.values);
    inputs = readInputs(inputs.request, inputs.record);
  } catch (const std::exception& error) {
    inputs = {.request = inputs.request, .problem = messageOf(error)};
  }
  useInputs(std::move(inputs));
}

void Session::setSignature(const std::string& key) {
  requireOutsideHook();
  entryPoint(facts().model(), key);
  state_.signature = key;
  state_.inputs = {};
  changeModel(state_.facts());
}

InputState Session::readInputs(InputRequest request, int64_t record) const {
  return recordOf(
      std::make_shared<InputSet>(facts().sharedModel(), state_.entry, std::move(request)), record);
}

void Session::useInputs(InputState inputs) {
  stop();
  state_.inputs = std::move(inputs);
  ++state_.revisions.inputs;
}

void Session::setInputs(InputRequest request, int64_t record) {
  useInputs(readInputs(std::move(request), record));
}

void Session::selectRecord(int64_t record) {
  require(state_.inputs.set != nullptr, "the inputs have no records");
  useInputs(recordOf(state_.inputs.set, record));
}

void Session::setInputValues(const std::vector<Value>& values) {
  const Graph& graph = facts().graph(state_.entry.graph);
  require(values.size() == state_.entry.inputs.size(), "the model takes {}, not {}",
          plural(std::ssize(state_.entry.inputs), "input"), values.size());
  InputState inputs;
  for (size_t i = 0; i < values.size(); ++i) {
    inputs.values.push_back(
        fitInput(values[i], graph.tensors[state_.entry.inputs[i].tensor], inputs.notices));
  }
  useInputs(std::move(inputs));
}

void Session::select(Selection selection, bool tellsListener) {
  selection_ = std::move(selection);
  if (tellsListener) listener_.selected(state_.facts(), selection_);
}

}  // namespace cs
