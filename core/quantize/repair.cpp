#include "core/quantize/repair.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/diagnose/compare/common_inputs.h"
#include "core/quantize/graph_editing.h"
#include "core/quantize/report.h"

namespace cs {
namespace {

/// The type that most quantized results have. Float32 if there are none.
DType activationTypeIn(const Model& model) {
  std::map<DType, int64_t> counts{{DType::Float32, 0}};
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (graph.hasTensor(node.output()) && graph.tensors[node.output()].type.isQuantized() &&
          elementSize(graph.tensors[node.output()].type.dtype) <= 2)
        ++counts[graph.tensors[node.output()].type.dtype];
    }
  }
  return std::ranges::max_element(counts, {}, &std::pair<const DType, int64_t>::second)->first;
}

DType portTypeOf(const Graph& graph, const std::vector<TensorId>& ports) {
  const auto found = std::ranges::find_if(
      ports, [&](TensorId id) { return graph.tensors[id].type.isQuantized(); });
  return found == ports.end() ? DType::Float32 : graph.tensors[*found].type.dtype;
}

bool hasWeightsOf(const Model& model, DType dtype) {
  return std::ranges::any_of(model.graphs, [&](const Graph& graph) {
    return std::ranges::any_of(graph.tensors, [&](const Tensor& tensor) {
      return tensor.data && tensor.type.isQuantized() && tensor.type.dtype == dtype;
    });
  });
}

/// The records of one model as another takes them, unclipped where they were given so.
class Refitted final : public Records {
 public:
  Refitted(RecordsPtr records, const Model& fromModel, int32_t from, const Model& toModel,
           int32_t to)
      : records_(std::move(records)),
        fromModel_(fromModel),
        toModel_(toModel),
        from_(fromModel.graphs[from]),
        to_(toModel.graphs[to]) {}

  int64_t size() const override { return records_->size(); }
  bool isCollection() const override { return records_->isCollection(); }
  bool isSequence() const override { return records_->isSequence(); }
  Provenance provenance() const override { return records_->provenance(); }
  ClassNames classNames() const override { return records_->classNames(); }

 private:
  InputRecord load(int64_t index) const override {
    InputRecord record = records_->read(index);
    const RecordInputs own{record.values, record.given.empty() ? record.values : record.given};
    record.values =
        shareInputs(from_, own, to_, pairInputs(fromModel_, from_, own.values, toModel_, to_))
            .values;
    record.given.clear();
    return record;
  }

  RecordsPtr records_;
  const Model& fromModel_;
  const Model& toModel_;
  const Graph& from_;
  const Graph& to_;
};

/// Code that keeps the old scale is off by under a hundredth of a step, anywhere in the range.
bool servesAsBefore(const TensorType& was, const TensorType& is) {
  if (was.dtype != is.dtype) return false;
  if (!was.isQuantized() || was.isPerChannel() || is.isPerChannel()) return sameEncoding(was, is);
  const auto [lowest, highest] = rangeOf(was.dtype);
  const double steps = static_cast<double>(highest) - static_cast<double>(lowest);
  return was.zeroPoint() == is.zeroPoint() && std::abs(is.scale() / was.scale() - 1) * steps < 0.01;
}

}  // namespace

void noteMovedPorts(const Graph& old, const Graph& now, std::vector<std::string>& notices) {
  for (const auto ports : {&Graph::inputs, &Graph::outputs}) {
    for (size_t i = 0; i < std::min((old.*ports).size(), (now.*ports).size()); ++i) {
      const TensorType& was = old.tensors[(old.*ports)[i]].type;
      const TensorType& is = now.tensors[(now.*ports)[i]].type;
      if (servesAsBefore(was, is)) continue;
      notices.push_back(fmt::format(
          "{} {} is now {}{}, which the code on the device must follow",
          ports == &Graph::inputs ? "input" : "output", i, nameOf(is.dtype),
          is.isQuantized()
              ? fmt::format(" with scale {:.6g} and zero point {}", is.scale(), is.zeroPoint())
              : ""));
    }
  }
}

Recipe recipeLike(const Model& quantized, int32_t entry) {
  const DType inside = activationTypeIn(quantized);
  require(inside != DType::Float32, "it has no quantized activations");
  const bool isOnes = quantized.format == Format::Circle && !hasWeightsOf(quantized, DType::Int8);
  const Precision ofInt8 = hasWeightsOf(quantized, DType::Int4) ? Precision::Int4 : Precision::Int8;
  const Graph& graph = quantized.graphs[entry];
  return {.precision = inside == DType::Int16 ? (isOnes ? Precision::Int16 : Precision::Int16x8)
                       : inside == DType::Uint8 && isOnes ? Precision::Uint8
                                                          : ofInt8,
          .inputType = portTypeOf(graph, graph.inputs),
          .outputType = portTypeOf(graph, graph.outputs)};
}

bool canRepair(const ModelFacts& quantized, const Reference& reference) {
  return reference.model && activationTypeIn(*reference.model) == DType::Float32 &&
         !hasWeightsOf(*reference.model, DType::Int8) &&
         activationTypeIn(quantized.model()) != DType::Float32;
}

Quantized repairModel(const ModelPtr& quantized, const Reference& original, const TrialSetup& setup,
                      std::optional<Target> target) {
  require(canRepair(ModelFacts(quantized), original),
          "repairing takes a quantized model, and its float original as the reference");
  require(quantized->graphs.size() == original.model->graphs.size(),
          "the reference has other subgraphs, and so is not its original");
  require(setup.records && !setup.records->isRandom(),
          "repairing needs calibration data: a hundred or so records like those that the model "
          "will get");
  const int32_t entry = entryPoint(*quantized, setup.signature).graph;
  const auto source = std::make_shared<Model>(*original.model);
  source->format = quantized->format == Format::Circle ? Format::Circle : source->format;
  const auto signature = std::ranges::find(source->signatures, original.graph, &Signature::graph);
  TrialSetup theirs = setup;
  theirs.signature = signature == source->signatures.end() ? "" : signature->key;
  theirs.records =
      std::make_shared<Refitted>(setup.records, *quantized, entry, *source, original.graph);
  QuantizeRequest request{.recipe = recipeLike(*quantized, entry), .measuresSensitivity = true};
  if (!isOnlyInCircle(request.recipe.precision)) request.recipe.target = target;
  Quantized repaired = quantizeModel(source, {theirs}, request);

  // Units that are mixed at a port cannot share its one scale.
  const DType in = request.recipe.inputType;
  const DType out = request.recipe.outputType;
  std::set<std::pair<DType, DType>> tried{{in, out}};
  for (const auto& ports : {std::pair(DType::Float32, out), std::pair(in, DType::Float32),
                            std::pair(DType::Float32, DType::Float32)}) {
    if (!isStillBroken(repaired) || !tried.insert(ports).second) continue;
    std::tie(request.recipe.inputType, request.recipe.outputType) = ports;
    Quantized other = quantizeModel(source, {theirs}, request);
    if (!isStillBroken(other)) repaired = std::move(other);
  }
  noteMovedPorts(quantized->graphs[entry], repaired.result.model.graphs[original.graph],
                 repaired.result.notices);
  repaired.result.logs = logsByName(*quantized, repaired.result.model);
  return repaired;
}

}  // namespace cs
