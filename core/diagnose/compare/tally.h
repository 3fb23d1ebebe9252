#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/match/matching.h"

namespace cs {

/// Adds up the errors of the matched tensors, record after record, in a Comparison.
class Tally {
 public:
  /// Lists the matches and what is left over. `result` and what `request` refers to, but for its
  /// record, must outlive the tally.
  Tally(const PairingRequest& request, const std::vector<TensorPair>& matches, Comparison& result);

  void startRecord(std::string name, const Trace& plain);
  /// Returns the reference's value in the tensor's type, for later operators to read, or none.
  Value measure(TensorId id, const Value& local);
  const RecordValues& record() const { return record_; }
  void finishRecord();

 private:
  /// Of one record. Lower is worse.
  struct Health {
    /// The first whose local error is above the limit for noise.
    size_t faultyRow = SIZE_MAX;
    /// That row's local SQNR, or the lowest if there is no such row.
    double db = kExactDb;

    auto operator<=>(const Health&) const = default;
  };

  RecordValues::Triple measureRow(size_t row, const Value& local, const Value& plain);

  const DataFlow& flow_;
  const Reference& reference_;
  Comparison& result_;
  /// By tensor: its places in the result.
  std::vector<std::vector<size_t>> rowsOf_;
  RecordValues record_;
  Health health_;
  std::optional<Health> worstHealth_;
};

}  // namespace cs
