#include "core/run/interpreter.h"

#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/run/generation/generation.h"
#include "core/run/node_plan.h"

namespace cs {
namespace {

bool holds(const Value& condition) {
  if (condition.dtype() != DType::Bool || condition.count() != 1)
    fail("the condition is {} where one bool is needed", formatType(condition.type()));
  return isTrue(condition.as<Boolean>()[0]);
}

}  // namespace

void Interpreter::start(int32_t graph, const std::vector<Value>& inputs) {
  enter(graph, inputs);
  assignedConstants_.clear();
  generation_.reset();
}

void Interpreter::start(GenerationPtr generation) {
  start(generation->turn().stage->entry.graph, generation->inputs());
  generation_ = std::move(generation);
}

void Interpreter::enter(int32_t graph, const std::vector<Value>& inputs) {
  Frame frame = makeFrame(graph, inputs);
  for (Observer* observer : observers_) observer->runStarted(program_->model(), graph, inputs);
  frames_.clear();
  frames_.push_back(std::move(frame));
  outputs_.clear();
  stepCount_ = 0;
  isFinished_ = false;
}

void Interpreter::step() {
  const NodeRef node = current();
  if (node.node != kNoNode) blaming(program_->model(), node, [&] { execute(node); });
  while (frames_.size() > 1 && current().node == kNoNode) {
    blaming(program_->model(), nodeOf(frames_[frames_.size() - 2]), [&] { leaveSubgraph(); });
  }
  if (current().node == kNoNode) finish();
}

std::vector<Value> Interpreter::run(int32_t graph, const std::vector<Value>& inputs) {
  start(graph, inputs);
  while (!isFinished_) step();
  return outputs_;
}

Value Interpreter::read(const Frame& frame, TensorId id, bool mayBeUnset) {
  if (id == kNoTensor) return {};
  const Graph& graph = graphOf(frame);
  require(graph.hasTensor(id), "tensor {} does not exist", id);
  if (frame.values[id]) return frame.values[id];
  const Tensor& tensor = graph.tensors[id];
  if (const Value* stored = storedValue({frame.graph, id})) return *stored;
  if (!tensor.data && !tensor.isVariable && !mayBeUnset &&
      std::ranges::count(tensor.type.shape, 0) == 0) {
    fail("{} has no data, and no operator computes it", tensorLabel(graph, id));
  }
  return program_->initialValue({frame.graph, id});
}

std::vector<Value> Interpreter::read(const Frame& frame, const std::vector<TensorId>& ids) {
  std::vector<Value> values;
  values.reserve(ids.size());
  for (const TensorId id : ids) values.push_back(read(frame, id, false));
  return values;
}

std::vector<Value> Interpreter::borrowOperands(NodePlan& plan) {
  const Frame& frame = frames_.back();
  std::vector<Value> operands = std::move(plan.spareOperands);
  if (!assignedConstants_.empty()) operands.clear();
  operands.resize(plan.inputs.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto [id, stays] = plan.inputs[i];
    if (id == kNoTensor) continue;
    if (frame.values[id]) {
      operands[i] = frame.values[id];
    } else if (!operands[i]) {
      operands[i] = read(frame, id, plan.entry.mayLackData(i));
    }
  }
  return operands;
}

void Interpreter::returnOperands(NodePlan& plan, std::vector<Value>& operands) const {
  if (!assignedConstants_.empty()) return;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!plan.inputs[i].stays || frames_.back().values[plan.inputs[i].id]) operands[i] = {};
  }
  plan.spareOperands = std::move(operands);
}

Frame Interpreter::makeFrame(int64_t graph, std::span<const Value> arguments) {
  Frame frame{.graph = static_cast<int32_t>(graph)};
  const Graph& callee = graphOf(frame);
  frame.schedule = &program_->schedule(frame.graph);
  if (arguments.size() != callee.inputs.size())
    fail("the graph takes {}, not {}", plural(std::ssize(callee.inputs), "input"),
         arguments.size());
  for (const std::vector<TensorId>* ends : {&callee.inputs, &callee.outputs}) {
    for (const TensorId id : *ends)
      require(callee.hasTensor(id), "the graph lists tensor {}, which does not exist", id);
  }
  frame.values.resize(callee.tensors.size());
  for (size_t i = 0; i < arguments.size(); ++i) frame.values[callee.inputs[i]] = arguments[i];
  return frame;
}

