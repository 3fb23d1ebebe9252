#include "core/passes/extraction.h"

#include <algorithm>
#include <filesystem>

#include "core/analysis/navigation.h"
#include "core/format/dispatch_options.h"
#include "core/format/lookup_tables.h"
#include "core/format/one_tables.h"
#include "core/passes/rewriter.h"
#include "core/run/trial.h"

namespace cs {
namespace {

/// By operator: whether it has no effects and reads only constants, or the results of others like
/// it.
std::vector<bool> findConstantOperators(const ModelFacts& facts, int32_t index) {
  const Graph& graph = facts.graph(index);
  const Topology& topology = facts.topology(index);
  std::vector<bool> isConstant(graph.nodes.size());
  for (const NodeId id : topology.order()) {
    const auto isKnown = [&](TensorId input) {
      const NodeId source = topology.producer(input);
      return input == kNoTensor ||
             (source == kNoNode ? facts.isConstant({index, input}) : isConstant[source]);
    };
    const OpEntry& entry = operatorOf(graph.nodes[id]);
    isConstant[id] = facts.types(index).facts(id).problem.empty() && entry.canRun() &&
                     !entry.hasEffects() && std::ranges::all_of(graph.nodes[id].inputs, isKnown);
  }
  return isConstant;
}

/// The chosen operators, with those that give them constants, resources or lists.
std::vector<bool> withSuppliers(const ModelFacts& facts, int32_t index,
                                std::vector<NodeId> pending) {
  const Graph& graph = facts.graph(index);
  const std::vector<bool> isConstant = findConstantOperators(facts, index);
  std::vector<bool> isKept(graph.nodes.size());
  bool usesResources = false;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (isKept[id]) continue;
    isKept[id] = true;
    for (const TensorId input : graph.nodes[id].inputs) {
      const NodeId source = facts.topology(index).producer(input);
      if (source == kNoNode) continue;
      const DType dtype = graph.tensors[input].type.dtype;
      usesResources |= dtype == DType::Resource;
      if (isConstant[source] || kindOf(dtype) == DTypeKind::Handle) pending.push_back(source);
    }
  }
  for (size_t id = 0; usesResources && id < isKept.size(); ++id) {
    if (graph.nodes[id].code == Op::CallOnce) isKept[id] = true;
  }
  return isKept;
}

std::vector<TensorId> resultsThatLeave(const Graph& graph, const Topology& topology,
                                       std::vector<NodeId> nodes, const std::vector<bool>& isKept) {
  std::ranges::sort(nodes);
  std::vector<TensorId> results;
  for (const NodeId id : nodes) {
    for (const TensorId output : graph.nodes[id].outputs) {
      const std::span<const NodeId> readers = topology.readers(output);
      const bool leaves =
          readers.empty() || topology.isOutput(output) ||
          std::ranges::any_of(readers, [&](NodeId reader) { return !isKept[reader]; });
      if (output != kNoTensor && leaves && graph.tensors[output].type.dtype != DType::Resource)
        results.push_back(output);
    }
  }
  return results;
}

/// Subgraphs keep their indices, so those that nothing calls stay as empty ones.
void addCalledSubgraphs(Model& cut, const Model& whole) {
  std::vector<bool> isCalled(whole.graphs.size());
  for (std::vector<int64_t> pending{0}; !pending.empty();) {
    const Graph& caller = pending.back() == 0 ? cut.graphs[0] : whole.graphs[pending.back()];
    pending.pop_back();
    for (const Node& node : caller.nodes) {
      for (const SubgraphCall& call : subgraphsOf(node)) {
        require(call.graph != 0 && whole.hasGraph(call.graph),
                "an operator calls subgraph {}, which cannot come along", call.graph);
        if (!isCalled[call.graph]) pending.push_back(call.graph);
        isCalled[call.graph] = true;
      }
    }
  }
  for (size_t index = 1; index < isCalled.size(); ++index) {
    if (!isCalled[index]) continue;
    cut.graphs.resize(index);
    cut.graphs.push_back(whole.graphs[index]);
  }
}

Model modelAround(Graph graph, const Model& whole) {
  require(!whole.findMetadata(kCompressionMetadata),
          "a model with compressed weights cannot be cut");
  Model part{.format = whole.format,
             .version = whole.version,
             .description = whole.description,
             .graphs = {std::move(graph)},
             .sources = whole.sources};
  addCalledSubgraphs(part, whole);
  part = withDispatchMetadata(std::move(part), whole);
  writeOrigins(part);
  return part;
}

}  // namespace

