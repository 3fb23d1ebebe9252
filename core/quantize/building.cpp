#include "core/quantize/building.h"

#include <algorithm>

#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/ops/static_types.h"
#include "core/passes/operations.h"
#include "core/quantize/graph_editing.h"
#include "core/quantize/scale_plan.h"

namespace cs {
namespace {

/// Fewer weights than these save less than their scales take.
constexpr int64_t kFewestDynamicWeights = 1024;
constexpr float kLargestFloat16 = 65504;

bool isEntry(const Model& model, int32_t graph) {
  return graph == 0 || std::ranges::count(model.signatures, graph, &Signature::graph) > 0;
}

template <class Stored>
const Stored* find(const std::map<NodeRef, Stored>* all, NodeRef node) {
  const auto found = all ? all->find(node) : typename std::map<NodeRef, Stored>::const_iterator();
  return all && found != all->end() ? &found->second : nullptr;
}

class GraphBuilder {
 public:
  GraphBuilder(const Model& model, int32_t index, const Blueprint& blueprint, Rewriter& rewriter)
      : index_(index),
        graph_(model.graphs[index]),
        blueprint_(blueprint),
        precisions_(blueprint.precisions[index]),
        rewriter_(rewriter),
        topology_(graph_),
        plan_(graph_, precisions_, blueprint.ranges.ofGraph(index)),
        hasPorts_(isEntry(model, index)),
        copies_(graph_.tensors.size()) {}

  int64_t run() {
    for (const TensorId id : graph_.inputs) {
      if (isFloatActivation(graph_, id)) retype(id, portEncoding(id, blueprint_.recipe.inputType));
    }
    for (const NodeId id : topology_.order()) rebuild(id);
    return std::ranges::count_if(
        precisions_, [](Recipe::Hold each) { return each.precision != Precision::Float; });
  }

 private:
  const TensorType& typeOf(TensorId id) const { return rewriter_.graph().tensors[id].type; }

  Tensor encodedLike(TensorId id, const TensorType& encoding, bool isNew) const {
    Tensor tensor = graph_.tensors[id];
    tensor.type = encoding.withShape(tensor.type.shape);
    if (isNew)
      std::tie(tensor.name, tensor.data) =
          std::pair(tensorLabel(graph_, id) + "_" + nameOf(encoding.dtype), nullptr);
    return tensor;
  }

  void retype(TensorId id, const TensorType& encoding) {
    if (encoding.dtype != DType::Float32) rewriter_.declare(id, encodedLike(id, encoding, false));
  }

  /// The two types of 8 bits differ only in their zero points.
  TensorType portEncoding(TensorId id, DType dtype) const {
    const bool isBothPorts = topology_.isInput(id) && topology_.isOutput(id);
    if (!hasPorts_ || isBothPorts || graph_.tensors[id].data ||
        blueprint_.ranges[{index_, id}].isEmpty())
      return {};
    const DType inside = activationTypeOf(blueprint_.recipe.precision);
    if (dtype == inside || elementSize(dtype) != 1 || elementSize(inside) != 1)
      return plan_.encodingOf(id, dtype);
    const TensorType twin = plan_.encodingOf(id, inside);
    return {dtype,
            {},
            perTensorQuantization(
                twin.scale(), twin.zeroPoint() + rangeOf(dtype).lowest - rangeOf(inside).lowest)};
  }

  /// TFLite's QUANTIZE does not widen, and takes no int16 to uint8.
  bool convertsDirectly(DType from, DType to) const {
    if (from == to || from == DType::Float32 || to == DType::Float32 ||
        isOnlyInCircle(blueprint_.recipe.precision))
      return true;
    return from == DType::Int16
               ? to == DType::Int8
               : elementSize(to) == 1 ||
                     (from == DType::Int8 && blueprint_.recipe.target == Target::Micro);
  }

  /// Writes `original`'s values to `result`, which has its type already.
  void convert(TensorId original, TensorId result, NodeId anchor) {
    TensorId from = copies_[original].empty() ? original : copies_[original][0];
    if (!convertsDirectly(typeOf(from).dtype, typeOf(result).dtype))
      from = copyOf(original, {}, anchor);
    addNode(rewriter_,
            make(typeOf(result).dtype == DType::Float32 ? Op::Dequantize : Op::Quantize, {from}),
            result, anchor);
    copies_[original].push_back(result);
  }

