#include "core/ir/model.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {

const Metadata* Model::findMetadata(std::string_view name) const {
  const auto found = std::ranges::find(metadata, name, &Metadata::name);
  return found == metadata.end() ? nullptr : &*found;
}

std::string tensorLabel(const Graph& graph, TensorId id) {
  const bool named = graph.hasTensor(id) && !graph.tensors[id].name.empty();
  return named ? printable(graph.tensors[id].name) : fmt::format("tensor {}", id);
}

std::string_view portName(const Model& model, const Graph& graph, TensorId id) {
  for (const Signature& signature : model.signatures) {
    if (!model.hasGraph(signature.graph) || &model.graphs[signature.graph] != &graph) continue;
    for (const auto* ports : {&signature.inputs, &signature.outputs}) {
      const auto found = std::ranges::find(*ports, id, &Signature::Entry::tensor);
      if (found != ports->end()) return found->name;
    }
  }
  return {};
}

std::string portLabel(const Model& model, const Graph& graph, TensorId id) {
  const std::string_view name = portName(model, graph, id);
  return name.empty() ? tensorLabel(graph, id) : printable(name);
}

std::string graphLabel(const Model& model, int64_t graph) {
  if (model.hasGraph(graph) && !model.graphs[graph].name.empty()) {
    return printable(model.graphs[graph].name);
  }
  return graph == 0 ? "main" : fmt::format("subgraph {}", graph);
}

std::string nodeLabel(const Model& model, NodeRef node) {
  const std::string name = printable(shownName(model.graphs[node.graph].nodes[node.node]));
  const std::string label = fmt::format("operator {} ({})", node.node, name);
  return node.graph == 0 ? label : fmt::format("{} of subgraph {}", label, node.graph);
}

std::string_view nodeName(const Graph& graph, const Node& node) {
  if (!graph.hasTensor(node.output())) return {};
  return graph.tensors[node.output()].name;
}

NodeRef findOperator(const Model& model, const std::string& indexOrName) {
  const Graph& graph = model.graphs.at(0);
  NodeId index = kNoNode;
  const char* end = indexOrName.data() + indexOrName.size();
  const bool isNumber = std::from_chars(indexOrName.data(), end, index).ptr == end;
  if (isNumber && index >= 0 && index < std::ssize(graph.nodes)) return {0, index};
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId output : graph.nodes[id].outputs) {
      if (graph.hasTensor(output) && graph.tensors[output].name == indexOrName) return {0, id};
    }
  }
  fail("there is no operator '{}': give an index below {} or the name of an output tensor",
       indexOrName, graph.nodes.size());
}

}  // namespace cs
