#pragma once

#include "core/compute/fixed_point.h"
#include "core/ir/node.h"
#include "core/ir/value.h"
#include "core/ops/run_options.h"

namespace cs {

/// How one stored element of a quantized convolution or FULLY_CONNECTED comes about.
struct Explanation {
  /// Products that are not padding.
  int64_t terms = 0;
  /// Of (input - its zero point) * (weight - its zero point).
  int64_t accumulator = 0;
  int64_t bias = 0;
  float inputScale = 0;
  float weightScale = 0;
  float outputScale = 0;
  Multiplier multiplier{};
  /// With a 16-bit input and no int32 bias, the mantissa is cut to 16 bits and there is one
  /// rounding.
  bool roundsOnce = false;
  /// With Rounding::Single, the sum is multiplied by this float instead.
  std::optional<float> factor{};
  /// The first of two roundings: after the product with the mantissa, before the right shift.
  int64_t highProduct = 0;
  int64_t rounded = 0;
  int64_t zeroPoint = 0;
  int64_t lowest = 0;
  int64_t highest = 0;
  int64_t result = 0;
};

/// Whether the operator is of a kind that can be explained, given the right types.
bool isExplainable(const Node& node);

/// For the element at `position` of the node's result, from the operands it ran on. Throws, with
/// the reason, if it does not run in integers.
Explanation explainElement(const Node& node, const std::vector<Value>& operands,
                           const TensorType& result, int64_t position,
                           Rounding rounding = Rounding::Double);

struct ExplanationStep {
  std::string name;
  std::string value;
  std::string reason;
};

std::vector<ExplanationStep> stepsOf(const Explanation& explanation);

}  // namespace cs
