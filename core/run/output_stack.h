#pragma once

#include "core/data/npy.h"

namespace cs {

/// Joins the outputs of records as they come, each along a new first axis, and holds them once. An
/// output whose shape varies becomes NAME/0, NAME/1 and so on.
class OutputStack {
 public:
  enum class Keeps : uint8_t { Types, Values };
  struct Entry {
    std::string name;
    TensorType type;
    /// Empty if only types are kept.
    Value value;
  };

  /// `add` may be called up to `records` times.
  OutputStack(int64_t records, Keeps keeps) : records_(records), keeps_(keeps) {}
  void add(const std::vector<NamedValue>& outputs);

  std::vector<Entry> entries() const;
  std::vector<NamedValue> values() const;

 private:
  struct Output {
    std::string name;
    /// By record.
    std::vector<TensorTypePtr> types{};
    /// By record, as far as it has the first one's shape. Strings only point at their characters,
    /// so they are not copied here.
    Value block{};
    /// The records after those.
    std::vector<Value> rest{};
  };

  void keep(Output& output, const Value& value) const;

  int64_t records_;
  Keeps keeps_;
  std::vector<Output> outputs_;
};

}  // namespace cs
