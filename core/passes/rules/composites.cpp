// A STABLEHLO_COMPOSITE gives way to the operators of its decomposition.

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"
#include "core/passes/match.h"
#include "core/passes/rules/encodings.h"
#include "core/passes/rules/micro_passes.h"

namespace cs::passes {
namespace {

/// Composites within composites can double the operators at each level.
constexpr int64_t kMostOperators = 200'000;

/// By subgraph: whether a run that starts in one of `starts` can get there.
std::vector<bool> reachedFrom(const Model& model, std::vector<int64_t> starts) {
  std::vector<bool> isReached(model.graphs.size());
  while (!starts.empty()) {
    const int64_t index = starts.back();
    starts.pop_back();
    if (!model.hasGraph(index) || isReached[index]) continue;
    isReached[index] = true;
    for (const Node& node : model.graphs[index].nodes) {
      for (const SubgraphCall& call : subgraphsOf(node)) starts.push_back(call.graph);
    }
  }
  return isReached;
}

/// Copies the operators of another subgraph into a draft.
class Inliner {
 public:
  Inliner(Match& m, const Graph& callee)
      : m_(m), callee_(callee), copies_(callee.tensors.size(), kNoTensor) {
    for (size_t i = 0; i < callee.inputs.size(); ++i) copyOf(callee.inputs[i]) = m.root().inputs[i];
  }

  void copy(const Node& original) {
    require(original.intermediates.empty(), "its {} has intermediates", operatorName(original));
    RewriterNode node{original};
    node.origins.clear();
    for (TensorId& input : node.inputs) input = input == kNoTensor ? input : valueOf(input);
    std::vector<TensorId> likes;
    for (const TensorId output : original.outputs)
      likes.push_back(encodedAs(m_, tensor(output).type));
    for (size_t i = 0; const TensorId output : m_.addWithOutputs(std::move(node), likes))
      copyOf(original.outputs[i++]) = output;
  }

  TensorId valueOf(TensorId id) {
    if (copyOf(id) != kNoTensor) return copyOf(id);
    require(tensor(id).data && !tensor(id).isVariable, "its '{}' has state, or no value",
            tensorLabel(callee_, id));
    return copyOf(id) = m_.constant(decodeConstant(callee_, id));
  }

 private:
  const Tensor& tensor(TensorId id) const {
    require(callee_.hasTensor(id), "it lists a tensor that does not exist");
    return callee_.tensors[id];
  }
  TensorId& copyOf(TensorId id) { return copies_[&tensor(id) - callee_.tensors.data()]; }

  Match& m_;
  const Graph& callee_;
  std::vector<TensorId> copies_;
};

}  // namespace

Outcome inlineComposite(Match& m) {
  const Model& model = m.graph().model();
  const int32_t index = m.root().options.as<StableHLOCompositeOptions>().decompositionSubgraphIndex;
  if (!model.hasGraph(index) || index == m.graph().graphIndex())
    return decline("it has no decomposition");
  const Graph& callee = model.graphs[index];
  if (callee.inputs.size() != m.root().inputs.size() ||
      callee.outputs.size() != m.root().outputs.size())
    return decline("the decomposition has other inputs or outputs");
  if (std::ranges::any_of(callee.nodes,
                          [](const Node& node) { return operatorOf(node).hasEffects(); }))
    return decline("the decomposition has state, or calls a subgraph itself");
  if (m.graph().nodeCount() + std::ssize(callee.nodes) > kMostOperators)
    return decline("the graph would have more than 200,000 operators");

  Inliner inliner(m, callee);
  const Topology topology(callee);
  for (const NodeId id : topology.order()) inliner.copy(callee.nodes[id]);
  for (size_t i = 0; i < callee.outputs.size(); ++i)
    m.forward(m.root().outputs[i], inliner.valueOf(callee.outputs[i]));
  m.remove(m.root());
  return applied();
}

int64_t emptyIfUncalled(Rewriter& rewriter, const PassSettings&) {
  std::vector<int64_t> entries{0};
  for (const Signature& signature : rewriter.model().signatures) entries.push_back(signature.graph);
  if (rewriter.nodeCount() == 0 || reachedFrom(rewriter.model(), entries)[rewriter.graphIndex()])
    return 0;
  for (NodeId id = 0; id < rewriter.nodeCount(); ++id) {
    if (rewriter.node(id)) rewriter.remove(id);
  }
  rewriter.setInputs({});
  rewriter.setOutputs({});
  return 1;
}

}  // namespace cs::passes
