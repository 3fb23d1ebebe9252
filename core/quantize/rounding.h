#pragma once

#include "core/quantize/building.h"

// Repairs that change a layer's constants to suit its inputs.

namespace cs {

/// Rounds the weights with compensation for inputs like the samples'. Layers with very long rows
/// are left out.
std::map<NodeRef, RoundedWeights> roundWeights(const ModelPtr& model, const Samples& samples,
                                               DType dtype);

/// For each layer, what its sums lose on average because its weights and its input are rounded.
std::map<NodeRef, std::vector<float>> biasShifts(const ModelPtr& model, const Samples& samples,
                                                 const Blueprint& blueprint);

}  // namespace cs
