#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/inputs/inputs.h"
#include "core/ir/constant.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"
#include "core/python/bindings.h"
#include "core/python/operator_options.h"

namespace cs {
namespace {

const Graph& graphOf(const ModelHandle& handle, int32_t graph) {
  return handle.model->graphs.at(graph);
}

const Node& nodeOf(const ModelHandle& handle, int32_t graph, NodeId node) {
  return graphOf(handle, graph).nodes.at(node);
}

/// None where an operand is absent or, in a damaged file, does not exist.
py::list idsOf(const Graph& graph, const std::vector<TensorId>& ids) {
  py::list list;
  for (const TensorId id : ids)
    list.append(graph.hasTensor(id) ? py::object(py::int_(id)) : py::none());
  return list;
}

py::tuple describeSubgraph(const ModelHandle& handle, int32_t index) {
  const Graph& graph = graphOf(handle, index);
  return py::make_tuple(toPython(graph.name), graph.nodes.size(), graph.tensors.size(),
                        idsOf(graph, graph.inputs), idsOf(graph, graph.outputs));
}

py::tuple describeOperator(const ModelHandle& handle, int32_t graphIndex, NodeId index) {
  const Graph& graph = graphOf(handle, graphIndex);
  const Node& node = graph.nodes.at(index);
  return py::make_tuple(toPython(nodeName(graph, node)), toPython(operatorName(node)),
                        idsOf(graph, node.inputs), idsOf(graph, node.outputs));
}

py::tuple describeTensor(const ModelHandle& handle, int32_t graph, TensorId id) {
  const Tensor& tensor = graphOf(handle, graph).tensors.at(id);
  return py::make_tuple(toPython(tensor.name), nameOf(tensor.type.dtype),
                        py::tuple(listOf(tensor.shapeWithUnknowns())),
                        tensor.data && !tensor.isVariable);
}

py::object describeQuantization(const ModelHandle& handle, int32_t graph, TensorId id) {
  const TensorType& type = graphOf(handle, graph).tensors.at(id).type;
  return type.isQuantized() ? py::object(quantizationOf(type)) : py::none();
}

/// `data`, with its own shape, in the element type and quantization of `like` or else of the
/// tensor.
Value encode(const ModelHandle& handle, int32_t graph, TensorId id, const Value& data,
             const Value* like) {
  const TensorType& type = like ? like->type() : graphOf(handle, graph).tensors.at(id).type;
  std::vector<std::string> notices;
  return fitInput(data, {.type = type.withShape(data.shape())}, notices);
}

py::list opcodes() {
  py::list names;
  for (const Enumerator& opcode : opcodeNames()) names.append(toPython(opcode.name));
  return names;
}

/// Of the inputs, with the optional ones that the node leaves out at the end.
py::list rolesOf(const ModelHandle& handle, int32_t graph, NodeId index) {
  const Node& node = nodeOf(handle, graph, index);
  const OpEntry& entry = operatorOf(node);
  const size_t fixedInputs = std::ranges::count(entry.inputRoles, false, &Role::repeats);
  py::list inputs;
  for (size_t i = 0; i < std::max(node.inputs.size(), fixedInputs); ++i)
    inputs.append(entry.inputRole(i));
  return inputs;
}

py::tuple linksOf(const ModelHandle& handle, int32_t graph, TensorId id) {
  // Scripts walk one model at a time. The GIL guards both.
  static std::weak_ptr<const Model> indexed;
  static std::map<int32_t, Topology> topologies;
  if (std::exchange(indexed, handle.model).lock() != handle.model) topologies.clear();
  const Topology& topology = topologies.try_emplace(graph, graphOf(handle, graph)).first->second;
  return py::make_tuple(topology.producer(id), listOf(topology.readers(id)));
}

}  // namespace

py::object handleOf(const ModelPtr& model) { return py::cast(ModelHandle{model}); }

void bindModels(py::module_& module) {
  module.def("opcodes", &opcodes);
  py::class_<ModelHandle>(module, "Model")
      .def("subgraph_count", [](const ModelHandle& handle) { return handle.model->graphs.size(); })
      .def("subgraph", &describeSubgraph)
      .def("operator", &describeOperator)
      .def("tensor", &describeTensor)
      .def("is_same", [](const ModelHandle& a, const ModelHandle& b) { return a.model == b.model; })
      .def("quantization", &describeQuantization)
      .def("encode", &encode)
      .def("roles", &rolesOf)
      .def("links", &linksOf)
      .def("options", [](const ModelHandle& handle, int32_t graph,
                         NodeId index) { return optionsOf(nodeOf(handle, graph, index)); })
      .def("constant", [](const ModelHandle& handle, int32_t graph, TensorId id) {
        require(graphOf(handle, graph).hasTensor(id), "there is no tensor {}", id);
        return decodeConstant(graphOf(handle, graph), id);
      });
}

}  // namespace cs
