#include "core/ops/linear/convolution_geometry.h"

#include <numeric>

namespace cs {

Window window3D(const Shape& volume, const Shape& filter, const Conv3DOptions& options) {
  return {{volume[1], filter[0], options.strideD, options.dilationDFactor, options.padding},
          {volume[2], filter[1], options.strideH, options.dilationHFactor, options.padding},
          {volume[3], filter[2], options.strideW, options.dilationWFactor, options.padding}};
}

std::vector<Tap> tapsAt(const Ints& offsets, const Ints& indices) {
  std::vector<Tap> taps;
  for (size_t i = 0; i < offsets.size(); ++i) taps.push_back({offsets[i], indices[i]});
  return taps;
}

std::optional<Staging> stagingFor(const Shape& input, const Ints& before, const Shape& spatial,
                                  int64_t repeats) {
  const Shape shape = joinShapes(joinShapes({input[0]}, spatial), {input.back() * repeats});
  if (shape == input) return std::nullopt;
  requireSaneShape(shape);
  const Ints strides =
      stridesOf(joinShapes(subShape(shape, 0, std::ssize(shape) - 1), {input.back(), repeats}));
  const int64_t offset =
      std::inner_product(before.begin(), before.end(), strides.begin() + 1, int64_t{0});
  return Staging{shape,
                 joinShapes(input, {repeats}),
                 {0, joinShapes(stridesOf(input), {0})},
                 {offset, strides}};
}

}  // namespace cs
