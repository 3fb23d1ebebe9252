#include "core/inputs/entry_point.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

std::vector<EntryPoint::Port> portsOf(const Graph& graph, const std::vector<TensorId>& tensors,
                                      const std::vector<Signature::Entry>& entries) {
  std::vector<EntryPoint::Port> ports;
  for (const TensorId id : tensors) {
    require(graph.hasTensor(id), "the graph lists tensor {}, which does not exist", id);
    const auto entry = std::ranges::find(entries, id, &Signature::Entry::tensor);
    ports.push_back({id, entry == entries.end() ? "" : entry->name});
  }
  return ports;
}

}  // namespace

EntryPoint entryPoint(const Model& model, const std::string& signatureKey) {
  const auto found = std::ranges::find_if(model.signatures, [&](const Signature& signature) {
    return signatureKey.empty() ? signature.graph == 0 : signature.key == signatureKey;
  });
  if (found == model.signatures.end() && !signatureKey.empty()) {
    std::vector<std::string> keys;
    for (const Signature& signature : model.signatures) keys.push_back(printable(signature.key));
    fail("there is no signature '{}'; the model has {}", signatureKey,
         keys.empty() ? "none" : join(keys));
  }
  const Signature signature = found == model.signatures.end() ? Signature() : *found;
  require(model.hasGraph(signature.graph),
          "signature '{}' leads to subgraph {}, which does not exist", signatureKey,
          signature.graph);
  const Graph& graph = model.graphs[signature.graph];
  return {signature.graph, portsOf(graph, graph.inputs, signature.inputs),
          portsOf(graph, graph.outputs, signature.outputs)};
}

}  // namespace cs
