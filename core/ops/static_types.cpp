#include "core/ops/static_types.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ops/evaluation.h"

namespace cs {
namespace {

/// Rules read shapes, axes and the like. Checking a model does not decode more than that.
constexpr int64_t kLargestSteeringOperand = 1 << 16;

/// Some writers store no shape, or [], where they do not know it.
bool disagrees(const Tensor& declared, const TensorType& inferred) {
  return declared.type.dtype != inferred.dtype ||
         (declared.type.rank() > 0 && !fitsShape(inferred.shape, declared.shapeWithUnknowns()));
}

/// The shape of a list says nothing of its items, so it makes nothing certain.
bool statesShape(const Tensor& tensor) {
  return !tensor.hasUnknownDimension() && !tensor.hasUnknownRank() &&
         tensor.type.dtype != DType::Variant;
}

}  // namespace

StaticTypes::StaticTypes(const Model& model, const Graph& graph, const Topology& topology)
    : model_(model), graph_(graph), isCertain_(graph.tensors.size()), nodes_(graph.nodes.size()) {
  types_.reserve(graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    types_.push_back(valueTypeOf(tensor));
    isCertain_[id] = topology.producer(id) == kNoNode && statesShape(tensor);
  }
  for (NodeFacts& facts : nodes_) facts.problem = "it is in a cycle, or comes after one";
  for (const NodeId id : topology.order()) {
    const Node& node = graph.nodes[id];
    nodes_[id].problem.clear();
    try {
      checkOperands(graph, node);
      checkSources(node, topology);
      infer(node, topology, nodes_[id]);
    } catch (const Error& error) {
      nodes_[id].problem = error.what();
    }
  }
}

void StaticTypes::checkSources(const Node& node, const Topology& topology) {
  const OpEntry& entry = operatorOf(node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const TensorId id = node.inputs[i];
    if (id == kNoTensor) continue;
    const Tensor& tensor = graph_.tensors[id];
    try {
      if (topology.producer(id) != kNoNode) {
        requireSaneType(types_[id]);
        continue;
      }
      checkConstant(graph_, id);
      require(tensor.data || tensor.isVariable || topology.isInput(id) ||
                  tensor.type.count() == 0 || entry.mayLackData(i),
              "it has no data, and no operator computes it");
    } catch (const Error& error) {
      fail("{} ({}): {}", entry.inputRole(i), tensorLabel(graph_, id), error.what());
    }
  }
  for (const TensorId id : node.outputs) {
    if (id != kNoTensor && &graph_.nodes[topology.producer(id)] != &node) {
      fail("operator {} also writes {}", topology.producer(id), tensorLabel(graph_, id));
    }
  }
}

void StaticTypes::infer(const Node& node, const Topology& topology, NodeFacts& facts) {
  std::vector<const TensorType*> inputs;
  bool isCertain = true;
  for (const TensorId id : node.inputs) {
    inputs.push_back(id == kNoTensor ? nullptr : &types_[id]);
    isCertain &= id == kNoTensor || isCertain_[id];
  }
  const auto constantValue = [&](int index) {
    const TensorId id = node.inputs[index];
    const Tensor& tensor = graph_.tensors[id];
    const int64_t count = types_[id].count();
    const bool isKnown =
        (tensor.data || count == 0) && !tensor.isVariable && count <= kLargestSteeringOperand;
    if (!isKnown || topology.isInput(id) || topology.producer(id) != kNoNode)
      throw UnknownUntilRun();
    return decodeConstant(graph_, id);
  };
  OpView op(model_, graph_, node, std::move(inputs), constantValue, model_.format);
  const OpEntry& entry = op.definition();
  if (!entry.infer) return;
  Types outputs;
  try {
    outputs = inferOutputs(op);
    op.setOutputs(outputs);
    facts.macs = entry.macs ? entry.macs(op) : 0;
  } catch (const UnknownUntilRun&) {
    return;
  } catch (const Error&) {
    // A rule may well fail on a shape that only stands in for the real one.
    if (isCertain || entry.has(Trait::CallsSubgraphs) || !entry.canRun()) throw;
    return;
  }
  if (model_.format == Format::Tflite && movesBetweenScales(op)) {
    facts.warnings.emplace_back(
        "its operands and result are quantized differently, which TFLite ignores here");
  }
  for (size_t i = 0; i < outputs.size() && isCertain; ++i) {
    const TensorId id = node.outputs[i];
    if (id == kNoTensor) continue;
    const Tensor& declared = graph_.tensors[id];
    if (disagrees(declared, outputs[i])) {
      facts.isMisdeclared = true;
      facts.warnings.push_back(fmt::format("{} is declared {}, but comes out as {}",
                                           entry.outputRole(i), formatType(declared.type),
                                           formatType(outputs[i])));
    }
    types_[id] = outputs[i];
    isCertain_[id] = outputs[i].dtype != DType::Variant &&
                     (node.code != Op::ReadVariable || statesShape(declared));
  }
}

}  // namespace cs
