#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cs {

using Ints = std::vector<int64_t>;
using Shape = Ints;

/// The product of the dimensions. Only for shapes that passed requireSaneShape.
inline int64_t elementCount(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}
/// The product of the dimensions from `first` up to `last`.
int64_t elementCount(const Shape& shape, int64_t first, int64_t last);

bool isSaneShape(const Shape& shape);
/// Throws for a negative dimension, or a rank or size past the limits.
void requireSaneShape(const Shape& shape);

/// A negative dimension of `stated` fits any size.
bool fitsShape(const Shape& shape, const Shape& stated);

/// Row-major strides, in elements.
Ints stridesOf(const Shape& shape);
/// The index of the element at a row-major position.
Ints unravel(int64_t position, const Shape& shape);

/// The dimensions from `first` up to `last`.
Shape subShape(const Shape& shape, int64_t first, int64_t last);
Shape joinShapes(Shape front, const Shape& back);
/// Dimension i of the result is dimension order[i] of `shape`.
Shape permuted(const Shape& shape, const Ints& order);
Ints inverseOf(const Ints& permutation);

/// A shape seen as [outer, size, inner] around one axis.
struct AxisSplit {
  int64_t outer;
  int64_t size;
  int64_t inner;
};
AxisSplit splitAt(const Shape& shape, int64_t axis);

/// "[1,32,32,3]".
std::string formatShape(const Shape& shape);
/// "1×32×32×3", with "?" for an unknown dimension, or "scalar".
std::string formatDimensions(const Shape& shape);

}  // namespace cs
