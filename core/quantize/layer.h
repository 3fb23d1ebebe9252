#pragma once

#include <optional>

#include "core/ir/model.h"
#include "core/ir/value.h"
#include "core/quantize/precision.h"

namespace cs {

/// Float32, with its elements in the file.
bool isFloatConstant(const Graph& graph, TensorId id);
bool isFloatActivation(const Graph& graph, TensorId id);

/// A convolution or FULLY_CONNECTED with float constants, as a matrix with a row for each channel
/// of its result.
class Layer {
 public:
  /// Nothing for any other operator.
  static std::optional<Layer> of(const Graph& graph, const Node& node);

  /// Positions among the operands.
  size_t inputAt;
  size_t weightsAt;
  size_t biasAt;
  TensorId input;
  bool isDepthwise;
  int64_t rows;
  /// A row has as many inputs for each tap of its window.
  int64_t taps;
  int64_t inputs;
  /// The length of the input's last axis.
  int64_t channels;

  int64_t columns() const { return taps * inputs; }
  /// Into how many parts the rows fall that read other channels.
  int64_t groups() const { return isWindowed_ ? std::max<int64_t>(channels / inputs, 1) : 1; }
  int64_t positionOf(int64_t row, int64_t column) const {
    return isDepthwise ? column * rows + row : row * columns() + column;
  }
  /// Whether each weight meets one index of the input's last axis, which `channelOf` gives.
  bool keepsChannelsApart() const { return isWindowed_ || inputs % channels == 0; }
  int64_t channelOf(int64_t row, int64_t column) const {
    return isWindowed_ ? row / (rows / groups()) * inputs + column % inputs : column % channels;
  }

  Value weights() const;
  /// Zeros if it has none.
  std::vector<float> bias() const;

 private:
  const Graph* graph_;
  const Node* node_;
  bool isWindowed_;
};

/// Weights that have been moved onto a grid, with a step for each row.
struct RoundedWeights {
  Value reals;
  std::vector<float> steps;
};

/// The step that lets each row's weights span the type.
std::vector<float> stepsOf(const Layer& layer, const Value& weights, DType dtype);
/// With these steps, or with the largest for all rows.
Value quantizeWeights(const Layer& layer, const Value& weights, std::vector<float> steps,
                      DType dtype, bool hasOneScale);

}  // namespace cs
