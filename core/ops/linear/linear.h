#pragma once

#include <optional>

#include "core/compute/packed_weights.h"
#include "core/compute/patches.h"
#include "core/compute/strided.h"
#include "core/ops/op_view.h"

// Convolutions and matrix multiplications differ only in geometry. Each describes its own as a
// LinearPlan, and one kernel runs that in whatever arithmetic the operand types call for.

namespace cs {

/// Rows of a product that use the same taps. At an image's border, those over padding are left out.
struct RowGroup {
  /// Into the staged input, as in Patches.
  Ints rows{};
  std::vector<Tap> taps{{}};
  /// Where each row's results start in the output.
  Ints outputRows{};
};

/// One matrix product. Offsets count elements.
struct Product {
  std::vector<RowGroup> groups{};
  WeightLayout weights{};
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

  /// Dynamic-range arithmetic quantizes the staged input in runs of this many elements.
  int64_t quantizedRun = 1;
  bool quantizesAsymmetrically = false;
  /// With one scale for the weights, TFLite's matrix kernels multiply the scales in float.
  bool isMatrix = false;
  /// With a 16-bit input, this picks the rounding. linearKernel sets it, and the next.
  bool hasInt32Bias = false;
  bool hasConstantWeights = false;
};

enum class LinearPath : uint8_t {
  /// No kernel takes these types as they are.
  None,
  Float,
  /// Float input and output, with 8-bit or narrower weights and an input quantized on the fly.
  DynamicRange,
  /// 8-bit input: 32-bit sums.
  Narrow,
  /// 16-bit input: 64-bit sums, rounded once unless the bias is int32.
  Wide,
};

struct LinearTypes {
  const TensorType& input;
  const TensorType& weights;
  /// Null if there is none.
  const TensorType* bias;
  const TensorType& output;
};

LinearPath linearPath(const LinearTypes& types, int64_t channelAxis, bool followsTflite);

Kernel linearKernel(const OpView& op, LinearPlan plan);

/// The result's type, after checking that the element types of the operands go together.
TensorType linearResult(const OpView& op, int input, int weights, Shape shape);

}  // namespace cs
