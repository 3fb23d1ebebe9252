#include "core/targets/tflite_repairs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/static_types.h"
#include "core/targets/tflite.h"
#include "core/targets/tflite_demands.h"
#include "core/targets/tflite_tables.h"

namespace cs::tflite {
namespace {

using namespace types;

/// One operator, and the changes to it. They are made once its whole graph has been looked at.
class Patient {
 public:
  Patient(const OperatorUse& use, std::vector<Tensor>& added)
      : use(use), node(use.node), added_(added) {}

  const OperatorUse& use;
  Node node;

  bool isStored(size_t input) const {
    return use.has(input) && use.around.isConstant(use.node.inputs[input]) &&
           use.tensor(use.node.inputs[input]).compression == 0;
  }
  Value value(size_t input) const {
    return decodeConstant(use.around.graph(), use.node.inputs[input]);
  }

  bool setInput(size_t input, const Value& value) {
    const Graph& graph = use.around.graph();
    node.inputs.resize(std::max(node.inputs.size(), input + 1), kNoTensor);
    node.inputs[input] = static_cast<TensorId>(graph.tensors.size() + added_.size());
    added_.push_back(
        makeConstant(fmt::format("{}/{}", nodeName(graph, node), use.role(input)), value));
    return true;
  }

  bool setOption(std::string_view name, int64_t value) {
    const std::span<const OptionField> fields = node.options.fields();
    const auto field = std::ranges::find(fields, name, &OptionField::name);
    if (field != fields.end()) node.options[field - fields.begin()] = value;
    return field != fields.end();
  }

 private:
  std::vector<Tensor>& added_;
};

bool isLayer(const Node& node) { return findKernel(node.code)->demands == demands::layer; }

bool addOptionTable(Patient& op) {
  if (op.node.code == Op::Reshape && lacksShape(op.use) && op.isStored(1)) {
    op.node.options = Options::of(ReshapeOptions{integersOf(op.value(1))});
    return true;
  }
  if (op.node.options.table() || op.node.output() == kNoTensor) return false;
  const DType result = op.use.output().dtype;
  switch (op.node.code) {
    case Op::FullyConnected: op.node.options = Options::of(FullyConnectedOptions()); break;
    case Op::MirrorPad: op.node.options = Options::of(MirrorPadOptions()); break;
    case Op::Shape: op.node.options = Options::of(ShapeOptions{result}); break;
    case Op::ArgMax: op.node.options = Options::of(ArgMaxOptions{result}); break;
    case Op::ArgMin: op.node.options = Options::of(ArgMinOptions{result}); break;
    case Op::Unique: op.node.options = Options::of(UniqueOptions{op.use.output(1).dtype}); break;
    default: return false;
  }
  return true;
}

bool addZeroBias(Patient& op) {
  const OperatorUse& use = op.use;
  const bool isDepthwise = op.node.code == Op::DepthwiseConv2D;
  if ((!isDepthwise && op.node.code != Op::Conv2D) || use.has(2) || use.inputShape(1).size() != 4)
    return false;
  TensorType type{usualBiasType(use), {use.inputShape(1)[isDepthwise ? 3 : 0]}};
  if (use.input(0).isQuantized() && use.input(1).isQuantized()) {
    Quantization products{.scales = use.input(1).quantization->scales};
    for (float& scale : products.scales) scale *= use.input(0).scale();
    products.zeroPoints.resize(products.scales.size());
    type.quantization = std::make_shared<Quantization>(std::move(products));
  }
  return op.setInput(2, Value::zeros(type));
}

bool storeBiasAsRead(Patient& op) {
  const OperatorUse& use = op.use;
  const size_t bias = LayerOperands(operatorOf(op.node)).bias;
  if (!isLayer(op.node) || !op.isStored(bias)) return false;
  const TensorType& stored = use.input(bias);
  const DType read = usualBiasType(use);
  const bool isNarrow =
      isInteger(stored.dtype) && isInteger(read) && elementSize(stored.dtype) < elementSize(read);
  const bool canBeStated =
      read == DType::Int64 && stored.dtype == DType::Int32 && stored.rank() == 1;
  if (canBeStated && op.setOption("quantized_bias_type", static_cast<int64_t>(DType::Int32)))
    return op.node.options != use.node.options;
  if (!isNarrow && stored.rank() == 1) return false;
  Value value = op.value(bias);
  TensorType type = value.type().withShape({value.count()});
  if (type.isPerChannel()) {
    auto alongVector = std::make_shared<Quantization>(*type.quantization);
    alongVector->axis = 0;
    type.quantization = std::move(alongVector);
  }
  if (!isNarrow) return op.setInput(bias, {type, value.bytes()});
  type.dtype = read;
  op.setOption("quantized_bias_type", static_cast<int64_t>(DType::Float32));
  return op.setInput(bias, fromIntegers(type, integersOf(value)));
}

bool narrowIndices(Patient& op) {
  const KernelRow& row = *findKernel(op.node.code);
  bool isMended = false;
  for (size_t i = 0; i < op.use.node.inputs.size(); ++i) {
    if (row.inputSlot(i) != Slot::Index || !op.isStored(i) || op.use.inputIs(i, row.indices) ||
        !isInteger(op.use.input(i).dtype))
      continue;
    const Value narrow = cast(op.value(i), DType::Int32);
    if (integersOf(narrow) == integersOf(op.value(i))) isMended = op.setInput(i, narrow);
  }
  return isMended;
}

bool dropEmptyOperands(Patient& op) {
  const Surroundings& around = op.use.around;
  const auto isEmpty = [&](TensorId id) {
    return around.hasFixedShape(id) && elementCount(around.shape(id)) == 0;
  };
  return op.node.code == Op::Concatenation && !std::ranges::all_of(op.node.inputs, isEmpty) &&
         std::erase_if(op.node.inputs, isEmpty) > 0;
}

bool rescaleInsteadOfShifting(Patient& op) {
  return cannotShift(op.use) && op.setOption("pot_scale_int16", 0);
}

struct Repair {
  bool (*make)(Patient&);
  /// With a place for "3 operators".
  std::string_view done;
};

constexpr Repair kRepairs[] = {
    {addOptionTable, "gave {} the option table that TFLite reads"},
    {addZeroBias, "gave {} a bias of zeros, which TFLite demands"},
    {storeBiasAsRead, "made the bias of {} one that TFLite reads"},
    {narrowIndices, "stored the indices of {} as int32"},
    {dropEmptyOperands, "took the empty operands out of {}"},
    {rescaleInsteadOfShifting, "cleared pot_scale_int16 in {}"},
};

/// TFLite wants as many zero points as scales.
bool spellOutQuantization(Tensor& tensor) {
  const TensorType& type = tensor.type;
  if (!type.quantization || type.quantization->scales.empty() || flawIn(tensor).empty())
    return false;
  Quantization full = *type.quantization;
  if (full.zeroPoints.size() <= 1) full.zeroPoints.assign(full.scales.size(), full.zeroPoint());
  if (!full.isPerChannel()) full.axis = 0;
  if (full == *type.quantization) return false;
  tensor.type.quantization = std::make_shared<Quantization>(std::move(full));
  return true;
}

/// Calls `visit` with each valid operator that TFLite has a kernel for, and stores what it returns.
void reviseOperators(const Model& model, Graph& graph,
                     FunctionRef<Node(const OperatorUse&)> visit) {
  const Topology topology(graph);
  const StaticTypes types(model, graph, topology);
  const StoredSurroundings around(graph, topology, types);
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    const bool isKnown = types.facts(std::ssize(nodes)).problem.empty() && findKernel(node.code);
    nodes.push_back(isKnown ? visit({node, around}) : node);
  }
  graph.nodes = std::move(nodes);
}

}  // namespace