  TensorId copyOf(TensorId original, const TensorType& encoding, NodeId anchor) {
    if (copies_[original].empty()) copies_[original] = {original};
    for (const TensorId id : copies_[original]) {
      if (typeOf(id).dtype == encoding.dtype && sameEncoding(typeOf(id), encoding)) return id;
    }
    if (isFloatConstant(graph_, original)) {
      const Value reals = decodeConstant(graph_, original);
      return copies_[original].emplace_back(rewriter_.addTensor(makeConstant(
          graph_.tensors[original].name, quantize(reals, encoding.withShape(reals.shape())))));
    }
    const TensorId copy = rewriter_.addTensor(encodedLike(original, encoding, true), true);
    convert(original, copy, anchor);
    return copy;
  }

  TensorId decodedFloat16(TensorId constant, NodeId anchor) {
    if (const auto found = decoded_.find(constant); found != decoded_.end()) return found->second;
    Value reals = decodeConstant(graph_, constant).clone();
    for (float& x : reals.writable<float>())
      x = std::isfinite(x) ? std::clamp(x, -kLargestFloat16, kLargestFloat16) : x;
    const TensorId halves = rewriter_.addTensor(
        makeConstant(graph_.tensors[constant].name, cast(reals, DType::Float16)));
    return decoded_[constant] = addNode(
               rewriter_, make(Op::Dequantize, {halves}),
               {.name = tensorLabel(graph_, constant) + "_float32", .type = reals.type()}, anchor);
  }

  void quantizeLayer(RewriterNode& node, const Layer& layer) {
    const auto [precision, hasOneScale] = precisions_[node.id];
    const DType dtype = weightTypeOf(precision);
    const NodeRef place{index_, node.id};
    const RoundedWeights* rounded =
        dtype == weightTypeOf(blueprint_.recipe.precision) && !hasOneScale
            ? find(blueprint_.weights, place)
            : nullptr;
    const Value reals = rounded ? rounded->reals : layer.weights();
    std::vector<float> steps = rounded ? rounded->steps : stepsOf(layer, reals, dtype);
    if (precision == Precision::Dynamic) {
      // TFLite's reference kernels take no FULLY_CONNECTED of this kind with a scale for each row.
      const bool isProduct = node.code == Op::FullyConnected;
      if (isProduct) node = withOption(node, "asymmetric_quantize_inputs", 1);
      return setConstant(rewriter_, node, layer.weightsAt,
                         quantizeWeights(layer, reals, steps, dtype, hasOneScale || isProduct));
    }

    std::vector<float> bias = layer.bias();
    if (const std::vector<float>* shifts =
            precision == blueprint_.recipe.precision ? find(blueprint_.biasShifts, place) : nullptr)
      std::ranges::transform(bias, *shifts, bias.begin(), std::plus());
    const TensorType input = typeOf(node.inputs[layer.inputAt]);
    const DType biasType = input.dtype == DType::Int16 ? DType::Int64 : DType::Int32;
    // The sums are added to the bias, and the 16-bit kernels keep 48 bits of them.
    const float mostBias = biasType == DType::Int32 ? 0x1p30F : 0x1p46F;
    for (int64_t row = 0; row < layer.rows; ++row)
      steps[row] = std::max(steps[row], std::abs(bias[row]) / mostBias / input.scale());
    const Value weights = quantizeWeights(layer, reals, steps, dtype, hasOneScale);
    setConstant(rewriter_, node, layer.weightsAt, weights);
    const bool mayLackBias = node.code == Op::FullyConnected || node.code == Op::TransposeConv;
    if (mayLackBias && std::ranges::count(bias, 0.0F) == layer.rows &&
        node.input(layer.biasAt) == kNoTensor)
      return;
    Quantization sums{.scales = weights.type().quantization->scales};
    for (float& scale : sums.scales) scale *= input.scale();
    sums.zeroPoints.resize(sums.scales.size());
    setConstant(
        rewriter_, node, layer.biasAt,
        quantize(Value::of({layer.rows}, bias),
                 {biasType, {layer.rows}, std::make_shared<Quantization>(std::move(sums))}));
  }

