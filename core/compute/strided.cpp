#include "core/compute/strided.h"

#include <algorithm>
#include <cstring>

#include "core/base/limits.h"
#include "core/compute/threads.h"
#include "core/compute/transposition.h"

namespace cs {
namespace {

/// In bytes.
struct PlaneStrides {
  int64_t row;
  int64_t element;
};

/// A size known at compile time turns the memcpy into one move.
template <int64_t Size>
void copyPlane(int64_t rows, int64_t length, int64_t size, const std::byte* source,
               PlaneStrides from, std::byte* target, PlaneStrides to) {
  for (; rows > 0; --rows, source += from.row, target += to.row) {
    for (int64_t i = 0; i < length; ++i)
      std::memcpy(target + i * to.element, source + i * from.element, Size != 0 ? Size : size);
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
  if (axes_.size() == 1) axes_.insert(axes_.begin(), {1, {}});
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

void StridedLoop::forEachPlane(int threads, FunctionRef<void(const Plane&)> action) const {
  const int64_t length = runLength();
  if (length == 0) return;
  int64_t runs = 1;
  for (size_t i = 0; i + 1 < axes_.size(); ++i) runs *= axes_[i].size;
  if (runs == 1) {
    return forEachRange(length, threads, [&](int64_t first, int64_t count) {
      Plane part{start_, 1, count};
      for (size_t k = 0; k < kMaxArrays; ++k) part.start[k] += first * steps()[k];
      action(part);
    });
  }
  const int64_t height = axes_[axes_.size() - 2].size;
  const auto walk = [&](int64_t run, int64_t count) {
    while (count > 0) {
      Plane plane{start_, std::min(count, height - run % height), length};
      for (int64_t i = std::ssize(axes_) - 2, rest = run; rest > 0; rest /= axes_[i--].size) {
        for (size_t k = 0; k < kMaxArrays; ++k)
          plane.start[k] += rest % axes_[i].size * axes_[i].strides[k];
      }
      action(plane);
      run += plane.rows;
      count -= plane.rows;
    }
  };
  forEachRange(runs, threads, walk, length);
}

void StridedLoop::bringNeighboursInward(size_t array) {
  const auto last = axes_.end() - 1;
  const auto axis =
      std::find_if(axes_.begin(), last, [&](const Axis& a) { return a.strides[array] == 1; });
  if (axis != last && last->strides[array] != 1) std::rotate(axis, axis + 1, last);
}

StridedCopy::StridedCopy(const Shape& shape, const View& from, const View& to)
    : loop_(shape, {from, to}) {
  loop_.bringNeighboursInward(0);
}

void StridedCopy::operator()(int64_t elementSize, const std::byte* source, std::byte* target,
                             int threads) const {
  const PlaneStrides read{loop_.rowSteps()[0] * elementSize, loop_.steps()[0] * elementSize};
  const PlaneStrides written{loop_.rowSteps()[1] * elementSize, loop_.steps()[1] * elementSize};
  const bool isContiguous = read.element == elementSize && written.element == elementSize;
  loop_.forEachPlane(threads, [&](const StridedLoop::Plane& plane) {
    const std::byte* first = source + plane.start[0] * elementSize;
    std::byte* firstTarget = target + plane.start[1] * elementSize;
    if (elementSize == 4 && read.row == 4 && written.element == 4)
      return transposeWords(first, read.element, plane.length, plane.rows, firstTarget,
                            written.row);
    const int64_t size = isContiguous ? plane.length * elementSize : elementSize;
    const auto copy = size == 1   ? copyPlane<1>
                      : size == 2 ? copyPlane<2>
                      : size == 4 ? copyPlane<4>
                                  : copyPlane<0>;
    copy(plane.rows, isContiguous ? 1 : plane.length, size, first, read, firstTarget, written);
  });
}

void copyStrided(const Shape& shape, int64_t elementSize, const std::byte* source, const View& from,
                 std::byte* target, const View& to, int threads) {
  StridedCopy(shape, from, to)(elementSize, source, target, threads);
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