std::vector<std::string> adopt(Model& model) {
  model.format = Format::Tflite;
  model.version = kSchemaVersion;
  int64_t spelledOut = 0;
  int64_t freedInputs = 0;
  std::map<const Repair*, int64_t> counts;
  for (Graph& graph : model.graphs) {
    for (Tensor& tensor : graph.tensors) spelledOut += spellOutQuantization(tensor);
    for (const TensorId id : graph.inputs)
      freedInputs += graph.hasTensor(id) && std::exchange(graph.tensors[id].data, nullptr);
    std::vector<Tensor> added;
    reviseOperators(model, graph, [&](const OperatorUse& use) {
      Patient patient(use, added);
      if (objectionsTo(use, neededVersion(use)).kernels() == 0) return patient.node;
      for (const Repair& repair : kRepairs) {
        if (repair.make(patient)) ++counts[&repair];
      }
      return patient.node;
    });
    std::ranges::move(added, std::back_inserter(graph.tensors));
    reviseOperators(model, graph, [](const OperatorUse& use) {
      Node node = use.node;
      node.version = neededVersion(use);
      return node;
    });
  }
  std::vector<std::string> lines;
  if (spelledOut > 0)
    lines.push_back(
        fmt::format("spelled out the quantization of {} for TFLite", plural(spelledOut, "tensor")));
  if (freedInputs > 0) {
    lines.push_back(
        fmt::format("dropped the stored values of {}, which TFLite would not let an app set",
                    plural(freedInputs, "input")));
  }
  for (const auto& [repair, count] : counts)
    lines.push_back(fmt::format(fmt::runtime(repair->done), plural(count, "operator")));
  return lines;
}

}  // namespace cs::tflite