void Interpreter::execute(NodeRef node) {
  NodePlan& plan = program_->planOf(node);
  std::vector<Value> inputs = borrowOperands(plan);
  countStep();
  if (std::vector<Value> supplied = notifyBefore(node, inputs); !supplied.empty()) {
    const std::vector<TensorId>& outputs = currentNode(frames_.back()).outputs;
    const auto isGiven = [](TensorId id, const Value& value) { return id == kNoTensor || value; };
    require(std::ranges::equal(outputs, supplied, isGiven),
            "whatever stands in for its kernel must give {}",
            plural(std::ssize(outputs), "output"));
    notifyAfter(node, inputs, supplied);
    complete(supplied);
  } else if (plan.entry.has(Trait::CallsSubgraphs)) {
    enterSubgraph(node, inputs);
  } else {
    runKernel(plan, inputs);
  }
}

// For small operators, the calls in here would take as long as the kernel.
[[gnu::flatten]] void Interpreter::runKernel(NodePlan& plan, std::vector<Value>& inputs) {
  Frame& frame = frames_.back();
  const PreparedNode& prepared = program_->prepared(plan, inputs);
  // A step that an observer fails can be taken again: a change to a resource can be repeated, and
  // random numbers and memories move on only once the step is complete.
  Call call(inputs, prepared.outputTypes, state_.resources, program_->options(),
            std::move(plan.spareOutputs));
  prepared.run(call);
  if (prepared.kernel.isThroughFloat) throughFloat_.insert(plan.node);
  std::vector<Value> outputs = call.takeOutputs();
  notifyAfter(plan.node, inputs, outputs);

  for (const auto& [index, value] : call.updates()) {
    const TensorId id = currentNode(frame).inputs[index];
    const bool lasts = graphOf(frame).tensors[id].isVariable && !frame.values[id];
    (lasts ? state_.variables[{frame.graph, id}] : frame.values[id]) = value;
    plan.writesOperand |= !lasts;
  }
  moveOn(state_.resources, call);
  returnOperands(plan, inputs);
  complete(outputs);
  plan.spareOutputs = std::move(outputs);
}

void Interpreter::enterSubgraph(NodeRef node, const std::vector<Value>& inputs) {
  program_->checkCalls(node, inputs);
  const Node& caller = currentNode(frames_.back());
  const std::vector<SubgraphCall> calls = subgraphsOf(caller);
  // TFLite prepares a subgraph anew for each execution of its caller, which seeds it again.
  auto& drawn = state_.resources.randomBlocksDrawn;
  for (const SubgraphCall& call : calls)
    std::erase_if(drawn, [&](const auto& stream) { return stream.first.graph == call.graph; });
  if (caller.code == Op::If) {
    push(calls[holds(inputs[0]) ? 0 : 1], std::span(inputs).subspan(1));
  } else if (caller.code == Op::CallOnce && state_.initialized.contains(calls[0].graph)) {
    std::vector<Value> none;
    notifyAfter(node, inputs, none);
    complete(none);
  } else {
    push(calls[0], inputs);
    if (caller.code == Op::While) frames_.back().loopPart = LoopPart::Condition;
  }
}

void Interpreter::push(const SubgraphCall& call, std::span<const Value> arguments) {
  require(std::ssize(frames_) <= limits::kSubgraphNesting,
          "subgraphs are nested deeper than the limit of {}", limits::kSubgraphNesting);
  frames_.push_back(makeFrame(call.graph, arguments));
  frames_.back().role = call.role;
}

void Interpreter::leaveSubgraph() {
  const Frame& callee = frames_.back();
  const Frame& caller = frames_[frames_.size() - 2];
  const Node& node = currentNode(caller);
  std::vector<Value> results = read(callee, graphOf(callee).outputs);
  if (node.code == Op::While) {
    const bool wasCondition = callee.loopPart == LoopPart::Condition;
    const bool goesOn = !wasCondition || holds(results[0]);
    if (wasCondition) results = read(callee, graphOf(callee).inputs);
    if (goesOn) {
      if (graphOf(callee).nodes.empty()) countStep();
      const SubgraphCall next = subgraphsOf(node)[wasCondition ? 1 : 0];
      Frame frame = makeFrame(next.graph, results);
      frame.role = next.role;
      frame.loopPart = wasCondition ? LoopPart::Body : LoopPart::Condition;
      frame.iteration = callee.iteration + (wasCondition ? 0 : 1);
      frames_.back() = std::move(frame);
      return;
    }
  }
  notifyAfter(nodeOf(caller), read(caller, node.inputs), results);
  if (node.code == Op::CallOnce) state_.initialized.insert(callee.graph);
  frames_.pop_back();
  complete(results);
}

