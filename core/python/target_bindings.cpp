// What the module tells of a model as a runtime sees it.

#include "core/analysis/quantization_scheme.h"
#include "core/python/bindings.h"
#include "core/targets/target.h"

namespace cs {
namespace {

py::list obstaclesOf(const ModelHandle& handle, const std::string& target) {
  py::list list;
  for (const Obstacle& obstacle : obstaclesTo(findTarget(target), *handle.model)) {
    const NodeRef node = obstacle.node.value_or(NodeRef());
    py::list kernels;
    for (const std::string& name : namesOf(obstacle.kernels)) kernels.append(name);
    list.append(py::make_tuple(node.graph, node.node, kernels, toPython(obstacle.message)));
  }
  return list;
}

py::list signaturesOf(const ModelHandle& handle) {
  const Model& model = *handle.model;
  py::list list;
  for (const Signature& signature : model.signatures) {
    if (!model.hasGraph(signature.graph)) continue;
    const auto ports = [&](const std::vector<Signature::Entry>& entries) {
      py::dict tensors;
      for (const auto& [name, id] : entries) {
        if (model.graphs[signature.graph].hasTensor(id)) tensors[toPython(name)] = id;
      }
      return tensors;
    };
    list.append(py::make_tuple(toPython(signature.key), signature.graph, ports(signature.inputs),
                               ports(signature.outputs)));
  }
  return list;
}

}  // namespace

void bindTargets(py::module_& module) {
  module.def("obstacles", &obstaclesOf);
  module.def("signatures", &signaturesOf);
  module.def("quantization_scheme", [](const ModelHandle& handle) {
    return toPython(quantizationScheme(ModelFacts(handle.model)).name);
  });
}

}  // namespace cs
