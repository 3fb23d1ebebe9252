#pragma once

#include "core/passes/edit_log.h"
#include "core/quantize/layer.h"
#include "core/quantize/ranges.h"
#include "core/quantize/recipe.h"

namespace cs {

/// By subgraph and operator.
using Precisions = std::vector<std::vector<Recipe::Hold>>;

/// What has been settled about a float model's quantized form.
struct Blueprint {
  const Recipe& recipe;
  Precisions precisions;
  const Ranges& ranges;
  /// By layer. The weights count only for the recipe's own type.
  const std::map<NodeRef, RoundedWeights>* weights = nullptr;
  const std::map<NodeRef, std::vector<float>>* biasShifts = nullptr;
};

/// Each operator gets the first of its precision, int8 for int4, and float that the recipe's target
/// runs rightly, and `precisions` say which. `rewrites` counts those that are not float.
PassResult build(const Model& model, Blueprint& blueprint);

}  // namespace cs
