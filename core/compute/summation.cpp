#include "core/compute/summation.h"

#include "core/compute/folds.h"
#include "core/compute/strided.h"
#include "core/compute/threads.h"

namespace cs {

Summation::Summation(const Shape& shape, const std::vector<bool>& reduced) {
  size_t rank = shape.size();
  for (; rank > 0; length_ *= shape[--rank]) {
    if (length_ == 1) reducesRuns_ = reduced[rank - 1];
    if (shape[rank - 1] != 1 && reduced[rank - 1] != reducesRuns_) break;
  }
  const Ints strides = stridesOf(shape);
  const auto offsetsAlong = [&](bool isReduced) {
    Shape sizes = subShape(shape, 0, static_cast<int64_t>(rank));
    for (size_t axis = 0; axis < rank; ++axis) {
      if (reduced[axis] != isReduced) sizes[axis] = 1;
    }
    return offsetsOf(sizes, {0, strides});
  };
  origins_ = offsetsAlong(false);
  offsets_ = offsetsAlong(true);
}

void Summation::operator()(const Value& input, std::byte* sums, int threads) const {
  const int64_t size = elementSize(input.dtype());
  const auto sumFrom = [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      const Runs runs{input.dtype(), input.bytes().data() + origins_[i] * size, offsets_, length_};
      reducesRuns_ ? sumOfAll(runs, sums + 4 * i) : sumByColumn(runs, sums + 4 * i * length_);
    }
  };
  forEachRange(std::ssize(origins_), threads, sumFrom, std::ssize(offsets_) * length_);
}

}  // namespace cs
