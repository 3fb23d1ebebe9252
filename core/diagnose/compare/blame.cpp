#include "core/diagnose/compare/blame.h"

#include <algorithm>

#include "core/analysis/model_facts.h"
#include "core/base/text.h"

namespace cs {
namespace {

/// With the row's own operator.
std::vector<NodeId> stretchOf(const DataFlow& flow, const Comparison& comparison, size_t row) {
  std::vector<bool> isMatched(flow.graph().tensors.size());
  for (const ComparedTensor& each : comparison.tensors) isMatched[each.match.tensor] = true;
  std::vector<NodeId> nodes = flow.stretchBefore(comparison.tensors[row].match.tensor, isMatched);
  nodes.push_back(comparison.tensors[row].node);
  return nodes;
}

bool isSizedUnlike(const Shape& own, const Shape& dumped) {
  const bool hasChannels = own.size() == dumped.size() && own.size() > 2 &&
                           (own.back() == dumped.back() || own.back() == dumped[1]);
  return hasChannels && elementCount(own) != elementCount(dumped);
}

/// A wrong stride changes every size up to the next global pool, so a dump without names shows it
/// only by the tensors that are left over just before the row's.
bool blameSize(const DataFlow& flow, const Reference& dump, const Comparison& comparison,
               Blame& blame) {
  std::vector<bool> isUsed(dump.tensors.size());
  for (size_t row = 0; row < blame.row; ++row)
    isUsed[comparison.tensors[row].match.reference] = true;
  const int32_t end = comparison.tensors[blame.row].match.reference;
  int32_t first = end;
  while (first > 0 && !isUsed[first - 1]) --first;
  for (int32_t index = first; index < end; ++index) {
    const ReferenceTensor& theirs = dump.tensors[index];
    if (!theirs.value ||
        std::ranges::count(comparison.unmatchedReference, dump.labelOf(index)) == 0)
      continue;
    const auto valueOf = [&](NodeId id) {
      return comparison.worstRecord.operands[flow.graph().nodes[id].output()];
    };
    if (std::ranges::any_of(blame.suspects, [&](NodeId id) {
          return valueOf(id) && valueOf(id).count() == theirs.value.count();
        }))
      continue;
    for (const NodeId id : blame.suspects) {
      const Value own = valueOf(id);
      if (!own || operatorOf(flow.graph().nodes[id]).has(Trait::Adapts) ||
          !isSizedUnlike(own.shape(), theirs.value.shape()))
        continue;
      blame.culprit = id;
      blame.reason =
          fmt::format("its result has the shape {}, and the dump's next tensor, '{}', {}",
                      formatShape(own.shape()), printable(dump.labelOf(index)),
                      formatShape(theirs.value.shape()));
      return true;
    }
  }
  return false;
}

}  // namespace

Blame placeBlame(const DataFlow& flow, const Reference& reference, const Comparison& comparison,
                 size_t row) {
  const ComparedTensor& shown = comparison.tensors[row];
  Blame blame{row, shown.node, stretchOf(flow, comparison, row), shown.fault->reason};
  std::vector<NodeId> working = blame.suspects;
  std::erase_if(working,
                [&](NodeId id) { return operatorOf(flow.graph().nodes[id]).has(Trait::Adapts); });
  if (reference.model || !blameSize(flow, reference, comparison, blame)) {
    const auto rearranging = std::ranges::find_if(blame.suspects, [&](NodeId id) {
      const Op code = flow.graph().nodes[id].code;
      return code == Op::Transpose || code == Op::Pad || code == Op::Padv2;
    });
    if (rearranging != blame.suspects.end()) blame.culprit = *rearranging;
    if (!working.empty()) blame.culprit = working.back();
    const auto isOutput = [&](const ComparedOutput& output) {
      return output.row == row || output.logitsRow == row;
    };
    const auto isWork = [&](const ComparedTensor& each) {
      return !flow.topology().isInput(flow.source(each.match.tensor));
    };
    blame.spansModel = working.size() > 1 && std::ranges::any_of(comparison.outputs, isOutput) &&
                       std::ranges::none_of(std::span(comparison.tensors).first(row), isWork);
  }
  std::erase(blame.suspects, blame.culprit);
  for (const OperatorDifference& difference : comparison.differences) {
    if (difference.node == blame.culprit && difference.matters)
      blame.reason += "; " + difference.text;
  }
  return blame;
}

Blame placeEncodingBlame(const DataFlow& flow, const Comparison& comparison, NodeId node) {
  std::vector<bool> follows(flow.graph().tensors.size());
  for (const TensorId id : flow.computed()) {
    follows[id] = flow.topology().producer(id) == node ||
                  std::ranges::any_of(flow.dataInputs(*flow.producer(id)),
                                      [&](TensorId input) { return follows[input]; });
  }
  // It has an effect on a matched output, so there is one.
  const size_t row =
      std::ranges::find_if(comparison.tensors,
                           [&](const ComparedTensor& each) { return follows[each.match.tensor]; }) -
      comparison.tensors.begin();
  Blame blame{std::min(row, comparison.tensors.size() - 1), node};
  blame.suspects = stretchOf(flow, comparison, blame.row);
  std::erase(blame.suspects, node);
  return blame;
}

std::string shortName(std::string_view name) {
  constexpr size_t kLongest = 60;
  name = name.substr(0, name.find(';'));
  while (name.size() > kLongest && name.find('/') != std::string_view::npos)
    name.remove_prefix(name.find('/') + 1);
  return printable(name);
}

std::string layerLabel(const Model& model, NodeRef ref) {
  const Graph& graph = model.graphs[ref.graph];
  const Node& node = graph.nodes[ref.node];
  std::string_view name = node.origins.empty() ? "" : nameOfOrigin(model, node.origins[0]);
  if (name.empty()) name = nodeName(graph, node);
  if (name.empty()) return nodeLabel(model, ref);
  // After "of subgraph 6", a bare name would be the subgraph's.
  return fmt::format("{}{} '{}'", nodeLabel(model, ref), ref.graph == 0 ? "" : ", the layer",
                     shortName(name));
}

}  // namespace cs
