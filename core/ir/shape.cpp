#include "core/ir/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace cs {

int64_t elementCount(const Shape& shape, int64_t first, int64_t last) {
  return elementCount(std::span(shape).subspan(first, last - first));
}

bool isSaneShape(const Shape& shape) {
  // Zeros count as ones, so that no product of some of the dimensions can overflow either.
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || size > INT32_MAX) return false;
    count *= std::max<int64_t>(size, 1);
    if (count > limits::kTensorElements) return false;
  }
  return std::ssize(shape) <= limits::kRank;
}

void requireSaneShape(const Shape& shape) {
  if (isSaneShape(shape)) return;
  require(std::ssize(shape) <= limits::kRank, "rank {} is above the limit of {}", shape.size(),
          limits::kRank);
  require(std::ranges::min(shape) >= 0, "shape {} has a negative dimension", formatShape(shape));
  fail("shape {} is above the limit of {} elements", formatShape(shape), limits::kTensorElements);
}

bool fitsShape(const Shape& shape, const Shape& stated) {
  return std::ranges::equal(
      shape, stated, [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; });
}

Ints stridesOf(const Shape& shape) {
  Ints strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Ints unravel(int64_t position, const Shape& shape) {
  Ints index(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

Shape subShape(const Shape& shape, int64_t first, int64_t last) {
  return {shape.begin() + first, shape.begin() + last};
}

Shape joinShapes(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape permuted(const Shape& shape, const Ints& order) {
  Shape result;
  for (const int64_t axis : order) result.push_back(shape[axis]);
  return result;
}

Ints inverseOf(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t i = 0; const int64_t axis : permutation) inverse[axis] = i++;
  return inverse;
}

AxisSplit splitAt(const Shape& shape, int64_t axis) {
  return {elementCount(shape, 0, axis), shape[axis],
          elementCount(shape, axis + 1, std::ssize(shape))};
}

std::string formatShape(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

std::string formatDimensions(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) {
    if (!text.empty()) text += "×";
    text += size < 0 ? "?" : std::to_string(size);
  }
  return text.empty() ? "scalar" : text;
}

}  // namespace cs
