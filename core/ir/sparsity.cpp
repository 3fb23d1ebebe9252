#include "core/ir/sparsity.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"

namespace cs {
namespace {

/// How many indices a level has, and how far apart they lie in the dense tensor.
struct Extent {
  int64_t size;
  int64_t stride;
};

/// Axes from the rank upwards are the insides of blocks: axis rank + i cuts axis blockMap[i].
std::vector<Extent> extentsOf(const Sparsity& sparsity, const Shape& shape) {
  const size_t rank = shape.size();
  Ints axes(rank + sparsity.blockMap.size());
  std::iota(axes.begin(), axes.end(), 0);
  require(axes.size() <= 2 * rank && sparsity.levels.size() == axes.size() &&
              std::ranges::is_permutation(sparsity.traversalOrder, axes),
          "its sparse traversal order does not fit shape {}", formatShape(shape));

  const Ints strides = stridesOf(shape);
  std::vector<Extent> byAxis(axes.size());
  for (size_t axis = 0; axis < rank; ++axis) byAxis[axis] = {shape[axis], strides[axis]};
  for (size_t level = 0; level < axes.size(); ++level) {
    const size_t axis = sparsity.traversalOrder[level];
    if (axis < rank) continue;
    const size_t cut = sparsity.blockMap[axis - rank];
    const int64_t block = sparsity.levels[level].denseSize;
    require(cut < rank && block > 0 && byAxis[cut].size % block == 0,
            "its sparse blocks do not fit shape {}", formatShape(shape));
    byAxis[axis] = {block, byAxis[cut].stride};
    byAxis[cut] = {byAxis[cut].size / block, byAxis[cut].stride * block};
  }
  std::vector<Extent> byLevel;
  for (const int64_t axis : sparsity.traversalOrder) byLevel.push_back(byAxis[axis]);
  return byLevel;
}

}  // namespace

int64_t checkSparsity(const Sparsity& sparsity, const Shape& shape) {
  const std::vector<Extent> extents = extentsOf(sparsity, shape);
  int64_t count = 1;
  for (size_t i = 0; i < extents.size(); ++i) {
    const Sparsity::Level& level = sparsity.levels[i];
    if (!level.isSparse) {
      count *= extents[i].size;
      continue;
    }
    const std::vector<int32_t>& segments = level.segments.values;
    const auto isInside = [&](int32_t index) { return index >= 0 && index < extents[i].size; };
    require(std::ssize(segments) == count + 1 && segments[0] == 0 &&
                std::ranges::is_sorted(segments) && segments.back() <= count * extents[i].size &&
                segments.back() == std::ssize(level.indices.values) &&
                std::ranges::all_of(level.indices.values, isInside),
            "level {} of its sparse indices is inconsistent", i);
    count = segments.back();
  }
  return count;
}

Value densify(const Sparsity& sparsity, const Value& stored, const TensorType& type) {
  // The levels before an empty one could still list billions of positions.
  if (type.count() == 0) return Value::allocate(type);
  const std::vector<Extent> extents = extentsOf(sparsity, type.shape);
  Ints positions{0};
  for (size_t i = 0; i < extents.size(); ++i) {
    const Sparsity::Level& level = sparsity.levels[i];
    Ints next;
    for (size_t parent = 0; parent < positions.size(); ++parent) {
      const int64_t begin = level.isSparse ? level.segments.values[parent] : 0;
      const int64_t end = level.isSparse ? level.segments.values[parent + 1] : extents[i].size;
      for (int64_t j = begin; j < end; ++j) {
        const int64_t index = level.isSparse ? level.indices.values[j] : j;
        next.push_back(positions[parent] + index * extents[i].stride);
      }
    }
    positions = std::move(next);
  }
  require(type.dtype != DType::String, "strings cannot be sparse");
  const int size = elementSize(type.dtype);
  Value dense = Value::allocate(type);
  std::memset(dense.writableBytes(), 0, dense.bytes().size());
  for (size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(dense.writableBytes() + positions[i] * size, stored.bytes().data() + i * size,
                size);
  }
  return dense;
}

}  // namespace cs