std::vector<NodeId> operatorsBetween(const ModelFacts& facts, NodeRef from, NodeRef to) {
  const std::vector<NodeRef> later =
      reachableFrom(facts, from.graph, {from.node}, Reach::Downstream);
  std::vector<NodeId> between;
  for (const NodeRef earlier : reachableFrom(facts, to.graph, {to.node}, Reach::Upstream)) {
    if (std::binary_search(later.begin(), later.end(), earlier)) between.push_back(earlier.node);
  }
  require(!between.empty(), "no path leads from {} to {}", nodeLabel(facts.model(), from),
          nodeLabel(facts.model(), to));
  return between;
}

Cut cutOut(const ModelFacts& facts, int32_t index, const std::vector<NodeId>& nodes,
           std::vector<TensorId> outputs) {
  const Model& whole = facts.model();
  const Graph& graph = facts.graph(index);
  const Topology& topology = facts.topology(index);
  require(!nodes.empty(), "no operator is chosen");
  Model scratch = whole;
  scratch.signatures.clear();
  Rewriter rewriter(scratch, index);
  const std::vector<bool> isKept = withSuppliers(facts, index, nodes);

  Cut cut;
  std::vector<TensorId> inputs;
  std::vector<bool> isInput(graph.tensors.size());
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (!isKept[id]) rewriter.remove(id);
    for (size_t i = 0; isKept[id] && i < graph.nodes[id].inputs.size(); ++i) {
      const TensorId input = graph.nodes[id].inputs[i];
      const NodeId source = topology.producer(input);
      if ((source == kNoNode ? !topology.isInput(input) : isKept[source]) || isInput[input])
        continue;
      isInput[input] = true;
      inputs.push_back(input);
      cut.inputs.push_back({index, input});
      if (rewriter.hasFixedShape(input))
        rewriter.declareComputed(input, rewriter.type(input), {}, true);
    }
  }
  rewriter.setInputs(std::move(inputs));
  std::erase(outputs, kNoTensor);
  rewriter.setOutputs(outputs.empty() ? resultsThatLeave(graph, topology, nodes, isKept)
                                      : std::move(outputs));
  std::move(rewriter).commit();

  cut.model = modelAround(std::move(scratch.graphs[index]), whole);
  return cut;
}

Cut cutOutSubgraph(const ModelFacts& facts, int32_t index) {
  const Model& whole = facts.model();
  require(whole.hasGraph(index), "there is no subgraph {}", index);
  Cut cut{modelAround(whole.graphs[index], whole), {}};
  for (const TensorId input : whole.graphs[index].inputs) {
    require(whole.graphs[index].hasTensor(input), "an input of the subgraph does not exist");
    cut.inputs.push_back({index, input});
  }
  for (const Signature& signature : whole.signatures) {
    if (signature.graph == index) cut.model.signatures.emplace_back(signature).graph = 0;
  }
  return cut;
}

std::string signatureOfGraph(const Model& model, int32_t graph) {
  const auto found = std::ranges::find(model.signatures, graph, &Signature::graph);
  return found == model.signatures.end() ? "" : found->key;
}

CapturedValues runUntilKnown(const ModelPtr& model, const std::vector<TensorRef>& tensors,
                             TrialSetup setup, const std::string& label) {
  setup.record = setup.record.value_or(0);
  Trial trial(model, std::move(setup));
  std::vector<Value> values(tensors.size());
  const auto collect = [&](const Interpreter& interpreter) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (!values[i]) values[i] = interpreter.peek(tensors[i]);
    }
    return std::ranges::all_of(values, [](const Value& value) { return bool(value); });
  };
  trial.run([&](size_t, const InputRecord& record) {
    const auto capture = [&] {
      require(trial.runner().runUntil(record.values, collect),
              "the run never comes to these operators");
    };
    label.empty() ? capture() : withContext(label, capture);
    return nullptr;
  });
  return {std::move(values), trial.notices()};
}

std::string saveCutInputs(const Cut& cut, const std::vector<Value>& values,
                          const std::string& modelPath) {
  require(!values.empty(), "the cut has no inputs");
  const Graph& graph = cut.model.graphs[0];
  std::vector<NamedValue> named;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string& name = graph.tensors[graph.inputs[i]].name;
    const auto isNamesake = [&](TensorId id) { return graph.tensors[id].name == name; };
    named.push_back({std::ranges::count_if(graph.inputs, isNamesake) == 1 ? name : "", values[i]});
  }
  const std::string path = std::filesystem::path(modelPath).replace_extension(".inputs.npz");
  writeNpz(path, named);
  return path;
}

}  // namespace cs