  void rebuild(NodeId id) {
    const Node& old = graph_.nodes[id];
    RewriterNode node = *rewriter_.node(id);
    const Precision precision = precisions_[id].precision;
    const std::vector<size_t> operands = dataOperandsOf(graph_, old);
    for (const size_t at : operands)
      node.inputs[at] = copyOf(old.inputs[at], plan_.operandOf(id, at), id);
    if (precision == Precision::Float16) {
      for (TensorId& input : node.inputs) {
        if (graph_.hasTensor(input) && isFloatConstant(graph_, input))
          input = decodedFloat16(input, id);
      }
    } else if (const std::optional<Layer> layer = Layer::of(graph_, old);
               layer && precision != Precision::Float) {
      quantizeLayer(node, *layer);
    }
    if (precision != Precision::Float && (node.code == Op::Add || node.code == Op::Sub) &&
        needsCalibration(precision)) {
      if (!node.options.table()) node.options = make(node.code, {}).options;
      node = withOption(node, "pot_scale_int16", 0);
    }

    std::vector<TensorId> ports;
    for (TensorId& result : node.outputs) {
      if (!isFloatActivation(graph_, result)) continue;
      const TensorType made = plan_.resultOf(id, result);
      const TensorType wanted =
          topology_.isOutput(result) ? portEncoding(result, blueprint_.recipe.outputType) : made;
      retype(result, wanted);
      if (wanted.dtype == made.dtype && sameEncoding(wanted, made)) continue;
      ports.push_back(result);
      result = copies_[ports.back()].emplace_back(
          rewriter_.addTensor(encodedLike(result, made, true), true));
    }
    replaceNode(rewriter_, std::move(node));
    for (const TensorId port : ports) convert(port, port, id);
  }

  int32_t index_;
  /// As it was.
  const Graph& graph_;
  const Blueprint& blueprint_;
  const std::vector<Recipe::Hold>& precisions_;
  Rewriter& rewriter_;
  Topology topology_;
  ScalePlan plan_;
  bool hasPorts_;
  /// By tensor of the float graph: those that hold its values, with the one that is computed first.
  std::vector<std::vector<TensorId>> copies_;
  std::map<TensorId, TensorId> decoded_;
};

bool canTake(Precision precision, const Graph& graph, const Node& node,
             const std::vector<Range>& ranges) {
  if (needsCalibration(precision)) return canQuantize(graph, node, ranges);
  if (precision == Precision::Float16) {
    return node.code != Op::Custom && !operatorOf(node).hasEffects() &&
           std::ranges::any_of(node.inputs,
                               [&](TensorId id) { return isFloatConstant(graph, id); });
  }
  const std::optional<Layer> layer = Layer::of(graph, node);
  return layer && layer->rows * layer->columns() >= kFewestDynamicWeights;
}

/// The operators of the result that are invalid, or that the target gets wrong.
std::set<NodeRef> refusedIn(const Model& model, const Recipe& recipe) {
  std::set<NodeRef> refused;
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
    const Graph& graph = model.graphs[index];
    const StaticTypes types(model, graph, Topology(graph));
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      if (!types.facts(id).problem.empty()) refused.insert({index, id});
    }
  }
  if (isOnlyInCircle(recipe.precision)) return refused;
  for (const Obstacle& obstacle : obstaclesTo(recipe.target.value_or(Target::Tflite), model)) {
    if (obstacle.node) refused.insert(*obstacle.node);
  }
  return refused;
}

}  // namespace

PassResult build(const Model& model, Blueprint& blueprint) {
  const auto forEachOperator = [&](FunctionRef<void(NodeRef, Precision&)> visit) {
    for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph) {
      for (NodeId id = 0; id < std::ssize(model.graphs[graph].nodes); ++id)
        visit({graph, id}, blueprint.precisions[graph][id].precision);
    }
  };
  forEachOperator([&](NodeRef at, Precision& precision) {
    const Graph& graph = model.graphs[at.graph];
    if (precision != Precision::Float &&
        !canTake(precision, graph, graph.nodes[at.node], blueprint.ranges.ofGraph(at.graph)))
      precision = Precision::Float;
    if (precision == Precision::Int4 && !Layer::of(graph, graph.nodes[at.node]))
      precision = Precision::Int8;
  });
  for (;;) {
    PassResult result = editGraphs(model, [&](int32_t graph, Rewriter& rewriter) {
      return GraphBuilder(model, graph, blueprint, rewriter).run();
    });
    const std::set<NodeRef> refused = refusedIn(result.model, blueprint.recipe);
    bool isSettled = true;
    forEachOperator([&](NodeRef at, Precision& precision) {
      if (precision == Precision::Float ||
          !refused.contains({at.graph, result.logs[at.graph].nodeMap[at.node]}))
        return;
      precision = precision == Precision::Int4 ? Precision::Int8 : Precision::Float;
      isSettled = false;
    });
    if (isSettled) return result;
  }
}

}  // namespace cs
