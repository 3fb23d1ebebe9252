#pragma once

#include <optional>

#include "core/ir/value.h"

namespace cs {

/// What a variant tensor holds: TensorFlow's list of tensors. A copy shares the items, and changing
/// one takes logarithmic time and memory, so every version in a long loop can be kept.
class TensorList {
 public:
  static constexpr int64_t kLongest = 10'000'000;

  /// `itemShape` has -1 for a free dimension, and is absent if even the rank is free.
  explicit TensorList(std::optional<Shape> itemShape) : itemShape_(std::move(itemShape)) {}

  /// Null unless `value` was made by `toValue`.
  static const TensorList* heldBy(const Value& value);
  /// A variant scalar, whose one element is the list's size.
  Value toValue() const;

  const std::optional<Shape>& itemShape() const { return itemShape_; }
  int64_t size() const { return size_; }
  /// Empty if the item was never set. Like `set`, it throws if the index is outside.
  Value at(int64_t index) const;
  std::vector<Value> items() const;

  /// Throws unless the item fits `itemShape`.
  void set(int64_t index, Value item);
  void resize(int64_t size);

 private:
  struct Branch;
  using BranchPtr = std::shared_ptr<const Branch>;

  static BranchPtr withItem(const BranchPtr& branch, int64_t path, Value item);
  void requireIndex(int64_t index) const;

  std::optional<Shape> itemShape_;
  int64_t size_ = 0;
  BranchPtr root_;
};

/// The items' elements one after another, as a tensor of `type`. An empty item stands for
/// `unsetCount` zeros.
Value joinItems(const TensorType& type, std::span<const Value> items, int64_t unsetCount);

/// What to show of a value: of a list, its items along a new first axis, with zeros for those
/// not set, or as one vector if they cannot be stacked. Any other value stays as it is.
Value visibleElements(const Value& value);

}  // namespace cs