void Interpreter::complete(std::vector<Value>& outputs) {
  Frame& frame = frames_.back();
  const Node& node = currentNode(frame);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] != kNoTensor) frame.values[node.outputs[i]] = std::move(outputs[i]);
  }
  outputs.clear();
  const std::vector<int32_t>& lastUse = frame.schedule->lastUse;
  for (const std::vector<TensorId>* operands : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *operands) {
      if (id != kNoTensor && lastUse[id] == frame.position) frame.values[id] = {};
    }
  }
  ++frame.position;
}

void Interpreter::finish() {
  const Frame& frame = frames_.back();
  outputs_ = read(frame, graphOf(frame).outputs);
  GenerationPtr next = generation_ ? generation_->after(outputs_) : nullptr;
  for (Observer* observer : observers_)
    observer->runFinished(program_->model(), frame.graph, outputs_);
  const bool goesOn = next && !next->isOver();
  if (goesOn) enter(next->turn().stage->entry.graph, next->inputs());
  generation_ = std::move(next);
  isFinished_ = !goesOn;
}

void Interpreter::countStep() {
  require(stepCount_ < program_->options().stepLimit,
          "the run has reached its limit of {} steps (--max-steps)", program_->options().stepLimit);
  ++stepCount_;
}

std::vector<Value> Interpreter::notifyBefore(NodeRef node, std::span<const Value> inputs) {
  Intervention intervention;
  for (Observer* observer : observers_)
    observer->beforeOperator({program_->model(),
                              node,
                              inputs,
                              {},
                              intervention,
                              program_->sharedModel(),
                              generation_.get()});
  return std::move(intervention.outputs);
}

void Interpreter::notifyAfter(NodeRef node, std::span<const Value> inputs,
                              std::vector<Value>& outputs) {
  for (Observer* observer : observers_) {
    Intervention intervention;
    observer->afterOperator({program_->model(), node, inputs, outputs, intervention,
                             program_->sharedModel(), generation_.get()});
    replaceOutputs(outputs, intervention);
  }
}

Value Interpreter::peek(TensorRef tensor) const {
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    if (frame->graph == tensor.graph && frame->values[tensor.tensor])
      return frame->values[tensor.tensor];
  }
  if (const Value* stored = storedValue(tensor)) return *stored;
  const Tensor& declared = program_->model().graphs[tensor.graph].tensors[tensor.tensor];
  return declared.data || declared.isVariable ? program_->initialValue(tensor) : Value();
}

void Interpreter::assign(TensorRef tensor, Value value) {
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    if (frame->graph == tensor.graph && frame->values[tensor.tensor]) {
      frame->values[tensor.tensor] = std::move(value);
      return;
    }
  }
  const Tensor& declared = program_->model().graphs[tensor.graph].tensors[tensor.tensor];
  (declared.isVariable ? state_.variables : assignedConstants_)[tensor] = std::move(value);
}

const Value* Interpreter::storedValue(TensorRef tensor) const {
  for (const auto* values : {&state_.variables, &assignedConstants_}) {
    if (const auto stored = values->find(tensor); stored != values->end()) return &stored->second;
  }
  return nullptr;
}

int64_t Interpreter::heldBytes() const {
  int64_t total = 0;
  const auto add = [&](const Value& value) { total += sizeof(Value) + value.bytes().size(); };
  for (const Frame& frame : frames_) std::ranges::for_each(frame.values, add);
  for (const auto& [tensor, value] : state_.variables) add(value);
  for (const auto& [handle, value] : state_.resources.variables) add(value);
  for (const auto& [owner, value] : state_.resources.memories) add(value);
  if (generation_) std::ranges::for_each(generation_->inputs(), add);
  return total;
}

}  // namespace cs
