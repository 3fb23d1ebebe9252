#include <bit>

#include "core/ops/kit/kernel_kit.h"
#include "core/ops/kit/movement.h"

namespace cs::ops {
namespace {

Rearrangement slice(const OpView& op) {
  const TensorType& input = op.input();
  op.checkCount(1, input.rank());
  op.checkCount(2, input.rank());
  const Ints begins = op.integers(1);
  Shape sizes = op.integers(2);
  View source{0, stridesOf(input.shape)};
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t left = input.dim(axis) - begins[axis];
    op.check(begins[axis] >= 0 && left >= 0, 1, "is {} on axis {}, whose size is {}", begins[axis],
             axis, input.dim(axis));
    if (sizes[axis] == -1) sizes[axis] = left;
    op.check(sizes[axis] >= 0 && sizes[axis] <= left, 2,
             "is {} on axis {}, where {} elements are left", sizes[axis], axis, left);
    source.offset += begins[axis] * source.strides[axis];
  }
  return {sizes, sizes, source};
}

/// Builds a STRIDED_SLICE one input axis at a time.
class Slicer {
 public:
  explicit Slicer(const Shape& input) : input_(input), strides_(stridesOf(input)) {}

  int64_t axesLeft() const { return std::ssize(input_) - std::ssize(plan_.walked); }
  int64_t nextSize() const { return input_[plan_.walked.size()]; }
  const Rearrangement& plan() const { return plan_; }

  void take(int64_t start, int64_t count, int64_t step, bool keepsAxis = true) {
    const int64_t stride = strides_[plan_.walked.size()];
    plan_.source.offset += start * stride;
    plan_.source.strides.push_back(count > 1 ? step * stride : 0);
    plan_.walked.push_back(count);
    if (keepsAxis) plan_.result.push_back(count);
  }
  void takeWholeUntil(int64_t left) {
    while (axesLeft() > left) take(0, nextSize(), 1);
  }
  void insertAxis() { plan_.result.push_back(1); }

 private:
  const Shape& input_;
  Ints strides_;
  Rearrangement plan_;
};

Rearrangement stridedSlice(const OpView& op) {
  const auto options = op.options<StridedSliceOptions>();
  const int64_t entries = op.input(1).count();
  op.check(entries < 32, 1, "has {} entries, more than the masks have bits", entries);
  op.checkCount(2, entries);
  op.checkCount(3, entries);
  const Ints begins = op.integers(1);
  const Ints ends = op.integers(2);
  const Ints steps = op.integers(3);

  Slicer slicer(op.input().shape);
  for (int64_t i = 0; i < entries; ++i) {
    const auto isSet = [i](int32_t mask) { return (mask >> i & 1) != 0; };
    if (isSet(options.ellipsisMask)) {
      const uint32_t later = ((uint32_t{1} << entries) - 1) >> (i + 1) << (i + 1);
      slicer.takeWholeUntil(std::popcount(later & ~options.newAxisMask));
      continue;
    }
    if (isSet(options.newAxisMask)) {
      slicer.insertAxis();
      continue;
    }
    op.check(slicer.axesLeft() > 0, 1, "has more entries than the input has axes");
    op.check(steps[i] != 0, 3, "holds a zero");
    const int64_t size = slicer.nextSize();
    const bool forward = steps[i] > 0;
    const auto resolve = [&](int64_t position) {
      return std::clamp<int64_t>(position < 0 ? position + size : position, forward ? 0 : -1,
                                 forward ? size : size - 1);
    };
    const int64_t start =
        isSet(options.beginMask) ? resolve(forward ? 0 : size) : resolve(begins[i]);
    if (isSet(options.shrinkAxisMask)) {
      op.check(start >= 0 && start < size, 1, "picks element {} of {}", begins[i], size);
      slicer.take(start, 1, 1, false);
      continue;
    }
    const int64_t end = isSet(options.endMask) ? (forward ? size : -1)
                                               : resolve(ends[i] + (options.offset ? start : 0));
    const int64_t distance = std::max<int64_t>(forward ? end - start : start - end, 0);
    slicer.take(start, (distance + std::abs(steps[i]) - 1) / std::abs(steps[i]), steps[i]);
  }
  slicer.takeWholeUntil(0);
  return slicer.plan();
}

constexpr OpDef kOperators[] = {
    rearranging<slice>(Op::Slice, "input #begin #size"),
    rearranging<stridedSlice>(Op::StridedSlice, "input #begin #end #strides"),
};

}  // namespace

Family slices() { return kOperators; }

}  // namespace cs::ops
