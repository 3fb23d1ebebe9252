#pragma once

#include <deque>

#include "core/base/function_ref.h"
#include "core/run/interpreter.h"

namespace cs {

/// A tensor as it was from one position of a run on. The results of step n have position n + 1.
struct TensorVersion {
  int64_t position;
  TensorRef tensor;
  auto operator<=>(const TensorVersion&) const = default;
};

/// What a run has computed, within a budget: values, and interpreters to replay from.
class History {
 public:
  struct Checkpoint {
    int64_t position;
    Interpreter interpreter;
  };

  History(const Interpreter& atStart, int64_t budget);

  void setBudget(int64_t bytes);
  int64_t bytes() const { return valueBytes_ + checkpointBytes_; }

  /// Drops the values that were stored longest ago if it must, but not the fact that they existed.
  void store(TensorVersion version, const Value& value);
  /// The last version up to `position`.
  std::optional<TensorVersion> latest(TensorRef tensor, int64_t position) const;
  /// Empty if it has been dropped.
  Value find(TensorVersion version) const;

  /// Keeps a copy of a few of the interpreters that it is offered.
  void offerCheckpoint(int64_t position, const Interpreter& interpreter);
  /// The last one up to `position`.
  const Checkpoint& checkpoint(int64_t position) const;

  /// Forgets all after `position`.
  void truncate(int64_t position);

 private:
  static constexpr int64_t kMostCheckpoints = 16;

  void keepCheckpoints(FunctionRef<bool(const Checkpoint&)> isKept);
  void dropOverBudget();

  int64_t budget_;
  /// By tensor, ascending.
  std::map<TensorRef, std::vector<int64_t>> positions_;
  std::map<TensorVersion, Value> values_;
  std::deque<TensorVersion> storeOrder_;
  int64_t valueBytes_ = 0;
  std::vector<Checkpoint> checkpoints_;
  int64_t checkpointInterval_ = 512;
  int64_t checkpointBytes_ = 0;
};

}  // namespace cs
