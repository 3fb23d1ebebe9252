#include "core/ops/linear/sliding_plan.h"

#include <utility>

#include "core/ops/linear/convolution_geometry.h"

namespace cs {
namespace {

/// Neighbouring outputs along one axis, whose windows have the same taps inside the input.
struct Stretch {
  int64_t firstOutput;
  int64_t outputs;
  int64_t firstTap;
  int64_t taps;
};

std::vector<Stretch> stretchesOf(const WindowAxis& axis) {
  const auto tapsBelow = [&](int64_t distance) {
    return std::clamp<int64_t>((distance + axis.dilation - 1) / axis.dilation, 0, axis.size);
  };
  std::vector<Stretch> stretches;
  for (int64_t output = 0; output < axis.output; ++output) {
    const int64_t start = output * axis.stride - axis.before;
    const int64_t first = tapsBelow(-start);
    const int64_t taps = tapsBelow(axis.input - start) - first;
    if (stretches.empty() || stretches.back().firstTap != first || stretches.back().taps != taps)
      stretches.push_back({output, 0, first, taps});
    ++stretches.back().outputs;
  }
  return stretches;
}

/// One group for each combination of the axes' stretches.
std::vector<RowGroup> slidingGroups(const Window& window, const Shape& input, const Shape& output) {
  const Ints strides = stridesOf(input);
  const Ints outputStrides = stridesOf(output);
  std::vector<std::vector<Stretch>> stretches;
  Shape counts;
  Shape sizes;
  for (const WindowAxis& axis : window) {
    counts.push_back(std::ssize(stretches.emplace_back(stretchesOf(axis))));
    sizes.push_back(axis.size);
  }
  std::vector<RowGroup> groups;
  for (int64_t number = 0; number < elementCount(counts); ++number) {
    const Ints choice = unravel(number, counts);
    Shape pixels{input[0]};
    View read{0, {strides[0]}};
    View written{0, subShape(outputStrides, 0, std::ssize(output) - 1)};
    Shape taps;
    View tapOffsets;
    View tapIndices{0, stridesOf(sizes)};
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      const Stretch& stretch = stretches[i][choice[i]];
      pixels.push_back(stretch.outputs);
      written.offset += stretch.firstOutput * outputStrides[i + 1];
      taps.push_back(stretch.taps);
      tapOffsets.strides.push_back(stretch.taps > 1 ? strides[i + 1] * axis.dilation : 0);
      tapIndices.offset += stretch.firstTap * tapIndices.strides[i];
      // A row starts under its first tap. Without taps it reads nothing, and stays in its batch.
      const int64_t start =
          stretch.firstOutput * axis.stride - axis.before + stretch.firstTap * axis.dilation;
      if (stretch.taps > 0) read.offset += start * strides[i + 1];
      read.strides.push_back(stretch.taps > 0 && stretch.outputs > 1 ? strides[i + 1] * axis.stride
                                                                     : 0);
    }
    groups.push_back({offsetsOf(pixels, read),
                      tapsAt(offsetsOf(taps, tapOffsets), offsetsOf(taps, tapIndices)),
                      offsetsOf(pixels, written)});
  }
  return groups;
}

}  // namespace

LinearPlan slidingPlan(const OpView& op, Window window, int64_t repeats, bool prefersPadding) {
  constexpr int64_t kMostGroups = 100;
  int64_t groups = 1;
  for (const WindowAxis& axis : window) groups *= std::ssize(stretchesOf(axis));
  Ints before;
  Shape spatial;
  for (WindowAxis& axis : window) {
    const bool pads = prefersPadding || groups > kMostGroups;
    if (pads) axis.input = axis.padded();
    before.push_back(pads ? std::exchange(axis.before, 0) : 0);
    spatial.push_back(axis.input);
  }
  LinearPlan plan{.staging = stagingFor(op.input().shape, before, spatial, repeats),
                  .activation = op.fusedActivation()};
  const Shape& staged = plan.staging ? plan.staging->shape : op.input().shape;
  plan.quantizedRun = stridesOf(staged)[0];
  plan.products.push_back({.groups = slidingGroups(window, staged, op.output().shape)});
  return plan;
}

void mergeTaps(Product& product, int64_t width) {
  WeightLayout& weights = product.weights;
  std::vector<Tap>& taps = product.groups[0].taps;
  if (width == 1 || product.groups.size() > 1 || taps.size() != weights.taps.size() ||
      taps[1].offset != weights.depth ||
      weights.taps[1] - weights.taps[0] != weights.depth * weights.depthStride) {
    return;
  }
  const size_t count = taps.size() / width;
  for (size_t i = 0; i < count; ++i) {
    taps[i].offset = taps[i * width].offset;
    weights.taps[i] = weights.taps[i * width];
  }
  taps.resize(count);
  weights.taps.resize(count);
  weights.depth *= width;
}

}  // namespace cs
