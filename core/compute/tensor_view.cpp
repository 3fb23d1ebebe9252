#include "core/compute/tensor_view.h"

#include "core/compute/strided.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

bool canHave(const Shape& shape, StoredLayout stored) {
  if (!stored.layout || rankOf(*stored.layout) != std::ssize(shape)) return false;
  return stored.layout != AxisLayout::OneHWC ||
         (shape[0] == 1 && stored.depthMultiplier > 0 && shape[3] % stored.depthMultiplier == 0);
}

}  // namespace

TensorView::TensorView(Value value, StoredLayout stored, std::optional<AxisLayout> shown)
    : value_(std::move(value)), shape_(value_.shape()), strides_(stridesOf(shape_)) {
  if (!canHave(shape_, stored)) return;
  const AxisLayout from = *stored.layout;
  layout_ = shown && domainOf(*shown) == domainOf(from) ? *shown : from;
  shape_ = relaidShape(shape_, from, *layout_, stored.depthMultiplier);
  strides_ = domainOf(from) == LayoutDomain::DepthwiseFilter
                 ? stridesOf(shape_)
                 : permuted(strides_, permutationBetween(from, *layout_));
}

std::string TensorView::axisName(int64_t axis) const {
  return layout_ ? std::string(1, nameOf(*layout_)[axis]) : std::to_string(axis);
}

int64_t TensorView::axisWith(AxisRole role) const { return layout_ ? axisOf(*layout_, role) : -1; }

int64_t TensorView::channelAxis() const {
  if (rank() < 2) return -1;
  if (value_.type().isPerChannel()) {
    const AxisSplit split = value_.type().channels();
    for (int64_t axis = 0; axis < rank(); ++axis) {
      if (shape_[axis] == split.size && strides_[axis] == split.inner) return axis;
    }
  }
  for (const AxisRole role : {AxisRole::Channel, AxisRole::OutputChannel, AxisRole::Height}) {
    if (axisWith(role) >= 0) return axisWith(role);
  }
  return rank() - 1;
}

Channels TensorView::channels() const {
  const int64_t axis = channelAxis();
  return axis < 0 ? Channels() : Channels{shape_[axis], strides_[axis]};
}

int64_t TensorView::colourAxis() const {
  if (rank() < 3) return -1;
  const int64_t axis = std::max(axisWith(AxisRole::Channel), axisWith(AxisRole::InputChannel));
  if (axis >= 0) return shape_[axis] >= 3 ? axis : -1;
  if (shape_.back() == 3 || shape_.back() == 4) return rank() - 1;
  return shape_[rank() - 3] == 3 ? rank() - 3 : -1;
}

Ints TensorView::indexOf(int64_t position) const {
  Ints index;
  for (int64_t axis = 0; axis < rank(); ++axis)
    index.push_back(position / strides_[axis] % shape_[axis]);
  return index;
}

int64_t TensorView::positionOf(const Ints& index) const {
  int64_t position = 0;
  for (int64_t axis = 0; axis < rank(); ++axis)
    position += std::max<int64_t>(index[axis], 0) * strides_[axis];
  return position;
}

Ints TensorView::openAxes(const Slice& slice) const {
  Ints axes;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (slice[axis] == kWholeAxis && shape_[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

int64_t TensorView::offsetAlong(const Ints& axes, int64_t number) const {
  int64_t offset = 0;
  for (size_t i = axes.size(); i-- > 0;) {
    offset += number % shape_[axes[i]] * strides_[axes[i]];
    number /= shape_[axes[i]];
  }
  return offset;
}

int64_t TensorView::numberAlong(const Ints& axes, int64_t position) const {
  int64_t number = 0;
  for (const int64_t axis : axes)
    number = number * shape_[axis] + position / strides_[axis] % shape_[axis];
  return number;
}

int64_t TensorView::countAlong(const Ints& axes) const {
  return elementCount(permuted(shape_, axes));
}

bool TensorView::contains(const Slice& slice, int64_t position) const {
  return std::ranges::equal(slice, indexOf(position), [](int64_t chosen, int64_t index) {
    return chosen == kWholeAxis || chosen == index;
  });
}

Value TensorView::copy(bool asReals) const {
  const Value source = asReals && value_.type().isQuantized() ? dequantize(value_) : value_;
  Value result = Value::allocate({source.dtype(), shape_});
  copyStrided(shape_, elementSize(source.dtype()), source.bytes().data(), {0, strides_},
              result.writableBytes(), {0, stridesOf(shape_)});
  return result.dtype() == DType::String ? result.clone() : result;
}

}  // namespace cs
