#include "core/run/replay.h"

#include <algorithm>

#include "core/base/cancel.h"
#include "core/base/scoped_value.h"
#include "core/run/generation/generation.h"
#include "core/run/node_plan.h"

namespace cs {
namespace {

/// Unwinds a step that the observer wants to pause before.
struct PausedBefore {};

Interpreter started(Interpreter interpreter, int32_t graph, const std::vector<Value>& inputs,
                    Observer* observer) {
  interpreter.setObservers({observer});
  interpreter.start(graph, inputs);
  return interpreter;
}

Interpreter started(Program& program, GenerationPtr generation, Observer* observer) {
  Interpreter interpreter(program);
  interpreter.start(std::move(generation));
  interpreter.setObservers({observer});
  return interpreter;
}

bool isReadByStatefulOperator(const Graph& graph, TensorId tensor) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return std::ranges::count(node.inputs, tensor) > 0 && operatorOf(node).has(Trait::HasState);
  });
}

}  // namespace

Replay::Replay(Program& program, Interpreter interpreter, int32_t graph, std::vector<Value> inputs,
               int64_t budget)
    : program_(program),
      graph_(graph),
      inputs_(std::move(inputs)),
      now_{0, started(std::move(interpreter), graph, inputs_, this)},
      history_(now_.interpreter, budget) {
  arrive();
}

Replay::Replay(Program& program, GenerationPtr generation, int64_t budget)
    : program_(program),
      graph_(generation->turn().stage->entry.graph),
      now_{0, started(program, std::move(generation), this)},
      history_(now_.interpreter, budget) {
  arrive();
}

void Replay::setObserver(Observer* observer) {
  observer_ = observer;
  hasAnnouncedRun_ = false;
}

std::optional<Replay::Pause> Replay::step(const ResultWatcher& watcher) {
  const int64_t position = now_.position;
  const std::vector<Frame>& frames = now_.interpreter.frames();
  const auto loop = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& frame) {
    return frame.loopPart != LoopPart::None;
  });
  Step taken{now_.interpreter.current(),
             static_cast<int32_t>(loop == frames.rend() ? 0 : loop->iteration),
             static_cast<int32_t>(frames.size() - 1)};
  if (const GenerationPtr& generation = now_.interpreter.generation())
    taken.tokensEnd = static_cast<int32_t>(generation->turn().end);
  const ScopedValue stepping(watcher_, &watcher);
  pause_.reset();
  kernelStart_.reset();
  kernelSeconds_ = 0;
  try {
    now_.interpreter.step();
  } catch (const PausedBefore&) {
    return std::exchange(pause_, std::nullopt);
  } catch (...) {
    // A step that ends a subgraph or the run has several parts, and some may be done.
    const bool isPartlyDone = now_.interpreter.current() != taken.node;
    if (isFirstTaking()) history_.truncate(position);
    if (isPartlyDone) {
      for (restore(position); now_.position < position;) step();
    }
    throw;
  }
  if (isFirstTaking()) {
    taken.seconds = kernelSeconds_;
    timeline_.append(taken);
    if (now_.interpreter.ranThroughFloat(taken.node)) throughFloat_.insert(taken.node);
  }
  history_.offerCheckpoint(++now_.position, now_.interpreter);
  arrive();
  return std::exchange(pause_, std::nullopt);
}

void Replay::rewind(int64_t position) {
  if (position < now_.position || history_.checkpoint(position).position > now_.position)
    restore(position);
}

Value Replay::value(TensorRef tensor, const std::stop_token& stop) {
  if (const Replacement* supplied = findReplacement({now_.position + 1, tensor});
      supplied && supplied->standsIn)
    return supplied->value;
  if (Value live = now_.interpreter.peek(tensor)) return live;
  const std::optional<TensorVersion> version = history_.latest(tensor, now_.position);
  if (!version) return {};
  if (Value kept = history_.find(*version)) return kept;

  require(!isStepping(), "a value that history has dropped cannot be recomputed inside a hook");
  const History::Checkpoint here = now_;
  const auto comeBack = [&] {
    now_ = here;
    return std::exchange(wanted_, std::nullopt)->value;
  };
  wanted_ = Replacement{*version, {}};
  try {
    for (restore(std::max<int64_t>(version->position - 1, 0)); now_.position < version->position;) {
      throwIfCancelled(stop);
      step();
    }
  } catch (...) {
    comeBack();
    throw;
  }
  return comeBack();
}

