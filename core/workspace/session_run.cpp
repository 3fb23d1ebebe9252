// The parts of a Session that are about its run and scripts.

#include <algorithm>

#include "core/base/text.h"
#include "core/inputs/inputs.h"
#include "core/ops/decoded_weights.h"
#include "core/passes/surgery.h"
#include "core/run/debugger.h"
#include "core/run/generation/attention_maps.h"
#include "core/run/generation/generating.h"
#include "core/run/runner.h"
#include "core/workspace/session.h"

namespace cs {
namespace {

Value decoded(Program& program, NodeRef decoder, const Value& stored) {
  const std::vector<Value> inputs{stored};
  const PreparedNode& prepared = program.prepared(program.planOf(decoder), inputs);
  Resources none;
  Call call(inputs, prepared.outputTypes, none);
  prepared.run(call);
  return call.output();
}

}  // namespace

const SessionState& Session::state() {
  if (std::exchange(shownRunRevision_, state_.revisions.run) != state_.revisions.run)
    state_.run = debugger_ ? debugger_->status() : RunStatus();
  if (hooks_) {
    for (const Published& published : hooks_->takePublished()) publish(published);
  }
  for (auto& [name, metric] : std::exchange(changedMetrics_, {})) {
    if (const auto& earlier = state_.metrics[name]) metric.insert(earlier->begin(), earlier->end());
    state_.metrics[name] = std::make_shared<Metric>(std::move(metric));
    ++state_.revisions.metrics;
  }
  return state_;
}

void Session::requireOutsideHook() const {
  require(!isInHookedTrial_ && (!debugger_ || !debugger_->replay().isStepping()),
          "the run and the model cannot be changed from inside a hook");
}

Program& Session::program() {
  if (program_) return *program_;
  waypoint_ = {};
  return *(program_ = std::make_unique<Program>(facts().sharedModel(), state_.options));
}

Interpreter Session::stateBeforeRecord() {
  Interpreter state(program());
  const InputState& inputs = state_.inputs;
  if (!inputs.set || !inputs.set->isSequence()) return state;
  const bool isOnTheWay = waypoint_.records == inputs.set && waypoint_.record <= inputs.record;
  if (isOnTheWay) state = *waypoint_.state;
  runForState(state, facts().model(), state_.entry.graph, *inputs.set,
              isOnTheWay ? waypoint_.record : 0, inputs.record, hooks_.get(), stop_);
  waypoint_ = {inputs.set, inputs.record, std::make_unique<Interpreter>(state)};
  return state;
}

void Session::setOptions(const RunOptions& options) {
  if (options == state_.options) return;
  stop();
  program_.reset();
  RunOptions sameResults = std::exchange(state_.options, options);
  sameResults.threads = options.threads;
  sameResults.stepLimit = options.stepLimit;
  if (sameResults != options) forgetRunAnswers(true);
}

void Session::restart(bool keepsState, const std::function<void()>& setNext) {
  requireOutsideHook();
  if (!keepsState && mayInputFilesHaveChanged()) followInputFiles();
  Interpreter interpreter = keepsState ? Interpreter(program()) : stateBeforeRecord();
  if (keepsState) {
    require(debugger_ && debugger_->replay().interpreter().isFinished(),
            "the state can be kept only from a run that has finished");
    interpreter = debugger_->replay().interpreter();
    const int64_t count = state_.inputs.recordCount;
    if (setNext) {
      setNext();
    } else if (count > 1) {
      selectRecord((state_.inputs.record + 1) % count);
    }
  }
  require(state_.inputs.problem.empty(), "{}", state_.inputs.problem);
  const Prompt* prompt = state_.prompt();
  require(!prompt || !keepsState, "a generation always begins with empty caches");
  const GenerationPtr generation = prompt ? prompt->start() : nullptr;
  renewHooks();
  dropRun();
  debugger_ =
      generation ? std::make_unique<Debugger>(program(), generation, state_.historyBudget)
                 : std::make_unique<Debugger>(program(), std::move(interpreter), state_.entry.graph,
                                              state_.inputs.values, state_.historyBudget);
  debugger_->replay().setObserver(hooks_.get());
  ++state_.revisions.run;
  armBreakpoints(state_.breakpoints);
}

void Session::resume(const Goal& goal) {
  requireOutsideHook();
  const bool isOver = debugger_ && debugger_->replay().interpreter().isFinished();
  const bool startsOver = goal.kind == Goal::Kind::End || goal.kind == Goal::Kind::Operator;
  if (!debugger_ || (isOver && startsOver)) restart();
  debugger_->resume(goal);
  ++state_.revisions.run;
}

bool Session::isRunning() const { return debugger_ && debugger_->isRunning(); }

void Session::advance(std::chrono::milliseconds slice) {
  requireOutsideHook();
  if (!isRunning()) return;
  if (hooksUse_ == HooksUse::Fresh) hooksUse_ = HooksUse::Used;
  const auto deadline = std::chrono::steady_clock::now() + slice;
  do {
    ++state_.revisions.run;
    if (stop_.stop_requested()) return debugger_->pause();
    debugger_->advance();
  } while (isRunning() && std::chrono::steady_clock::now() < deadline);
  ++state_.revisions.run;
  if (debugger_->replay().interpreter().isFinished()) endHooks();
}

void Session::pause() {
  requireOutsideHook();
  if (!isRunning()) return;
  debugger_->pause();
  ++state_.revisions.run;
}

void Session::stop() {
  requireOutsideHook();
  dropRun();
}

void Session::dropRun() {
  if (const std::string remark = debugger_ ? remarkOnReplacedWeights(state()) : ""; !remark.empty())
    listener_.printed(fmt::format("note: {}, and have ended with it\n", printable(remark)), false);
  debugger_.reset();
  ++state_.revisions.run;
}

void Session::setHistoryBudget(int64_t bytes) {
  state_.historyBudget = bytes;
  if (debugger_) debugger_->replay().setBudget(bytes);
  ++state_.revisions.run;
}

void Session::armBreakpoints(const std::vector<Breakpoint>& breakpoints) {
  std::vector<ArmedBreakpoint> armed;
  for (const Breakpoint& each : breakpoints) {
    const bool needsPython = each.isEnabled && each.condition == Breakpoint::Condition::Python;
    require(!needsPython || scripting_, "Python is not available");
    armed.emplace_back(each,
                       needsPython ? scripting_->compileCondition(each.expression) : Predicate());
  }
  if (debugger_) debugger_->setBreakpoints(std::move(armed));
}

void Session::setBreakpoints(std::vector<Breakpoint> breakpoints) {
  requireOutsideHook();
  for (const Breakpoint& each : breakpoints) {
    if (!each.node) continue;
    const auto [graph, node] = *each.node;
    require(facts().model().hasGraph(graph) && node >= 0 &&
                node < std::ssize(facts().graph(graph).nodes),
            "subgraph {} has no operator {}", graph, node);
  }
  armBreakpoints(breakpoints);
  state_.breakpoints = std::move(breakpoints);
}

void Session::toggleBreakpoint(NodeRef node) {
  std::vector<Breakpoint> breakpoints = state_.breakpoints;
  if (std::erase_if(breakpoints, [&](const Breakpoint& each) { return each.node == node; }) == 0)
    breakpoints.push_back({.node = node});
  setBreakpoints(std::move(breakpoints));
}

Value Session::value(TensorRef tensor) {
  const Model& model = facts().model();
  require(model.hasGraph(tensor.graph) && model.graphs[tensor.graph].hasTensor(tensor.tensor),
          "subgraph {} has no tensor {}", tensor.graph, tensor.tensor);
  if (Value known = debugger_ ? debugger_->replay().value(tensor, stop_) : Value()) return known;
  const Topology& topology = facts().topology(tensor.graph);
  if (storedWeightsOf(facts().graph(tensor.graph), topology, tensor.tensor) != kNoTensor) {
    const NodeRef decoder{tensor.graph, topology.producer(tensor.tensor)};
    if (!facts().types(tensor.graph).facts(decoder.node).problem.empty()) return {};
    return decoded(program(), decoder, value({tensor.graph, facts().node(decoder).input(0)}));
  }
  if (debugger_) return {};
  for (size_t i = 0; i < state_.inputs.values.size(); ++i) {
    if (tensor == TensorRef{state_.entry.graph, state_.entry.inputs[i].tensor})
      return state_.inputs.values[i];
  }
  const Tensor& declared = model.graphs[tensor.graph].tensors[tensor.tensor];
  return declared.data || declared.isVariable ? program().initialValue(tensor) : Value();
}

Value Session::attentionMap(int64_t layer) const {
  return debugger_ ? cs::attentionMap(debugger_->replay(), layer) : Value();
}

void Session::replaceValue(TensorRef tensor, const Value& data) {
  requireOutsideHook();
  const Value old = value(tensor);
  const Tensor& declared = facts().graph(tensor.graph).tensors[tensor.tensor];
  std::vector<std::string> notices;
  const Value fitted = fitInput(
      data, old ? Tensor{.name = declared.name, .type = old.type(), .hasRank = true} : declared,
      notices);
  if (!debugger_) restart();
  if (hooksUse_ == HooksUse::Ended) renewHooks();
  debugger_->replaceValue(tensor, fitted);
  ++state_.revisions.run;
}

void Session::undoReplacement() {
  requireOutsideHook();
  require(debugger_ != nullptr, "no value has been edited");
  if (hooksUse_ == HooksUse::Ended) renewHooks();
  debugger_->undoReplacement();
  ++state_.revisions.run;
}

std::vector<std::string> Session::keepReplacedWeights() {
  requireOutsideHook();
  const std::vector<TensorRef> weights = replacedWeights(state());
  require(!weights.empty(), "no weights have been edited in this run");
  PassResult result{.model = facts().model(), .logs = unchangedLogs(facts().model())};
  for (int32_t graph = 0; result.model.hasGraph(graph); ++graph) {
    if (std::ranges::count(weights, graph, &TensorRef::graph) == 0) continue;
    Surgery surgery(result.model, graph);
    for (const TensorRef each : weights) {
      if (each.graph == graph) surgery.setWeights(each.tensor, value(each));
    }
    result = chained(result, std::move(surgery).finish());
  }
  std::vector<std::string> notices = result.notices;
  const std::string name = tensorLabel(facts().graph(weights[0].graph), weights[0].tensor);
  Version next =
      versionOf(std::move(result), weights.size() == 1 ? "Weights of " + name : "Edited weights");
  debugger_.reset();
  addVersions({std::move(next)});
  return notices;
}

void Session::loadRules(const std::string& path) {
  requireOutsideHook();
  require(path.empty() || scripting_, "Python is not available");
  state_.rulesPath = path;
  state_.rules = nullptr;
  state_.rulesProblem.clear();
  try {
    if (!path.empty()) state_.rules = scripting_->loadRules(path);
  } catch (const Error& error) {
    state_.rulesProblem = error.what();
    throw;
  }
}

void Session::attachHooks(const std::string& path) {
  requireOutsideHook();
  require(path.empty() || scripting_, "Python is not available");
  useHooks(path.empty() ? nullptr : scripting_->loadHooks(path, stop_), path);
}

void Session::setHooks(std::shared_ptr<Hooks> hooks) {
  requireOutsideHook();
  useHooks(std::move(hooks), {});
}

void Session::useHooks(std::shared_ptr<Hooks> hooks, std::string path) {
  state();
  if (debugger_) debugger_->replay().setObserver(hooks.get());
  const bool areOthers = path != state_.hooksPath || (path.empty() && hooks != hooks_);
  if (areOthers) forgetRunAnswers(false);
  hooks_ = std::move(hooks);
  state_.hooksPath = std::move(path);
  hooksUse_ = HooksUse::Fresh;
}

void Session::renewHooks() {
  if (!state_.hooksPath.empty() && hooksUse_ != HooksUse::Fresh) attachHooks(state_.hooksPath);
}

void Session::endHooks() {
  if (!state_.hooksPath.empty() && std::exchange(hooksUse_, HooksUse::Ended) != HooksUse::Ended)
    hooks_->endAnalysis();
}

void Session::publish(const Published& published) {
  changedMetrics_[published.name][published.node] = published.number;
}

}  // namespace cs
