#pragma once

#include <optional>

#include "core/compute/products.h"
#include "core/compute/strided.h"
#include "core/ops/op_view.h"

// Convolutions and matrix multiplications differ only in geometry. Each describes its own as a
// LinearPlan, and one kernel runs that in whatever arithmetic the operand types call for.

namespace cs {

/// One matrix product. Offsets count elements.
struct Product {
  /// Into the staged input, as in Patches.
  Ints rows{};
  Ints taps{};
  int64_t weightOffset = 0;
  WeightLayout weights{};
  /// Where each row's results start in the output.
  Ints outputRows{};
  /// The output channel of column 0, which picks the bias and the scale.
  int64_t firstChannel = 0;
};

/// A copy of the input that pads or reorders it. Whatever is not copied to is zero.
struct Staging {
  Shape shape;
  Shape copied;
  View from;
  View to;
};

struct LinearPlan {
  int input = 0;
  int weights = 1;
  int bias = 2;
  /// The axis of the weights that runs along the output channels.
  int64_t channelAxis = 0;
  std::optional<Staging> staging{};
  std::vector<Product> products{};
  /// Column c reads only element c of each tap, and the weights are [taps, columns].
  bool isDepthwise = false;
  Activation activation = Activation::None;

  /// Dynamic-range arithmetic quantizes the staged input in groups of this many elements.
  int64_t groupSize = 1;
  bool quantizesAsymmetrically = false;
  /// With one scale for the weights, TFLite's matrix kernels multiply the scales in float.
  bool isMatrix = false;
  /// With a 16-bit input, this picks the rounding. linearKernel sets it.
  bool hasInt32Bias = false;
};

Kernel linearKernel(const OpView& op, LinearPlan plan);

/// The result's type, after checking that the element types of the operands go together.
TensorType linearResult(const OpView& op, int input, int weights, Shape shape);

}  // namespace cs
