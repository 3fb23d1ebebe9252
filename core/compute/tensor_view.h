#pragma once

#include "core/compute/tensor_statistics.h"
#include "core/ir/axis_layout.h"

namespace cs {

/// What a tensor's axes mean as it is stored.
struct StoredLayout {
  std::optional<AxisLayout> layout{};
  int64_t depthMultiplier = 1;

  bool operator==(const StoredLayout&) const = default;
};

/// For each axis of a view, an index or kWholeAxis.
using Slice = Ints;
constexpr int64_t kWholeAxis = -1;

/// A value seen in any layout of its domain, without a copy. An index follows the view's axes; a
/// position counts the value's stored elements.
class TensorView {
 public:
  TensorView() = default;
  /// A layout that the shape cannot have is dropped. By default, the stored one is shown.
  explicit TensorView(Value value, StoredLayout stored = {}, std::optional<AxisLayout> shown = {});

  const Value& value() const { return value_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  const Ints& strides() const { return strides_; }
  std::optional<AxisLayout> layout() const { return layout_; }

  /// The role's letter, or the axis's number where there is no layout.
  std::string axisName(int64_t axis) const;
  /// -1 if there is none.
  int64_t axisWith(AxisRole role) const;
  /// What statistics are split by: the axis of the scales, of the channels or of a matrix's rows,
  /// else the last. -1 for a vector or a scalar.
  int64_t channelAxis() const;
  Channels channels() const;
  /// The axis that can be seen as red, green and blue; -1 if there is none.
  int64_t colourAxis() const;

  Ints indexOf(int64_t position) const;
  /// kWholeAxis counts as 0.
  int64_t positionOf(const Ints& index) const;
  /// The axes that the slice leaves whole, but for those of size 1.
  Ints openAxes(const Slice& slice) const;
  /// The position of element `number`, counted row-major along `axes`, from the slice's first.
  int64_t offsetAlong(const Ints& axes, int64_t number) const;
  /// The reverse: which element along `axes` the position is.
  int64_t numberAlong(const Ints& axes, int64_t position) const;
  int64_t countAlong(const Ints& axes) const;
  bool contains(const Slice& slice, int64_t position) const;

  /// A copy in the view's layout, of the real numbers or of the stored ones, without quantization.
  Value copy(bool asReals) const;

 private:
  Value value_;
  Shape shape_;
  Ints strides_;
  std::optional<AxisLayout> layout_;
};

}  // namespace cs
