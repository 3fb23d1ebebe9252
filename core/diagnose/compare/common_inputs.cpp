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

std::vector<TensorPair> pairInputs(const Graph& graph, const std::vector<Value>& inputs,
                                   const Graph& reference) {
  std::vector<TensorPair> pairs;
  for (const TensorId id : reference.inputs) {
    require(reference.hasTensor(id), "its input tensor {} does not exist", id);
    pairs.push_back({kNoTensor, id, PairedBy::Structure});
  }
  std::vector<bool> isTaken(inputs.size());
  for (const bool byName : {true, false}) {
    for (TensorPair& pair : pairs) {
      const Tensor& wanted = reference.tensors[pair.reference];
      for (size_t i = 0; i < inputs.size() && pair.tensor == kNoTensor; ++i) {
        if (isTaken[i] || (byName && graph.tensors[graph.inputs[i]].name != wanted.name)) continue;
        const std::optional<Ints> axes = layoutFor(inputs[i], wanted);
        if (!axes) continue;
        pair.tensor = graph.inputs[i];
        pair.alignment.axes = *axes;
        isTaken[i] = true;
      }
      if (byName || pair.tensor != kNoTensor) continue;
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