Value Replay::keptValue(TensorRef tensor, int64_t position) const {
  const std::optional<TensorVersion> version = history_.latest(tensor, position);
  if (version) return history_.find(*version);
  const bool isConstant =
      program_.model().graphs[tensor.graph].tensors[tensor.tensor].data != nullptr;
  return isConstant ? program_.initialValue(tensor) : Value();
}

void Replay::replaceValue(TensorRef tensor, Value value) {
  userReplacements_.push_back(replacementOf(tensor, std::move(value)));
  forgetFrom(userReplacements_.back().version.position);
}

void Replay::undoReplacement() {
  require(!userReplacements_.empty(), "no value has been edited");
  const int64_t position = userReplacements_.back().version.position;
  userReplacements_.pop_back();
  forgetFrom(position);
}

std::vector<TensorRef> Replay::editedTensors() const {
  std::vector<TensorRef> tensors;
  for (const Replacement& edit : userReplacements_) {
    // Another edit may have changed the control flow, so that the run passed this one by.
    const auto [position, tensor] = edit.version;
    const bool wasMissed = position <= now_.position &&
                           program_.schedule(tensor.graph).isComputed[tensor.tensor] &&
                           history_.latest(tensor, position) != edit.version;
    if (!wasMissed) tensors.push_back(tensor);
  }
  return tensors;
}

Replay::Replacement Replay::replacementOf(TensorRef tensor, Value value) const {
  const Graph& graph = program_.model().graphs[tensor.graph];
  const Tensor& declared = graph.tensors[tensor.tensor];
  const NodeRef next = now_.interpreter.current();
  const std::optional<TensorVersion> latest = history_.latest(tensor, now_.position);
  if (program_.schedule(tensor.graph).isComputed[tensor.tensor]) {
    const bool isNext = next.graph == tensor.graph && next.node != kNoNode &&
                        std::ranges::count(graph.nodes[next.node].outputs, tensor.tensor) > 0;
    if (isNext && (!latest || !operatorOf(graph.nodes[next.node]).canRun()))
      return {{now_.position + 1, tensor}, std::move(value), true};
    require(latest.has_value(), "{} has not been computed yet", tensorLabel(graph, tensor.tensor));
    const Replacement* earlier = findReplacement(*latest);
    return {*latest, std::move(value), earlier && earlier->standsIn};
  }
  if (declared.isVariable || (latest && isReadByStatefulOperator(graph, tensor.tensor)))
    return {{now_.position, tensor}, std::move(value)};
  require(latest || declared.data, "{} has no value yet", tensorLabel(graph, tensor.tensor));
  return {latest.value_or(TensorVersion{0, tensor}), std::move(value)};
}

void Replay::forgetFrom(int64_t position) {
  // An edit that is made on arriving leaves the step before it as it was.
  const int64_t kept = std::max<int64_t>(position - 1, 0);
  history_.truncate(kept);
  timeline_.truncate(position);
  observerReplacements_.erase(observerReplacements_.lower_bound({position + 1, {}}),
                              observerReplacements_.end());
  if (position <= now_.position) restore(kept);
}

void Replay::restore(int64_t position) {
  now_ = history_.checkpoint(position);
  arrive();
}

void Replay::arrive() {
  for (const Replacement& edit : userReplacements_) {
    const auto [position, tensor] = edit.version;
    if (position == now_.position && !program_.schedule(tensor.graph).isComputed[tensor.tensor])
      now_.interpreter.assign(tensor, edit.value);
  }
  const Frame& frame = now_.interpreter.frames().back();
  if (frame.position != 0) return;
  for (const TensorId input : program_.model().graphs[frame.graph].inputs) {
    const TensorVersion version{now_.position, {frame.graph, input}};
    history_.store(version, frame.values[input]);
    if (wanted_ && wanted_->version == version) wanted_->value = frame.values[input];
  }
}

TensorVersion Replay::resultOf(NodeRef node, size_t output) const {
  return {now_.position + 1,
          {node.graph, program_.model().graphs[node.graph].nodes[node.node].output(output)}};
}

