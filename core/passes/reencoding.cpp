#include "core/passes/reencoding.h"

#include <algorithm>
#include <set>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

/// Others may read the old constant, so the node gets a new one.
void requantizeOperand(Rewriter& rewriter, const Graph& graph, RewriterNode& node, size_t at,
                       std::shared_ptr<const Quantization> quantization) {
  const Tensor& old = graph.tensors[node.inputs[at]];
  const Value reals = dequantize(decodeConstant(graph, node.inputs[at]));
  node.inputs[at] = rewriter.addTensor(makeConstant(
      old.name, quantize(reals, {old.type.dtype, old.type.shape, std::move(quantization)})));
}

/// What its bias must have, given its operands as they are now. Null if they do not tell.
std::shared_ptr<const Quantization> biasEncodingOf(const Graph& graph, const Node& node) {
  const OpEntry& entry = operatorOf(node);
  const TensorType& data = graph.tensors[node.input(entry.find(OperandKind::Data))].type;
  const TensorType& weights = graph.tensors[node.input(entry.find(OperandKind::Weights))].type;
  if (!data.isQuantized() || !weights.isQuantized()) return nullptr;
  Quantization sums{.scales = weights.quantization->scales};
  for (float& scale : sums.scales) scale *= data.scale();
  sums.zeroPoints.resize(sums.scales.size());
  return std::make_shared<Quantization>(std::move(sums));
}

}  // namespace

std::vector<TensorId> sameScaleGroup(const Graph& graph, TensorId tensor) {
  const Topology topology(graph);
  const TensorType& type = graph.tensors[tensor].type;
  std::vector<TensorId> group{tensor};
  std::set<TensorId> known{tensor};
  for (size_t next = 0; next < group.size() && type.isQuantized(); ++next) {
    const TensorId member = group[next];
    if (graph.tensors[member].data) continue;
    std::vector<NodeId> around(topology.readers(member).begin(), topology.readers(member).end());
    if (topology.producer(member) != kNoNode) around.push_back(topology.producer(member));
    for (const NodeId id : around) {
      const Node& node = graph.nodes[id];
      if (operatorOf(node).scaling != Scaling::Shared) continue;
      for (const auto* operands : {&node.inputs, &node.outputs}) {
        for (const TensorId other : *operands) {
          if (graph.hasTensor(other) && graph.tensors[other].type.dtype == type.dtype &&
              sameEncoding(graph.tensors[other].type, type) && known.insert(other).second)
            group.push_back(other);
        }
      }
    }
  }
  return group;
}

void reencode(Rewriter& rewriter, const Graph& asItWas, TensorId tensor,
              const std::shared_ptr<const Quantization>& quantization) {
  const std::vector<TensorId> members = sameScaleGroup(asItWas, tensor);
  std::set<TensorId> declared;
  for (const TensorId id : members) {
    if (id != tensor && asItWas.tensors[id].data) continue;
    Tensor edited = asItWas.tensors[id];
    edited.type.quantization = quantization;
    rewriter.declare(id, std::move(edited));
    declared.insert(id);
  }
  for (NodeId id = 0; id < std::ssize(asItWas.nodes); ++id) {
    RewriterNode node = *rewriter.node(id);
    const OpEntry& entry = operatorOf(node);
    const auto hasChanged = [&](OperandKind kind) {
      return declared.contains(node.input(entry.find(kind)));
    };
    if (entry.scaling == Scaling::Shared && declared.contains(node.output())) {
      for (size_t at = 0; at < node.inputs.size(); ++at) {
        if (!declared.contains(node.inputs[at]) && std::ranges::count(members, node.inputs[at]) > 0)
          requantizeOperand(rewriter, asItWas, node, at, quantization);
      }
    } else if (entry.has(Trait::IsLinearLayer) && rewriter.problem(id).empty() &&
               (hasChanged(OperandKind::Data) || hasChanged(OperandKind::Weights))) {
      const size_t at = entry.find(OperandKind::Bias);
      const TensorId bias = node.input(at);
      if (bias == kNoTensor || !asItWas.tensors[bias].data ||
          !asItWas.tensors[bias].type.isQuantized())
        continue;
      if (auto encoding = biasEncodingOf(rewriter.graph(), node))
        requantizeOperand(rewriter, asItWas, node, at, std::move(encoding));
    }
    if (node.inputs == asItWas.nodes[id].inputs) continue;
    rewriter.remove(id);
    rewriter.insert(std::move(node), id);
  }
}

}  // namespace cs
