#pragma once

#include "core/diagnose/match/reference.h"
#include "core/diagnose/match/tensor_pair.h"

// Both sides of a comparison must start from the same real numbers.

namespace cs {

/// For each input of the reference model, in its order, the model's input that feeds it: by name,
/// and else by position among those that fit. Throws if there is none.
std::vector<TensorPair> pairInputs(const Graph& graph, const std::vector<Value>& inputs,
                                   const Graph& reference);

/// The reference model's inputs. Where only they are quantized, `inputs` get the same rounding.
std::vector<Value> shareInputs(const Graph& graph, std::vector<Value>& inputs,
                               const Graph& reference, const std::vector<TensorPair>& pairs);

/// The inputs that a dump holds, by name or by value. With `mayAdopt`, a named one replaces the
/// given one; otherwise this throws if the two differ.
std::vector<TensorPair> findDumpedInputs(const Graph& graph, std::vector<Value>& inputs,
                                         const Reference& dump, bool mayAdopt);

}  // namespace cs