const Replay::Replacement* Replay::findReplacement(TensorVersion version) const {
  for (auto edit = userReplacements_.rbegin(); edit != userReplacements_.rend(); ++edit) {
    if (edit->version == version) return &*edit;
  }
  const auto edit = observerReplacements_.find(version);
  return edit == observerReplacements_.end() ? nullptr : &edit->second;
}

std::vector<Value> Replay::knownOutputs(NodeRef ref) const {
  const Node& node = program_.model().graphs[ref.graph].nodes[ref.node];
  const bool mustRun = program_.planOf(ref).entry.hasEffects() || isFirstTaking();
  std::vector<Value> outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Replacement* edit = findReplacement(resultOf(ref, i));
    if (edit && edit->standsIn) {
      outputs.push_back(edit->value);
    } else if (node.outputs[i] == kNoTensor) {
      outputs.emplace_back();
    } else if (mustRun || !outputs.emplace_back(history_.find(resultOf(ref, i)))) {
      return {};
    }
  }
  if (std::ranges::none_of(outputs, &Value::operator bool)) return {};
  return outputs;
}

void Replay::keepObserversOutputs(NodeRef node, std::span<const Value> outputs, bool standsIn) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    Replacement& edit = observerReplacements_[resultOf(node, i)];
    edit = {resultOf(node, i), outputs[i], standsIn || edit.standsIn};
  }
}

void Replay::observeBefore(const OperatorEvent& event) {
  // What an earlier attempt at this step left is void.
  observerReplacements_.erase(observerReplacements_.lower_bound({now_.position + 1, {}}),
                              observerReplacements_.end());
  if (!hasAnnouncedRun_) {
    const Generation* generation = event.generation;
    observer_->runStarted(event.model, generation ? generation->turn().stage->entry.graph : graph_,
                          generation ? generation->inputs() : inputs_);
  }
  hasAnnouncedRun_ = true;
  observer_->beforeOperator(event);
  keepObserversOutputs(event.node, event.intervention.outputs, true);
  if (!event.intervention.pause) return;
  pause_ = {event.node, *event.intervention.pause};
  announcedStep_ = now_.position;
  throw PausedBefore();
}

void Replay::beforeOperator(const OperatorEvent& event) {
  if (observer_ && isFirstTaking() && std::exchange(announcedStep_, -1) != now_.position)
    observeBefore(event);
  if (std::vector<Value> known = knownOutputs(event.node); !known.empty())
    event.intervention.outputs = std::move(known);
  if (!isFirstTaking() || !event.intervention.outputs.empty() ||
      program_.planOf(event.node).entry.has(Trait::CallsSubgraphs))
    return;
  // Before the clock starts, since packing weights is no part of running.
  program_.prepared(program_.planOf(event.node), {event.inputs.begin(), event.inputs.end()});
  kernelStart_ = std::chrono::steady_clock::now();
}

void Replay::afterOperator(const OperatorEvent& event) {
  if (const auto start = std::exchange(kernelStart_, std::nullopt))
    kernelSeconds_ =
        std::chrono::duration<float>(std::chrono::steady_clock::now() - *start).count();
  if (observer_ && isFirstTaking()) {
    observer_->afterOperator(event);
    keepObserversOutputs(event.node, event.intervention.outputs, false);
    if (event.intervention.pause) pause_ = {event.node, *event.intervention.pause};
  }
  std::vector<Value>& outputs = event.intervention.outputs;
  outputs.assign(event.outputs.begin(), event.outputs.end());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorVersion version = resultOf(event.node, i);
    if (version.tensor.tensor == kNoTensor) continue;
    if (const Replacement* edit = findReplacement(version)) outputs[i] = edit->value;
    history_.store(version, outputs[i]);
    if (wanted_ && wanted_->version == version) wanted_->value = outputs[i];
  }
  Intervention ignored;
  if (*watcher_)
    (*watcher_)({event.model, event.node, event.inputs, outputs, ignored, event.sharedModel,
                 event.generation});
}

void Replay::runFinished(const Model& model, int32_t graph, std::span<const Value> outputs) {
  if (!observer_ || !isFirstTaking()) return;
  observer_->runFinished(model, graph, outputs);
  if (now_.interpreter.generation()) hasAnnouncedRun_ = false;
}

}  // namespace cs
