#pragma once

#include <map>
#include <optional>

#include "core/compute/packed_weights.h"
#include "core/ops/call.h"
#include "core/ops/op_view.h"

namespace cs {

/// Multiplies weight operands of shape [rows, depth] by vectors, for operators that do so step by
/// step. Each operand is packed on first use. A vector of weights stands for a diagonal matrix.
class WeightMatrices {
 public:
  explicit WeightMatrices(const OpView& op);

  /// sums += weights · x, unless the operand is absent. With TFLite's conventions, int8 weights
  /// have x quantized on the fly.
  void accumulate(const Call& call, int operand, std::span<const float> x, std::span<float> sums);

  /// weights · x for int8 weights, exactly. The result lasts until the next call.
  std::span<const int32_t> multiply(const Call& call, int operand, std::span<const int16_t> x);

  struct Packed {
    Bytes source;
    std::optional<PackedWeights> weights;
  };

 private:
  bool quantizesInputs_;
  bool isAsymmetric_;
  std::map<int, Packed> packed_;
  std::vector<int16_t> paddedInput_;
  std::vector<int32_t> integerSums_;
};

}  // namespace cs
