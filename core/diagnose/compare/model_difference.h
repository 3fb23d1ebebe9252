#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/passes/difference.h"

namespace cs {

/// How the structure of a model departs from its reference's, which stands for the version before.
struct ModelDifference {
  Difference difference;
  /// By operator of the reference: the model's, or kNoNode.
  std::vector<NodeId> nodeMap;
};

/// No log leads from one to the other, so operators correspond where their results were matched.
/// Names and quantization count as no change.
ModelDifference differenceFromReference(const ModelFacts& reference, const ModelFacts& model,
                                        const Comparison& comparison);

}  // namespace cs
