#pragma once

#include "core/base/function_ref.h"
#include "core/ops/linear/linear.h"

namespace cs {

/// The weights of a plan, as its loops read them.
struct PreparedWeights {
  struct Factor {
    std::optional<PackedWeights> packed;
    /// For integer sums: of each group, by column.
    std::vector<std::vector<int32_t>> weightSums;
  };

  /// One for each product.
  std::vector<Factor> factors;
  /// Of a depthwise plan.
  Value byChannel;
};

struct SharedWeights {
  std::shared_ptr<const PreparedWeights> weights;
  /// If not, they are to be used once and let go.
  bool isWithinBudget;
};

/// What any kernel holds for the same constant, lanes and layout, be it of another signature, run
/// or model; else what `prepare` gives.
SharedWeights shareWeights(const Value& constant, DType lanes, const LinearPlan& plan,
                           FunctionRef<PreparedWeights()> prepare);

/// What all kernels may hold together: at first a quarter of the machine's memory. Returns the
/// earlier one.
int64_t setPreparedWeightsBudget(int64_t bytes);
int64_t preparedWeightsBytes();

}  // namespace cs
