#pragma once

#include "core/diagnose/match/hint.h"
#include "core/diagnose/match/reference.h"

namespace cs {

/// By tensor of the model: the reference's that is matched with it, or -1.
using Counterparts = std::vector<int32_t>;

/// What the place of an operator in both graphs, and its weights, say about its results.
class StructureHints {
 public:
  StructureHints(const DataFlow& ours, const DataFlow& theirs);

  /// The results of the operators that read what this tensor's producer reads, and the outputs.
  std::vector<Hint> of(TensorId tensor, const Counterparts& counterparts) const;
  /// The results of the operators that have its producer's weights.
  std::vector<Hint> byWeights(TensorId tensor) const;

 private:
  /// The tensor's source, and what adapters and fusable operators make of that.
  std::vector<TensorId> reachOf(TensorId theirs) const;
  void addOutputs(TensorId tensor, std::vector<Hint>& hints) const;
  Hint::Trust trustIn(const Node& own, const Node& other, const std::vector<TensorId>& known) const;

  const DataFlow& ours_;
  const DataFlow& theirs_;
  /// The reference's operators, by the number of their weights.
  std::map<int64_t, std::vector<const Node*>> weighted_;
};

/// The stored weights of an operator, which it may read through a DEQUANTIZE; else kNoTensor.
TensorId weightsOf(const DataFlow& flow, const Node& node);

}  // namespace cs
