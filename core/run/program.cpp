#include "core/run/program.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ops/linear/stored_weights.h"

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

}  // namespace

Program::Program(ModelPtr model, RunOptions options)
    : model_(std::move(model)), options_(options), graphs_(model_->graphs.size()) {}

Program::GraphCache& Program::cacheOf(int32_t graph) {
  GraphCache& cache = graphs_[graph];
  if (cache.nodes.empty()) [[unlikely]] {
    cache.initialValues.resize(model_->graphs[graph].tensors.size());
    cache.staysStored = tensorsReadAsStored(model_->graphs[graph]);
    cache.nodes.resize(model_->graphs[graph].nodes.size());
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

const OpEntry& Program::checkedOperator(NodeRef node) {
  const OpEntry*& checked = cacheOf(node.graph).nodes[node.node].checked;
  if (!checked) {
    const Graph& graph = model_->graphs[node.graph];
    checkOperands(graph, graph.nodes[node.node]);
    checked = &operatorOf(graph.nodes[node.node]);
  }
  return *checked;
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

const PreparedNode& Program::prepared(NodeRef node, const std::vector<Value>& inputs) {
  NodeCache& cache = cacheOf(node.graph).nodes[node.node];
  if (cache.prepared && cache.fits(inputs)) return *cache.prepared;
  cache = {.checked = cache.checked, .prepared = {}, .types = {}, .values = {}};
  for (const Value& input : inputs) cache.types.push_back(input.sharedType());
  return cache.prepared.emplace(prepareNode(viewOf(node, inputs, [&](int index) {
    return cache.values.emplace_back(index, inputs[index]).second;
  })));
}

void Program::checkCalls(NodeRef node, const std::vector<Value>& inputs) const {
  checkSubgraphCalls(viewOf(node, inputs, [&](int index) { return inputs[index]; }));
}

bool Program::NodeCache::fits(const std::vector<Value>& inputs) const {
  const auto sameType = [](const TensorTypePtr& type, const Value& input) {
    return type == input.sharedType() ||
           (type->shape == input.shape() && sameEncoding(*type, input.type()));
  };
  return std::ranges::equal(types, inputs, sameType) &&
         std::ranges::all_of(values, [&](const auto& entry) {
           const Value& input = inputs[entry.first];
           return input.source().data() == entry.second.source().data() ||
                  identical(input, entry.second);
         });
}

}  // namespace cs
