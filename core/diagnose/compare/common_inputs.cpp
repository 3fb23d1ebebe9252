#include "core/diagnose/compare/common_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/encoding.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

constexpr double kSameInputDb = 25;

bool isReal(const TensorType& type) { return isFloat(type.dtype) || type.isQuantized(); }

/// How the reference's input is laid out. Nothing if it cannot take the value.
std::optional<Ints> layoutFor(const Value& value, const Tensor& wanted) {
  if (value.dtype() != wanted.type.dtype &&
      (isReal(value.type()) != isReal(wanted.type) || !isNumeric(value.dtype()) ||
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
        pair.axes = *axes;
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

std::vector<Value> shareInputs(const Graph& graph, std::vector<Value>& inputs,
                               const Graph& reference, const std::vector<TensorPair>& pairs) {
  std::vector<Value> shared;
  for (const TensorPair& pair : pairs) {
    Value& own = inputs[std::ranges::find(graph.inputs, pair.tensor) - graph.inputs.begin()];
    const TensorType& wanted = reference.tensors[pair.reference].type;
    Value theirs = own;
    if (!pair.axes.empty())
      theirs = relaid(own, permuted(own.shape(), pair.axes), inverseOf(pair.axes));
    if (!reference.tensors[pair.reference].hasUnknownDimension() ||
        theirs.count() == wanted.count())
      theirs = relaid(theirs, wanted.shape, {});
    shared.push_back(encodedAs(theirs, wanted));
    if (wanted.isQuantized() && !own.type().isQuantized())
      own = encodedAs(relaid(shared.back(), own.shape(), pair.axes), own.type());
  }
  return shared;
}

std::vector<TensorPair> findDumpedInputs(const Graph& graph, std::vector<Value>& inputs,
                                         const Reference& dump, bool mayAdopt) {
  std::vector<TensorPair> matches;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorId id = graph.inputs[i];
    const std::string key = nameKey(graph.tensors[id].name);
    for (int32_t index = 0; index < std::ssize(dump.tensors); ++index) {
      const ReferenceTensor& dumped = dump.tensors[index];
      const std::optional<Alignment> alignment = align(inputs[i], dumped);
      if (!alignment) continue;
      const bool isNamed =
          nameKey(dumped.name) == key ||
          (dumped.isPrinted() && dumped.name.ends_with(": " + graph.tensors[id].name));
      if (!isNamed) {
        const double limit = inputs[i].type().isQuantized()
                                 ? kSameInputDb
                                 : std::max(kSameInputDb, noiseLimitDb(dump.precision));
        if (alignment->isTelling && alignment->likeness >= limit)
          matches.push_back({id, index, PairedBy::Values, alignment->axes});
        continue;
      }
      if (mayAdopt) {
        const Value typed = typedLike(dumped, inputs[i].type());
        const Shape& shape = inputs[i].shape();
        inputs[i] = encodedAs(relaid(typed, shape, layoutsFitting(shape, typed.shape())[0]),
                              inputs[i].type());
      }
      require(mayAdopt || alignment->likeness >= kSameInputDb,
              "it was made from another input: its '{}' differs from the one given",
              printable(dumped.name));
      matches.push_back({id, index, PairedBy::Name, alignment->axes});
    }
  }
  return matches;
}

}  // namespace cs
