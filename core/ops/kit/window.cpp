#include "core/ops/kit/window.h"

namespace cs {

WindowAxis::WindowAxis(int64_t inputSize, int64_t windowSize, int64_t windowStride,
                       int64_t windowDilation, Padding padding)
    : input(inputSize), size(windowSize), stride(windowStride), dilation(windowDilation) {
  require(size > 0 && stride > 0 && dilation > 0,
          "the window's size {}, stride {} and dilation {} must be positive", size, stride,
          dilation);
  require(padding == Padding::Same || padding == Padding::Valid, "padding {} is unknown",
          static_cast<int>(padding));
  const int64_t span = padding == Padding::Same ? input : input - reach() + 1;
  require(span > -stride, "a window of {} does not fit an input of {}", reach(), input);
  output = (span + stride - 1) / stride;
  before = std::max<int64_t>(0, (output - 1) * stride + reach() - input) / 2;
}

Shape windowedShape(int64_t batch, const Window& window, int64_t channels) {
  Shape shape{batch};
  for (const WindowAxis& axis : window) shape.push_back(axis.output);
  shape.push_back(channels);
  return shape;
}

}  // namespace cs
