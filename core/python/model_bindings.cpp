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

/// None where an operand is absent or, in a damaged file, does not exist.
py::list idsOf(const Graph& graph, const std::vector<TensorId>& ids) {
  py::list list;
  for (const TensorId id : ids)
    list.append(graph.hasTensor(id) ? py::object(py::int_(id)) : py::none());
  return list;
}

py::tuple describeSubgraph(const ModelHandle& handle, int32_t index) {
  const Graph& graph = handle.graph(index);
  return py::make_tuple(toPython(graph.name), graph.nodes.size(), graph.tensors.size(),
                        idsOf(graph, graph.inputs), idsOf(graph, graph.outputs));
}

py::tuple describeOperator(const Parts& handle, int32_t graphIndex, NodeId index) {
  const Graph& graph = handle.graph(graphIndex);
  const Node& node = handle.node({graphIndex, index});
  return py::make_tuple(toPython(nodeName(graph, node)), toPython(operatorName(node)),
                        idsOf(graph, node.inputs), idsOf(graph, node.outputs));
}

py::tuple describeTensor(const Parts& handle, int32_t graph, TensorId id) {
  const Tensor& tensor = handle.graph(graph).tensors.at(id);
  return py::make_tuple(toPython(tensor.name), nameOf(tensor.type.dtype),
                        py::tuple(listOf(tensor.shapeWithUnknowns())),
                        tensor.data && !tensor.isVariable);
}

py::object describeQuantization(const Parts& handle, int32_t graph, TensorId id) {
  const TensorType& type = handle.graph(graph).tensors.at(id).type;
  return type.isQuantized() ? py::object(quantizationOf(type)) : py::none();
}

/// `data`, with its own shape, in the element type and quantization of `like` or else of the
/// tensor.
Value encode(const Parts& handle, int32_t graph, TensorId id, const Value& data,
             const Value* like) {
  const TensorType& type = like ? like->type() : handle.graph(graph).tensors.at(id).type;
  std::vector<std::string> notices;
  return fitInput(data, {.type = type.withShape(data.shape())}, notices);
}

py::list opcodes() {
  py::list names;
  for (const Enumerator& opcode : opcodeNames()) names.append(toPython(opcode.name));
  return names;
}

/// Of the inputs, with the optional ones that the node leaves out at the end.
py::list rolesOf(const Parts& handle, int32_t graph, NodeId index) {
  const Node& node = handle.node({graph, index});
  const OpEntry& entry = operatorOf(node);
  const size_t fixedInputs = std::ranges::count(entry.inputRoles, false, &Role::repeats);
  py::list inputs;
  for (size_t i = 0; i < std::max(node.inputs.size(), fixedInputs); ++i)
    inputs.append(entry.inputRole(i));
  return inputs;
}

/// The block size, and the stored integers, scales and zero points.
py::object describeBlocks(const Parts& parts, int32_t index, TensorId id) {
  const Graph& graph = parts.graph(index);
  const QuantizationPtr& quantization = graph.tensors.at(id).type.quantization;
  const auto* blocks =
      quantization ? std::get_if<BlockQuantization>(&quantization->details) : nullptr;
  if (!blocks || blocks->isMultiAxis) return py::none();
  checkConstant(graph, id);
  Graph bare{.tensors = {graph.tensors[id]}};
  bare.tensors[0].type.quantization = nullptr;
  const auto valueOf = [&](TensorId part) {
    return graph.hasTensor(part) ? py::cast(decodeConstant(graph, part)) : py::none();
  };
  return py::make_tuple(blocks->blockSize, decodeConstant(bare, 0), valueOf(blocks->scales),
                        valueOf(blocks->zeroPoints));
}

}  // namespace

std::pair<NodeId, std::vector<NodeId>> ModelHandle::links(TensorRef tensor) const {
  // Scripts walk one model at a time. The GIL guards both.
  static std::weak_ptr<const Model> indexed;
  static std::map<int32_t, Topology> topologies;
  if (std::exchange(indexed, model).lock() != model) topologies.clear();
  const Topology& topology =
      topologies.try_emplace(tensor.graph, graph(tensor.graph)).first->second;
  const std::span<const NodeId> readers = topology.readers(tensor.tensor);
  return {topology.producer(tensor.tensor), {readers.begin(), readers.end()}};
}

py::object handleOf(const ModelPtr& model) { return py::cast(ModelHandle(model)); }

void bindModels(py::module_& module) {
  module.def("opcodes", &opcodes);
  py::class_<Parts>(module, "Parts")
      .def("operator", &describeOperator)
      .def("tensor", &describeTensor)
      .def("is_same",
           [](const Parts& a, const Parts& b) {
             const auto* first = dynamic_cast<const ModelHandle*>(&a);
             const auto* second = dynamic_cast<const ModelHandle*>(&b);
             return first && second ? first->model == second->model : &a == &b;
           })
      .def("quantization", &describeQuantization)
      .def("blocks", &describeBlocks)
      .def("encode", &encode)
      .def("roles", &rolesOf)
      .def("links",
           [](const Parts& parts, int32_t graph, TensorId id) {
             const auto [producer, readers] = parts.links({graph, id});
             return py::make_tuple(producer, listOf(readers));
           })
      .def("options", [](const Parts& parts, int32_t graph,
                         NodeId index) { return optionsOf(parts.node({graph, index})); })
      .def("attributes", [](const Parts& parts, int32_t graph,
                            NodeId index) { return attributesOf(parts.node({graph, index})); })
      .def("version", [](const Parts& parts, int32_t graph,
                         NodeId index) { return parts.node({graph, index}).version; })
      .def("constant", [](const Parts& parts, int32_t graph, TensorId id) {
        require(parts.graph(graph).hasTensor(id), "there is no tensor {}", id);
        return decodeConstant(parts.graph(graph), id);
      });
  py::class_<ModelHandle, Parts>(module, "Model")
      .def("subgraph_count", [](const ModelHandle& handle) { return handle.model->graphs.size(); })
      .def("subgraph", &describeSubgraph);
}

}  // namespace cs
