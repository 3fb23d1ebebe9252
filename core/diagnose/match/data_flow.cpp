#include "core/diagnose/match/data_flow.h"

#include <algorithm>

namespace cs {

Precision precisionOf(const TensorType& type) {
  // Weights stored in blocks carry their scales inside.
  const bool isBlocks = type.dtype != DType::Float32 && memoryType(type.dtype) == DType::Float32;
  if (type.isQuantized() || isBlocks) return Precision::Quantized;
  return isFloat(type.dtype) && elementSize(type.dtype) == 2 ? Precision::Float16
                                                             : Precision::Float32;
}

double noiseLimitDb(Precision precision) {
  constexpr double kLimits[] = {60, 35, 15};
  return kLimits[static_cast<size_t>(precision)];
}

DataFlow::DataFlow(const Model& model, int32_t index)
    : model_(model), index_(index), topology_(graph()), varies_(graph().tensors.size()) {
  for (TensorId id = 0; id < std::ssize(graph().tensors); ++id) {
    varies_[id] = topology_.isInput(id);
    precisions_.push_back(precisionOf(graph().tensors[id].type));
    sources_.push_back(id);
  }
  for (const NodeId id : topology_.order()) {
    const Node& node = graph().nodes[id];
    const bool nodeVaries = !dataInputs(node).empty() || operatorOf(node).has(Trait::HasState);
    Precision coarsest = Precision::Float32;
    for (const TensorId input : node.inputs) {
      if (graph().hasTensor(input)) coarsest = std::max(coarsest, precisions_[input]);
    }
    for (const SubgraphCall& call : subgraphsOf(node)) {
      if (!model.hasGraph(call.graph)) continue;
      for (const Tensor& inner : model.graphs[call.graph].tensors)
        coarsest = std::max(coarsest, precisionOf(inner.type));
    }
    for (const TensorId output : node.outputs) {
      if (!graph().hasTensor(output)) continue;
      precisions_[output] = std::max(precisions_[output], coarsest);
      if (!nodeVaries) continue;
      varies_[output] = true;
      computed_.push_back(output);
      if (operatorOf(node).has(Trait::Adapts) && varies(node.input(0)))
        sources_[output] = sources_[node.input(0)];
    }
  }
}

const Node* DataFlow::producer(TensorId tensor) const {
  const NodeId id = topology_.producer(tensor);
  return id == kNoNode ? nullptr : &graph().nodes[id];
}

std::vector<TensorId> DataFlow::dataInputs(const Node& node) const {
  std::vector<TensorId> inputs = node.inputs;
  std::erase_if(inputs, [&](TensorId id) { return !varies(id); });
  return inputs;
}

}  // namespace cs
