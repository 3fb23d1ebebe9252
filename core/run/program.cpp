#include "core/run/program.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ops/linear/stored_weights.h"
#include "core/run/node_plan.h"

namespace cs {
namespace {

std::vector<bool> tensorsReadAsStored(const Graph& graph) {
  std::vector<bool> isStored(graph.tensors.size(), true);
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (graph.hasTensor(node.inputs[i]) && !readsAsStored(node, i))
        isStored[node.inputs[i]] = false;
    }
  }
  return isStored;
}

bool isPreparedFor(const NodePlan& plan, const std::vector<Value>& inputs) {
  const auto sameType = [](const TensorTypePtr& type, const Value& input) {
    return type == input.sharedType() ||
           (type->shape == input.shape() && sameEncoding(*type, input.type()));
  };
  return plan.prepared && std::ranges::equal(plan.types, inputs, sameType) &&
         std::ranges::all_of(plan.values, [&](const auto& entry) {
           const Value& input = inputs[entry.first];
           return input.source().data() == entry.second.source().data() ||
                  identical(input, entry.second);
         });
}

}  // namespace

Program::Program(ModelPtr model, RunOptions options)
    : model_(std::move(model)), options_(options), graphs_(model_->graphs.size()) {}

Program::GraphCache& Program::cacheOf(int32_t graph) {
  GraphCache& cache = graphs_[graph];
  if (cache.plans.empty()) [[unlikely]] {
    cache.initialValues.resize(model_->graphs[graph].tensors.size());
    cache.staysStored = tensorsReadAsStored(model_->graphs[graph]);
    cache.plans.resize(model_->graphs[graph].nodes.size());
  }
  return cache;
}

const Schedule& Program::schedule(int32_t graph) {
  std::optional<Schedule>& schedule = graphs_[graph].schedule;
  if (!schedule) {
    schedule = withContext(graphLabel(*model_, graph),
                           [&] { return scheduleOf(*model_, graph, options_.order); });
  }
  return *schedule;
}

Value Program::initialValue(TensorRef tensor) {
  GraphCache& cache = cacheOf(tensor.graph);
  Value& value = cache.initialValues[tensor.tensor];
  const Graph& graph = model_->graphs[tensor.graph];
  if (!value) {
    const auto decode = cache.staysStored[tensor.tensor] ? constantAsStored : decodeConstant;
    value = withContext(tensorLabel(graph, tensor.tensor),
                        [&] { return decode(graph, tensor.tensor); });
  }
  return value.unexpanded();
}

NodePlan& Program::planOf(NodeRef node) {
  std::shared_ptr<NodePlan>& plan = cacheOf(node.graph).plans[node.node];
  if (!plan) [[unlikely]]
    plan = makePlan(node);
  return *plan;
}

std::shared_ptr<NodePlan> Program::makePlan(NodeRef node) const {
  // Weights that stay as stored would keep their elements, once anyone had expanded them.
  constexpr int64_t kMostElementsKept = 1 << 18;
  const Graph& graph = model_->graphs[node.graph];
  const Node& planned = graph.nodes[node.node];
  checkOperands(graph, planned);
  NodePlan plan{node, operatorOf(planned)};
  const auto stays = [&](const Tensor& tensor) {
    return tensor.data && !tensor.isVariable && isSaneShape(tensor.type.shape) &&
           tensor.type.count() <= kMostElementsKept;
  };
  for (const TensorId id : planned.inputs)
    plan.inputs.push_back({id, id != kNoTensor && stays(graph.tensors[id])});
  return std::make_shared<NodePlan>(std::move(plan));
}

OpView Program::viewOf(NodeRef node, const std::vector<Value>& inputs,
                       OpView::ValueSource values) const {
  std::vector<const TensorType*> types;
  types.reserve(inputs.size());
  for (const Value& input : inputs) types.push_back(input.sharedType().get());
  const Graph& graph = model_->graphs[node.graph];
  return {*model_,
          graph,
          graph.nodes[node.node],
          std::move(types),
          std::move(values),
          options_.conventions.value_or(options_.followsMicro ? Format::Tflite : model_->format),
          options_.followsMicro};
}

const PreparedNode& Program::prepared(NodePlan& plan, const std::vector<Value>& inputs) {
  if (isPreparedFor(plan, inputs)) return *plan.prepared;
  plan.prepared.reset();
  plan.types.clear();
  plan.values.clear();
  for (const Value& input : inputs) plan.types.push_back(input.sharedType());
  return plan.prepared.emplace(prepareNode(viewOf(plan.node, inputs, [&](int index) {
    return plan.values.emplace_back(index, inputs[index]).second;
  })));
}

void Program::checkCalls(NodeRef node, const std::vector<Value>& inputs) const {
  checkSubgraphCalls(viewOf(node, inputs, [&](int index) { return inputs[index]; }));
}

}  // namespace cs
