#include "core/diagnose/compare/model_difference.h"

#include "core/diagnose/compare/operator_difference.h"

namespace cs {
namespace {

class OperatorPairing {
 public:
  OperatorPairing(const ModelFacts& reference, int32_t referenceGraph, const ModelFacts& model,
                  int32_t graph)
      : theirs_(reference.graph(referenceGraph)),
        ours_(model.graph(graph)),
        theirLinks_(reference.topology(referenceGraph)),
        ourLinks_(model.topology(graph)),
        nodeMap_(theirs_.nodes.size(), kNoNode),
        isPaired_(ours_.nodes.size()) {}

  /// Pairs the two tensors' producers, unless one has a partner already.
  void pair(TensorId theirs, TensorId ours, bool needsSameType) {
    const NodeId was = theirLinks_.producer(theirs);
    const NodeId is = ourLinks_.producer(ours);
    if (was == kNoNode || is == kNoNode || nodeMap_[was] != kNoNode || isPaired_[is]) return;
    const Node& a = theirs_.nodes[was];
    const Node& b = ours_.nodes[is];
    if (a.code != b.code &&
        (needsSameType || operatorOf(a).has(Trait::Adapts) || operatorOf(b).has(Trait::Adapts)))
      return;
    nodeMap_[was] = is;
    isPaired_[is] = true;
  }

  /// Finds those that have no tensor to match, such as the DEQUANTIZE of a weight.
  void pairSuppliers() {
    for (size_t i = 0; i < std::min(theirs_.outputs.size(), ours_.outputs.size()); ++i)
      pair(theirs_.outputs[i], ours_.outputs[i], true);
    for (auto was = theirLinks_.order().rbegin(); was != theirLinks_.order().rend(); ++was) {
      const Node& node = theirs_.nodes[*was];
      for (size_t i = 0; nodeMap_[*was] != kNoNode && i < node.inputs.size(); ++i)
        pair(node.inputs[i], ours_.nodes[nodeMap_[*was]].input(i), true);
    }
  }

  const std::vector<NodeId>& nodeMap() const { return nodeMap_; }
  bool isPaired(NodeId ours) const { return isPaired_[ours]; }

 private:
  const Graph& theirs_;
  const Graph& ours_;
  const Topology& theirLinks_;
  const Topology& ourLinks_;
  std::vector<NodeId> nodeMap_;
  std::vector<bool> isPaired_;
};

}  // namespace

ModelDifference differenceFromReference(const ModelFacts& reference, const ModelFacts& model,
                                        const Comparison& comparison) {
  const int32_t referenceGraph = comparison.referenceGraph;
  OperatorPairing pairing(reference, referenceGraph, model, comparison.graph);
  for (const bool needsSameType : {true, false}) {
    for (const ComparedTensor& each : comparison.tensors)
      pairing.pair(each.match.reference, each.match.tensor, needsSameType);
    pairing.pairSuppliers();
  }

  const DataFlow theirFlow(reference.model(), referenceGraph);
  const DataFlow ourFlow(model.model(), comparison.graph);
  const Graph& theirs = theirFlow.graph();
  const Graph& ours = ourFlow.graph();
  Difference difference = differenceBetween(reference, model, {});
  for (NodeId was = 0; was < std::ssize(theirs.nodes); ++was) {
    const NodeId is = pairing.nodeMap()[was];
    if (is == kNoNode) {
      difference.removed.push_back({referenceGraph, was});
    } else if ((is == comparison.culprit && comparison.inside) ||
               !deviationsOf(ourFlow, ours.nodes[is], theirFlow, theirs.nodes[was]).empty()) {
      difference.changed.emplace_back(NodeRef{referenceGraph, was}, NodeRef{comparison.graph, is});
    }
  }
  for (NodeId is = 0; is < std::ssize(ours.nodes); ++is) {
    if (!pairing.isPaired(is)) difference.added.push_back({comparison.graph, is});
  }
  return {std::move(difference), pairing.nodeMap()};
}

}  // namespace cs
