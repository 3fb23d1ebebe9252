#include "core/workspace/selection.h"

#include <algorithm>
#include <unordered_set>

namespace cs {

TensorRef Selection::shownTensor(const Model& model) const {
  const Graph& selected = model.graphs[graph];
  const TensorId id =
      tensor != kNoTensor || nodes.empty() ? tensor : selected.nodes[nodes.back()].output();
  return {graph, selected.hasTensor(id) ? id : kNoTensor};
}

Selection Selection::toggled(const std::vector<NodeId>& others) const {
  const std::unordered_set<NodeId> changed(others.begin(), others.end());
  Selection result{graph, nodes};
  if (std::erase_if(result.nodes, [&](NodeId node) { return changed.contains(node); }) <
      changed.size())
    result.nodes.insert(result.nodes.end(), others.begin(), others.end());
  return result;
}

}  // namespace cs
