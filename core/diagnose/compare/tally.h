#pragma once

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/match/matching.h"

namespace cs {

/// Adds up the errors of the matched tensors, record after record, in a Comparison.
class Tally {
 public:
  /// Lists the matches and what is left over. `result` and the request's flow must outlive the
  /// tally.
  Tally(const PairingRequest& request, const std::vector<TensorPair>& matches, Comparison& result);

  /// One record, as it is gathered.
  struct Sheet {
    RecordValues values;
    /// By matched tensor, as ComparedTensor has it.
    std::map<size_t, std::string> misfits{};
  };

  // Any thread may fill a sheet, while another adds earlier ones.
  Sheet startSheet(std::string name, const Trace& plain) const;
  /// Returns the reference's value in the tensor's type, for later operators to read, or none.
  Value enter(Sheet& sheet, const std::vector<ReferenceTensor>& reference, TensorId id,
              const Value& local) const;

  void add(const Sheet& sheet);

 private:
  /// Of one record. Lower is worse.
  struct Health {
    /// The first whose local error is above the limit for noise.
    size_t faultyRow = SIZE_MAX;
    /// That row's local SQNR, or the lowest if there is no such row.
    double db = kExactDb;

    auto operator<=>(const Health&) const = default;
  };

  Health measure(size_t row, const RecordValues::Triple& values);

  const DataFlow& flow_;
  Comparison& result_;
  /// By tensor: its places in the result.
  std::vector<std::vector<size_t>> rowsOf_;
  std::optional<Health> worstHealth_;
};

}  // namespace cs
