#include "core/diagnose/match/corrections.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/alignment.h"

namespace cs {

TensorId findResult(const Graph& graph, const std::string& indexOrName) {
  for (const bool byIndex : {true, false}) {
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      for (const TensorId output : graph.nodes[id].outputs) {
        if (graph.hasTensor(output) &&
            indexOrName == (byIndex ? std::to_string(id) : graph.tensors[output].name)) {
          return output;
        }
      }
    }
  }
  fail("no operator has the index or the result '{}'", printable(indexOrName));
}

Correction parseCorrection(const std::string& text, const Graph& graph,
                           const Reference& reference) {
  const size_t mark = text.find('=', 1);
  require(mark != std::string::npos, "'{}' is not of the form OPERATOR=NAME", printable(text));
  const TensorId tensor = findResult(graph, text.substr(0, mark));
  const std::string name = text.substr(mark + 1);
  return withContext(reference.label, [&]() -> Correction {
    if (reference.model)
      return {tensor, findResult(reference.model->graphs[reference.graph], name)};
    const auto found = std::ranges::find(reference.tensors, name, &ReferenceTensor::name);
    require(found != reference.tensors.end(), "it has no tensor '{}'", printable(name));
    return {tensor, static_cast<int32_t>(found - reference.tensors.begin())};
  });
}

std::vector<int32_t> candidatesFor(const TensorType& type, const Reference& reference) {
  std::vector<int32_t> candidates;
  if (!reference.model) {
    for (int32_t i = 0; i < std::ssize(reference.tensors); ++i) {
      if (typedLike(reference.tensors[i], type)) candidates.push_back(i);
    }
    return candidates;
  }
  const DataFlow flow(*reference.model, reference.graph);
  for (const TensorId id : flow.computed()) {
    const Tensor& theirs = flow.graph().tensors[id];
    const bool isOpen = theirs.hasUnknownDimension() || theirs.type.rank() == 0;
    if (isOpen || (isSaneShape(theirs.type.shape) && theirs.type.count() == type.count()))
      candidates.push_back(id);
  }
  return candidates;
}

}  // namespace cs
