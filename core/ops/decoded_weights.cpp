#include "core/ops/decoded_weights.h"

#include "core/ops/registry.h"

namespace cs {

TensorId storedWeightsOf(const Graph& graph, const Topology& topology, TensorId tensor) {
  // Converters use two at most, and a damaged file may have a cycle of them.
  constexpr int kMostDecoders = 8;
  for (int decoders = 0; decoders <= kMostDecoders && graph.hasTensor(tensor); ++decoders) {
    const NodeId producer = topology.producer(tensor);
    if (producer == kNoNode) {
      const Tensor& source = graph.tensors[tensor];
      const bool isConstant = source.data && !source.isVariable && !topology.isInput(tensor);
      return decoders > 0 && isConstant ? tensor : kNoTensor;
    }
    if (!operatorOf(graph.nodes[producer]).has(Trait::DecodesWeights)) break;
    tensor = graph.nodes[producer].input(0);
  }
  return kNoTensor;
}

}  // namespace cs
