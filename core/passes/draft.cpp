#include "core/passes/draft.h"

#include "core/base/error.h"
#include "core/ops/registry.h"
#include "core/passes/operations.h"

namespace cs {

void Draft::fitOptions(RewriterNode& node, const std::vector<Tensor>& results) const {
  for (const SubgraphCall& call : subgraphsOf(node))
    require(graph().model().hasGraph(call.graph), "there is no subgraph {}", call.graph);
  const auto set = [&](std::string_view name, int64_t value) {
    node = withOption(std::move(node), name, value);
  };
  if (!node.options.table() || results.empty() || node.input(0) == kNoTensor) return;
  if (node.code == Op::Pack) set("values_count", std::ssize(node.inputs));
  if (node.code == Op::Unpack) set("num", std::ssize(results));
  if (node.code == Op::Split || node.code == Op::SplitV) set("num_splits", std::ssize(results));
  if (node.code == Op::Cast) {
    set("in_data_type", static_cast<int64_t>(graph().type(node.input(0)).dtype));
    set("out_data_type", static_cast<int64_t>(results[0].type.dtype));
  }
}

std::vector<Tensor> Draft::resultsOf(const Node& node) const {
  std::vector<Tensor> results;
  results.reserve(node.outputs.size());
  for (const TensorId id : node.outputs)
    results.push_back(id == kNoTensor ? Tensor() : graph().graph().tensors[id]);
  return results;
}

Tensor usualResult(const Rewriter& graph, const Node& node) {
  const TensorId data = node.input(operatorOf(node).find(OperandKind::Data));
  if (data == kNoTensor) return {};
  TensorType type = graph.type(data);
  if (!type.isQuantized() || type.isPerChannel()) type.quantization = nullptr;
  return {.type = std::move(type)};
}

}  // namespace cs
