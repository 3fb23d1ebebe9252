#include "core/diagnose/compare/common_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

/// How the reference's input is laid out. Nothing if it cannot take the value.
std::optional<Ints> layoutFor(const Value& value, const Tensor& wanted) {
  if (value.dtype() != wanted.type.dtype &&
      (holdsReals(value.type()) != holdsReals(wanted.type) || !isNumeric(value.dtype()) ||
       !isNumeric(wanted.type.dtype))) {
    return std::nullopt;
  }
  if (fitsShape(value.shape(), wanted.shapeWithUnknowns())) return Ints();
  if (!isSaneShape(wanted.type.shape) || value.count() != wanted.type.count()) return std::nullopt;
  return layoutsFitting(value.shape(), wanted.type.shape)[0];
}

}  // namespace

std::vector<TensorPair> pairInputs(const Model& model, const Graph& graph,
                                   const std::vector<Value>& inputs, const Model& referenceModel,
                                   const Graph& reference) {
  std::vector<TensorPair> pairs;
  for (const TensorId id : reference.inputs) {
    require(reference.hasTensor(id), "its input tensor {} does not exist", id);
    pairs.push_back({kNoTensor, id, PairedBy::Structure});
  }
  std::vector<bool> isTaken(inputs.size());
  enum By : uint8_t { kPort, kName, kPosition };
  for (const By by : {kPort, kName, kPosition}) {
    for (TensorPair& pair : pairs) {
      const Tensor& wanted = reference.tensors[pair.reference];
      const std::string_view port = portName(referenceModel, reference, pair.reference);
      const auto fits = [&](TensorId id) {
        if (by == kPort) return !port.empty() && portName(model, graph, id) == port;
        return by == kPosition || graph.tensors[id].name == wanted.name;
      };
      for (size_t i = 0; i < inputs.size() && pair.tensor == kNoTensor; ++i) {
        if (isTaken[i] || !fits(graph.inputs[i])) continue;
        const std::optional<Ints> axes = layoutFor(inputs[i], wanted);
        if (!axes) continue;
        pair.tensor = graph.inputs[i];
        pair.alignment.axes = *axes;
        isTaken[i] = true;
      }
      if (by != kPosition || pair.tensor != kNoTensor) continue;
      std::vector<std::string> types;
      for (const Value& input : inputs) types.push_back(formatType(input.type()));
      fail("its input '{}' takes {}, and none of the model's fits: they are {}",
           tensorLabel(reference, pair.reference), formatType(wanted.type),
           types.empty() ? "none" : join(types));
    }
  }
  return pairs;
}

RecordInputs shareInputs(const Graph& graph, const RecordInputs& inputs, const Graph& reference,
                         const std::vector<TensorPair>& pairs) {
  RecordInputs shared;
  for (const TensorPair& pair : pairs) {
    const Tensor& wanted = reference.tensors[pair.reference];
    const Ints& axes = pair.alignment.axes;
    Value given = inputs.given[std::ranges::find(graph.inputs, pair.tensor) - graph.inputs.begin()];
    if (!axes.empty()) given = relaid(given, permuted(given.shape(), axes), inverseOf(axes));
    if (!wanted.hasUnknownDimension() || given.count() == wanted.type.count())
      given = relaid(given, wanted.type.shape, {});
    shared.values.push_back(encodedAs(given, wanted.type));
    shared.given.push_back(given);
  }
  return shared;
}

}  // namespace cs
