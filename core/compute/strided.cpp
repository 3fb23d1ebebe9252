#include "core/compute/strided.h"

#include <algorithm>
#include <cstring>

#include "core/base/limits.h"

namespace cs {
namespace {

/// A size known at compile time turns the memcpy into one move.
template <int64_t Size>
void copyRun(int64_t count, int64_t size, const std::byte* source, int64_t sourceStep,
             std::byte* target, int64_t targetStep) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * targetStep, source + i * sourceStep, Size != 0 ? Size : size);
  }
}

}  // namespace

Ints broadcastStrides(const Shape& shape, const Shape& target) {
  Ints strides = stridesOf(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  return strides;
}

StridedLoop::StridedLoop(const Shape& shape, std::initializer_list<View> views) {
  std::ranges::transform(views, start_.begin(), &View::offset);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    Axis axis{shape[i], {}};
    std::ranges::transform(views, axis.strides.begin(),
                           [&](const View& v) { return v.strides[i]; });
    const auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * axis.size; };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, axis.strides, continues)) {
      axes_.back() = {axes_.back().size * axis.size, axis.strides};
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty() || elementCount(shape) == 0) axes_ = {{elementCount(shape), {}}};
}

void StridedLoop::forEachRun(FunctionRef<void(const Offsets&)> action) const {
  if (runLength() == 0) return;
  // Some operators split every axis in two.
  std::array<int64_t, size_t{2} * limits::kRank> index{};
  Offsets offsets = start_;
  while (true) {
    action(offsets);
    int64_t i = std::ssize(axes_) - 2;
    for (; i >= 0; --i) {
      const Axis& axis = axes_[i];
      const int64_t move = ++index[i] < axis.size ? 1 : 1 - axis.size;
      for (size_t k = 0; k < kMaxArrays; ++k) offsets[k] += move * axis.strides[k];
      if (move == 1) break;
      index[i] = 0;
    }
    if (i < 0) return;
  }
}

void copyStrided(const Shape& shape, int64_t elementSize, const std::byte* source, const View& from,
                 std::byte* target, const View& to) {
  const StridedLoop loop(shape, {from, to});
  const bool contiguous = loop.steps()[0] == 1 && loop.steps()[1] == 1;
  const int64_t count = contiguous ? 1 : loop.runLength();
  const int64_t size = contiguous ? loop.runLength() * elementSize : elementSize;
  const auto copy = size == 1   ? copyRun<1>
                    : size == 2 ? copyRun<2>
                    : size == 4 ? copyRun<4>
                                : copyRun<0>;
  loop.forEachRun([&](const StridedLoop::Offsets& at) {
    copy(count, size, source + at[0] * elementSize, loop.steps()[0] * elementSize,
         target + at[1] * elementSize, loop.steps()[1] * elementSize);
  });
}

void fillElements(std::byte* target, int64_t count, const std::byte* element, int64_t elementSize) {
  if (std::all_of(element, element + elementSize, [&](std::byte b) { return b == *element; })) {
    std::fill_n(target, count * elementSize, *element);
  } else {
    copyStrided({count}, elementSize, element, {0, {0}}, target, {0, {1}});
  }
}

Ints offsetsOf(const Shape& shape, const View& view) {
  Ints offsets;
  offsets.reserve(elementCount(shape));
  const StridedLoop loop(shape, {view});
  loop.forEachRun([&](const StridedLoop::Offsets& at) {
    for (int64_t i = 0; i < loop.runLength(); ++i) offsets.push_back(at[0] + i * loop.steps()[0]);
  });
  return offsets;
}

}  // namespace cs
