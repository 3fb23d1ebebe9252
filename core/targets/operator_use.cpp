#include "core/targets/operator_use.h"

#include <algorithm>

#include "core/ops/static_types.h"

namespace cs {

bool Surroundings::isDecodedFloat16(TensorId id) const {
  const Node* decoder = producer(id);
  if (!decoder || decoder->code != Op::Dequantize) return false;
  const TensorId stored = decoder->input(0);
  if (!graph_.hasTensor(stored) || graph_.tensors[stored].type.dtype != DType::Float16)
    return false;
  const Node* source = producer(stored);
  return source ? source->code == Op::Densify : isConstant(stored);
}

bool Surroundings::staysFloat16(TensorId id) const {
  if (!isDecodedFloat16(id) || !isConstant(producer(id)->input(0))) return false;
  const auto [known, isNew] = staysFloat16_.try_emplace(id);
  if (isNew) {
    known->second = std::ranges::all_of(readers(id), [&](const Node* reader) {
      const Op code = reader->code;
      return (code == Op::Conv2D || code == Op::DepthwiseConv2D || code == Op::FullyConnected) &&
             reader->input(0) != id;
    });
  }
  return known->second;
}

const Shape& StoredSurroundings::shape(TensorId id) const { return types_.type(id).shape; }

bool StoredSurroundings::hasFixedShape(TensorId id) const { return types_.isCertain(id); }

bool StoredSurroundings::isConstant(TensorId id) const {
  return graph().tensors[id].data && !topology_.isInput(id) && !producer(id);
}

const Node* StoredSurroundings::producer(TensorId id) const {
  const NodeId node = topology_.producer(id);
  return node == kNoNode ? nullptr : &graph().nodes[node];
}

std::vector<const Node*> StoredSurroundings::readers(TensorId id) const {
  std::vector<const Node*> nodes;
  for (const NodeId node : topology_.readers(id)) nodes.push_back(&graph().nodes[node]);
  return nodes;
}

int64_t OperatorUse::rank() const {
  int64_t highest = 0;
  for (const auto* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      if (id != kNoTensor) highest = std::max<int64_t>(highest, std::ssize(around.shape(id)));
    }
  }
  return highest;
}

bool OperatorUse::broadcasts() const {
  return std::ranges::any_of(node.inputs, [&](TensorId id) {
    return id != kNoTensor && around.shape(id) != inputShape();
  });
}

std::string OperatorUse::role(size_t input) const { return operatorOf(node).inputRole(input); }

}  // namespace cs
