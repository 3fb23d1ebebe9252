#include "core/quantize/graph_editing.h"

#include <algorithm>

#include "core/format/one_tables.h"
#include "core/ir/constant.h"
#include "core/ir/topology.h"

namespace cs {
namespace {

EditLog blankLog(const Graph& from) {
  return {std::vector(from.nodes.size(), kNoNode), std::vector(from.tensors.size(), kNoTensor), {}};
}

void listAdded(EditLog& log, const Graph& to) {
  std::vector<bool> isOld(to.nodes.size());
  for (const NodeId id : log.nodeMap) {
    if (id != kNoNode) isOld[id] = true;
  }
  for (NodeId id = 0; id < std::ssize(isOld); ++id) {
    if (!isOld[id]) log.added.push_back(id);
  }
}

}  // namespace

PassResult editGraphs(const Model& model, FunctionRef<int64_t(int32_t graph, Rewriter&)> edit) {
  PassResult result{.model = model};
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph) {
    Rewriter rewriter(result.model, graph);
    result.rewrites += edit(graph, rewriter);
    result.logs.push_back(std::move(rewriter).commit());
  }
  refreshMetadata(model, result);
  if (std::ranges::none_of(model.metadata, isOriginTable))
    std::erase_if(result.model.metadata, isOriginTable);
  return result;
}

void replaceNode(Rewriter& rewriter, RewriterNode node) {
  const NodeId old = node.id;
  rewriter.remove(old);
  const NodeId id = rewriter.insert(std::move(node), old);
  rewriter.origins(id) = rewriter.origins(old);
}

void addNode(Rewriter& rewriter, RewriterNode node, TensorId result, NodeId anchor) {
  node.outputs = {result};
  const NodeId id = rewriter.insert(std::move(node), anchor);
  if (anchor != kNoNode) rewriter.origins(id) = rewriter.origins(anchor);
}

TensorId addNode(Rewriter& rewriter, RewriterNode node, Tensor result, NodeId anchor) {
  const TensorId id = rewriter.addTensor(std::move(result), true);
  addNode(rewriter, std::move(node), id, anchor);
  return id;
}

void setConstant(Rewriter& rewriter, RewriterNode& node, size_t operand, const Value& value) {
  const Graph& graph = rewriter.graph();
  const TensorId old = node.input(operand);
  node.inputs.resize(std::max(node.inputs.size(), operand + 1), kNoTensor);
  node.inputs[operand] = rewriter.addTensor(makeConstant(
      old == kNoTensor ? tensorLabel(graph, node.output()) + "/bias" : graph.tensors[old].name,
      value));
}

std::vector<EditLog> logsBetween(const PassResult& from, const PassResult& to) {
  std::vector<EditLog> logs;
  for (size_t graph = 0; graph < from.logs.size(); ++graph) {
    EditLog& log = logs.emplace_back(blankLog(from.model.graphs[graph]));
    for (const auto map : {&EditLog::nodeMap, &EditLog::tensorMap}) {
      const std::vector<int32_t>& old = from.logs[graph].*map;
      for (size_t source = 0; source < old.size(); ++source) {
        if (old[source] >= 0) (log.*map)[old[source]] = (to.logs[graph].*map)[source];
      }
    }
    listAdded(log, to.model.graphs[graph]);
  }
  return logs;
}

std::vector<EditLog> logsByName(const Model& from, const Model& to) {
  std::vector<EditLog> logs;
  for (size_t index = 0; index < from.graphs.size(); ++index) {
    const Graph& old = from.graphs[index];
    EditLog& log = logs.emplace_back(blankLog(old));
    const Graph& graph = to.graphs[index];
    std::map<std::string_view, TensorId> named;
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id)
      named.emplace(graph.tensors[id].name, id);
    named.erase("");
    for (TensorId id = 0; id < std::ssize(old.tensors); ++id) {
      if (const auto found = named.extract(old.tensors[id].name))
        log.tensorMap[id] = found.mapped();
    }
    const Topology topology(graph);
    for (NodeId id = 0; id < std::ssize(old.nodes); ++id) {
      const TensorId result = old.nodes[id].output();
      const NodeId heir = result == kNoTensor ? kNoNode : topology.producer(log.tensorMap[result]);
      if (heir != kNoNode && graph.nodes[heir].code == old.nodes[id].code) log.nodeMap[id] = heir;
    }
    listAdded(log, graph);
  }
  return logs;
}

}  // namespace cs
