#pragma once

#include "core/ops/op_view.h"

namespace cs {

/// How a window slides along one spatial axis.
struct WindowAxis {
  /// Throws for sizes that make no sense, or a window that does not fit.
  WindowAxis(int64_t inputSize, int64_t windowSize, int64_t windowStride, int64_t windowDilation,
             Padding padding);

  /// From the window's first input to its last.
  int64_t reach() const { return (size - 1) * dilation + 1; }
  /// The input with the padding on both sides.
  int64_t padded() const { return std::max(before + input, (output - 1) * stride + reach()); }

  int64_t input;
  int64_t size;
  int64_t stride;
  int64_t dilation;
  int64_t output;
  /// Padding before the input.
  int64_t before;
};

using Window = std::vector<WindowAxis>;

/// The batch, the window's output sizes, and the channels.
Shape windowedShape(int64_t batch, const Window& window, int64_t channels);

}  // namespace cs
