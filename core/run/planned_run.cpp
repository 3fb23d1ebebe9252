#include "core/run/planned_run.h"

#include <algorithm>
#include <atomic>

#include "core/base/cancel.h"
#include "core/run/node_plan.h"

namespace cs {
namespace {

/// So much stays in the second-level cache. Beyond it, memory that was just let go is warmer.
constexpr int64_t kMostKeptBytes = 256 << 10;

/// Nothing for a result that has more to it than its bytes, or whose size follows the input.
std::optional<int64_t> plainBytesOf(const TensorType& type, const Tensor& declared) {
  if (type.dtype == DType::String || type.dtype == DType::Variant ||
      type.shape != declared.type.shape)
    return std::nullopt;
  return type.count() * elementSize(type.dtype);
}

}  // namespace

bool PlannedRun::suits(Program& program, int32_t index) {
  const Graph& graph = program.model().graphs[index];
  std::vector<bool> isWritten(graph.tensors.size());
  for (const TensorId id : graph.inputs) isWritten[id] = true;
  for (const NodeId id : program.schedule(index).order) {
    const Node& node = graph.nodes[id];
    const NodePlan& plan = program.planOf({index, id});
    if (plan.prepared ? plan.writesOperand : node.code != Op::CallOnce) return false;
    for (const TensorId output : node.outputs) {
      if (output == kNoTensor) continue;
      if (isWritten[output]) return false;
      isWritten[output] = true;
    }
  }
  return true;
}

PlannedRun::PlannedRun(Program& program, int32_t graph)
    : program_(program),
      graph_(program.model().graphs[graph]),
      current_{graph, kNoNode},
      wires_(graph_.tensors.size() + 1) {
  wires_.back().emplace();
  for (const TensorId id : graph_.inputs) wires_[id].emplace();
  for (const NodeId id : program.schedule(graph).order) {
    if (graph_.nodes[id].code == Op::CallOnce) {
      initializers_.push_back(subgraphsOf(graph_.nodes[id])[0].graph);
    } else {
      addStep(program.planOf({graph, id}));
    }
  }
  outputs_.values.resize(graph_.outputs.size());
  for (size_t i = 0; i < graph_.outputs.size(); ++i) bind(outputs_, i, graph_.outputs[i], false);
}

void PlannedRun::addStep(NodePlan& plan) {
  Step& step = steps_.emplace_back(Step{plan});
  step.operands.values.resize(plan.inputs.size());
  for (size_t i = 0; const auto [id, stays] : plan.inputs) bind(step.operands, i++, id, stays);
  for (size_t i = 0; const TensorId id : graph_.nodes[plan.node.node].outputs) {
    const TensorType& type = *plan.prepared->outputTypes[i++];
    Wire& wire = id == kNoTensor ? *wires_.back() : wires_[id].emplace();
    step.wires.push_back(&wire);
    const auto bytes = id == kNoTensor ? std::nullopt : plainBytesOf(type, graph_.tensors[id]);
    wire.isKept = bytes && *bytes <= std::min(kLargestOverwritten, kMostKeptBytes - keptBytes_);
    if (wire.isKept) keptBytes_ += *bytes;
  }
}

void PlannedRun::bind(Operands& operands, size_t index, TensorId id, bool stays) {
  if (id == kNoTensor) return;
  Value& operand = operands.values[index];
  std::optional<Wire>& wire = wires_[id];
  if (wire) {
    wire->readers.push_back(&operand);
  } else if (stays) {
    operand = program_.initialValue({current_.graph, id});
  } else {
    operands.fetched.emplace_back(&operand, id);
  }
  if (wire ? !wire->isKept : !stays) operands.dropped.push_back(&operand);
}

bool PlannedRun::canStart(const std::vector<Value>& inputs, const RunState& state) const {
  const auto hasRun = [&](int64_t graph) { return state.initialized.contains(graph); };
  return inputs.size() == graph_.inputs.size() &&
         std::ranges::all_of(inputs, &Value::operator bool) && std::ranges::all_of(initializers_,
                                                                                   hasRun);
}

std::vector<Value> PlannedRun::run(const std::vector<Value>& inputs, RunState& state,
                                   const std::stop_token& stop) {
  for (size_t i = 0; i < inputs.size(); ++i) wires_[graph_.inputs[i]]->carry(inputs[i]);
  for (Step& step : steps_) {
    throwIfCancelled(stop);
    current_ = step.plan.node;
    blaming(program_.model(), current_, [&] { execute(step, state); });
  }
  current_.node = kNoNode;
  fetch(outputs_, state);
  std::vector<Value> outputs = outputs_.values;
  for (Value* output : outputs_.dropped) *output = {};
  return outputs;
}

void PlannedRun::fetch(const Operands& operands, const RunState& state) const {
  for (const auto& [operand, id] : operands.fetched) {
    const auto variable = state.variables.find({current_.graph, id});
    *operand = variable != state.variables.end() ? variable->second
                                                 : program_.initialValue({current_.graph, id});
  }
}

// For small operators, the calls in here would take as long as the kernel.
[[gnu::flatten]] void PlannedRun::execute(Step& step, RunState& state) {
  auto& [plan, operands, results, wires] = step;
  fetch(operands, state);
  const PreparedNode& prepared =
      plan.isFor(operands.values) ? *plan.prepared : program_.prepared(plan, operands.values);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] && (results[i].sharedType() != prepared.outputTypes[i] ||
                       !wires[i]->isOnlyHolderOf(results[i])))
      results[i] = {};
  }
  Call call(operands.values, prepared.outputTypes, state.resources, program_.options(),
            std::move(results));
  prepared.run(call);
  results = call.takeOutputs();
  for (const auto& [index, value] : call.updates())
    state.variables[{current_.graph, plan.inputs[index].id}] = value;
  moveOn(state.resources, call);
  for (size_t i = 0; i < results.size(); ++i) {
    wires[i]->carry(results[i]);
    if (!wires[i]->isKept) results[i] = {};
  }
  for (Value* operand : operands.dropped) *operand = {};
}

void PlannedRun::Wire::carry(const Value& value) const {
  for (Value* reader : readers) {
    if (reader->source().data() != value.source().data() ||
        reader->sharedType() != value.sharedType())
      *reader = value;
  }
}

bool PlannedRun::Wire::isOnlyHolderOf(const Value& value) const {
  const bool isOnly = value.source().owner().use_count() == 1 + std::ssize(readers);
  // Another thread may have been reading it until just now.
  std::atomic_thread_fence(std::memory_order_acquire);
  return isOnly;
}

}  // namespace cs
