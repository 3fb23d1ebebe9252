#pragma once

#include <optional>

#include "core/compute/error_sums.h"
#include "core/ir/model.h"

namespace cs {

/// circle-eval-diff's measures of one output, with the model first and the reference second. Those
/// of records add up.
struct OutputDistance {
  /// Of one record: two numeric values of one size.
  static OutputDistance between(const Value& own, const Value& reference);
  OutputDistance& operator+=(const OutputDistance& other);

  /// By circle-eval-diff's name for it, in lower case: "mae", "mape", "mpeir", "mse", "top1_match"
  /// and "top5_match". A division by 0 makes infinity or NaN, as it does there.
  std::vector<std::pair<std::string, double>> measures() const;

  std::string name{};
  int64_t records = 0;
  ErrorSums errors{};
  double relativeErrors = 0;
  double peakErrorShares = 0;
  double sharedOfTop1 = 0;
  double sharedOfTop5 = 0;
};

/// For each output of the model, the position of the reference's: by name, and else the next of its
/// size. Nothing if there is none.
std::vector<std::optional<size_t>> pairOutputs(const Graph& graph,
                                               const std::vector<Value>& outputs,
                                               const Graph& reference,
                                               const std::vector<Value>& theirs);

}  // namespace cs
