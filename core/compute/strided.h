#pragma once

#include <array>
#include <cstddef>

#include "core/base/function_ref.h"
#include "core/ir/shape.h"

namespace cs {

/// Where an array keeps the element with index i: at offset + i · strides, counted in elements.
struct View {
  int64_t offset = 0;
  Ints strides{};
};

/// Strides that read an array of `shape` as if it were broadcast to `target`.
Ints broadcastStrides(const Shape& shape, const Shape& target);

/// Walks a shape through several arrays at once, in row-major order. Axes that are contiguous in
/// all of them are merged, so the innermost run is as long as it can be.
class StridedLoop {
 public:
  static constexpr size_t kMaxArrays = 4;
  using Offsets = std::array<int64_t, kMaxArrays>;

  StridedLoop(const Shape& shape, std::initializer_list<View> views);

  int64_t runLength() const { return axes_.back().size; }
  /// The stride of each array within a run.
  const Offsets& steps() const { return axes_.back().strides; }
  void forEachRun(FunctionRef<void(const Offsets&)> action) const;

  /// Consecutive runs, or part of one.
  struct Plane {
    Offsets start;
    int64_t rows;
    int64_t length;
  };
  /// The stride of each array from one run of a plane to the next.
  const Offsets& rowSteps() const { return axes_[axes_.size() - 2].strides; }
  /// In no set order, if there are several threads.
  void forEachPlane(int threads, FunctionRef<void(const Plane&)> action) const;
  /// Changes the order of the walk, so that the rows of a plane are neighbours in that array if
  /// its runs are not.
  void bringNeighboursInward(size_t array);

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };
  Offsets start_{};
  /// At least two.
  std::vector<Axis> axes_;
};

/// Copies the elements of a shape from one view to another.
class StridedCopy {
 public:
  StridedCopy(const Shape& shape, const View& from, const View& to);
  void operator()(int64_t elementSize, const std::byte* source, std::byte* target,
                  int threads) const;

 private:
  StridedLoop loop_;
};

void copyStrided(const Shape& shape, int64_t elementSize, const std::byte* source, const View& from,
                 std::byte* target, const View& to, int threads = 1);

/// Repeats one element `count` times.
void fillElements(std::byte* target, int64_t count, const std::byte* element, int64_t elementSize);

/// The offset of every index of `shape`, in row-major order.
Ints offsetsOf(const Shape& shape, const View& view);

}  // namespace cs
