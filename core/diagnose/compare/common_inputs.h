#pragma once

#include "core/diagnose/compare/record_values.h"
#include "core/diagnose/match/data_flow.h"
#include "core/diagnose/match/tensor_pair.h"

// Both sides of a comparison must start from the same real numbers.

namespace cs {

/// For each input of the reference model, in its order, the model's input that feeds it: by the
/// signatures' names, by the tensors', and else by position among those that fit. Throws if there
/// is none.
std::vector<TensorPair> pairInputs(const Model& model, const Graph& graph,
                                   const std::vector<Value>& inputs, const Model& referenceModel,
                                   const Graph& reference);

/// The reference model's inputs: the values as they were given, in its own type and layout.
RecordInputs shareInputs(const Graph& graph, const RecordInputs& inputs, const Graph& reference,
                         const std::vector<TensorPair>& pairs);

}  // namespace cs
