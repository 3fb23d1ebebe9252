#include "core/python/draft_handle.h"

#include <algorithm>

#include "core/inputs/input_fitting.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/passes/operator_text.h"
#include "core/python/operator_options.h"

namespace cs {
namespace {

Ints integersIn(const py::handle& list) {
  Ints integers;
  for (const py::handle each : list) integers.push_back(each.cast<int64_t>());
  return integers;
}

DType dtypeNamed(const std::string& name) {
  for (const Enumerator& each : dtypeNames()) {
    if (nameOf(static_cast<DType>(each.value)) == name) return static_cast<DType>(each.value);
  }
  fail("'{}' is no element type; they look like float32 or int8", name);
}

/// `tensor`, with what a `_drafts.Declared` says of it.
Tensor declared(Tensor tensor, const Rewriter& graph, const py::handle& given) {
  TensorType& type = tensor.type;
  tensor.name = utf8Of(given.attr("name"));
  if (const auto like = given.attr("like").cast<TensorId>(); like != kNoTensor)
    type = graph.type(like);
  if (const std::string name = utf8Of(given.attr("dtype")); !name.empty())
    type = dtypeNamed(name) == type.dtype ? type : TensorType{dtypeNamed(name), type.shape};
  if (const py::object shape = given.attr("shape"); !shape.is_none()) {
    tensor.signature = type.shape = integersIn(shape);
    std::ranges::replace(type.shape, -1, 1);
    if (tensor.signature == type.shape) tensor.signature.clear();
  }
  if (const py::object numbers = given.attr("quantization"); !numbers.is_none()) {
    require(isInteger(type.dtype), "a {} tensor has no quantization", nameOf(type.dtype));
    Quantization quantization{.zeroPoints = integersIn(numbers.attr("zero_points")),
                              .axis = numbers.attr("axis").cast<int32_t>()};
    for (const py::handle scale : numbers.attr("scales"))
      quantization.scales.push_back(scale.cast<float>());
    type.quantization = checkedQuantization(std::move(quantization), type.dtype);
  }
  return tensor;
}

struct Encoded {
  Value value;
  /// Empty unless numbers lay outside the range of the type.
  std::string clipping;
};

Encoded encodedFor(const Value& data, const TensorType& encoding) {
  const Tensor target{.type = encoding.withShape(data.shape()), .hasRank = true};
  requireSaneType(target.type);
  std::vector<std::string> steps;
  Value value;
  try {
    value = fitInput(data, target, steps);
  } catch (const Error&) {
    fail("these {} numbers cannot be stored as {}", nameOf(data.dtype()), nameOf(encoding.dtype));
  }
  const int64_t clipped = isFloat(data.dtype()) && target.type.isQuantized()
                              ? clippedCount(cast(data, DType::Float32), value)
                              : 0;
  return {value, clipped == 0 ? ""
                              : fmt::format("its quantization clips {} of {} values", clipped,
                                            data.count())};
}

TensorId addConstant(DraftHandle& handle, const Value& data, const py::handle& given) {
  const Tensor tensor = declared({.type = data.type()}, handle.draft().graph(), given);
  const auto [value, clipping] = encodedFor(data, tensor.type);
  require(clipping.empty(), "{}", clipping);
  return handle.draft().constant(value, tensor.name);
}

/// `source` is an opcode, or the index of an operator to copy.
RewriterNode nodeFrom(const Draft& draft, const py::handle& source, const py::object& inputs,
                      const py::dict& options) {
  RewriterNode node = py::isinstance<py::str>(source) ? RewriterNode{operatorNamed(utf8Of(source))}
                                                      : draft.node(source.cast<NodeId>());
  if (!inputs.is_none()) node.inputs = indicesIn(inputs);
  changeOptions(node, options);
  return node;
}

py::list addOperator(DraftHandle& handle, const py::handle& source, const py::object& inputs,
                     const py::dict& options, const py::list& given) {
  Draft& draft = handle.draft();
  RewriterNode node = nodeFrom(draft, source, inputs, options);
  std::vector<Tensor> results;
  for (const py::handle each : given) {
    const TensorId copied = node.output(results.size());
    const Tensor usual = copied == kNoTensor ? usualResult(draft.graph(), node)
                                             : Tensor{.type = draft.graph().type(copied)};
    results.push_back(declared(usual, draft.graph(), each));
  }
  return listOf(draft.add(std::move(node), std::move(results)));
}

void setWeights(DraftHandle& handle, TensorId id, const Value& data) {
  Surgery& surgery = handle.surgery();
  const Tensor& old = surgery.graph().graph().tensors.at(id);
  const auto [value, clipping] = encodedFor(data, valueTypeOf(old));
  surgery.setWeights(id, value);
  if (!clipping.empty())
    surgery.note(fmt::format("'{}': {}", tensorLabel(surgery.graph().graph(), id), clipping));
}

}  // namespace

DraftHandle::DraftHandle(const ModelHandle& model, int32_t graph) : original_(model.model) {
  require(original_->hasGraph(graph), "there is no subgraph {}", graph);
  surgery_ = std::make_unique<Surgery>(*original_, graph);
  draft_ = surgery_.get();
}

Draft& DraftHandle::draft() const {
  require(draft_ != nullptr, "the edit or match that it belongs to has ended");
  return *draft_;
}

Surgery& DraftHandle::surgery() const { return dynamic_cast<Surgery&>(draft()); }

PassResult DraftHandle::finish() {
  Surgery& finished = surgery();
  draft_ = nullptr;
  return std::move(finished).finish();
}

void DraftHandle::close() {
  draft_ = nullptr;
  surgery_.reset();
}

std::pair<NodeId, std::vector<NodeId>> DraftHandle::links(TensorRef tensor) const {
  const Rewriter& rewriter = draft().graph();
  const RewriterNode* producer = rewriter.producer(tensor.tensor);
  std::vector<NodeId> readers;
  for (const RewriterNode* reader : rewriter.readers(tensor.tensor)) readers.push_back(reader->id);
  return {producer ? producer->id : kNoNode, std::move(readers)};
}

void bindDrafts(py::module_& module) {
  using Handle = DraftHandle&;
  py::class_<DraftHandle, Parts>(module, "Draft")
      .def(py::init<const ModelHandle&, int32_t>())
      .def("close", &DraftHandle::close)
      .def("add_constant", &addConstant)
      .def("add", &addOperator)
      .def("replace",
           [](Handle handle, NodeId id, const py::handle& source, const py::object& inputs,
              const py::dict& options) {
             handle.draft().replace(id, nodeFrom(handle.draft(), source, inputs, options));
           })
      .def("forward",
           [](Handle handle, TensorId old, TensorId value) { handle.draft().forward(old, value); })
      .def("remove", [](Handle handle, NodeId id) { handle.draft().remove(id); })
      .def("set_weights", &setWeights)
      .def("add_input",
           [](Handle handle, const py::handle& given) {
             return handle.surgery().addInput(declared({}, handle.draft().graph(), given));
           })
      .def("set_outputs", [](Handle handle, const py::list& outputs) {
        handle.surgery().setOutputs(indicesIn(outputs));
      });
}

}  // namespace cs
