#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// Adds up the errors of the matched tensors, record after record, in a Comparison.
class Tally {
 public:
  /// Lists the matches, the outputs and what is left over. `result` and the flows must outlive the
  /// tally. `referenceFlow` is null for a dump.
  Tally(const DataFlow& flow, const Reference& reference, const DataFlow* referenceFlow,
        const std::vector<TensorPair>& inputMatches, const std::vector<TensorPair>& matches,
        Comparison& result);

  void add(RecordValues record);
  /// Gives each tensor that departs its fault.
  void finish();
  /// The worst record, and a few others.
  std::vector<const RecordValues*> sample() const;

 private:
  /// Of one record. Lower is worse.
  struct Health {
    /// The first that departs.
    size_t faultyRow = SIZE_MAX;
    /// The negated error of that row, or else of the outputs.
    double calm = 0;

    auto operator<=>(const Health&) const = default;
  };
  struct WorstRecord {
    NoiseAccount account;
    std::string name;
  };

  void findOutputs(const DataFlow* referenceFlow);
  std::string departureOf(size_t row);

  const DataFlow& flow_;
  Comparison& result_;
  /// By row: the record that exceeds what it is allowed by most.
  std::vector<WorstRecord> worstOf_;
  std::optional<Health> worstHealth_;
  int64_t worstIndex_ = 0;
  std::vector<RecordValues> firstRecords_;
};

}  // namespace cs
